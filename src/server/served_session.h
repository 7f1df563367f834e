#pragma once

#include "server/completion.h"

namespace sluice::server {

// Lets a memory method, on a thread of its own, share the engine with other requests.
class ServedSession final : public Session {
 public:
  // What is shown goes to `completion`, which writes to the same reply.
  ServedSession(EngineThread& engine, EngineThread::Job& completion, Reply& reply,
                const RequestMemory::Claim& claim)
      : engine_(engine), completion_(completion), reply_(reply), claim_(claim) {}

  void run(Request request, const Listener& listener) override;
  void show(const Event& event) override;
  void tell(const std::string& note) override { reply_.on_note(note); }
  void progress(std::string_view what, uint64_t done, uint64_t total) override;

 private:
  EngineThread& engine_;
  EngineThread::Job& completion_;
  Reply& reply_;
  const RequestMemory::Claim& claim_;
};

}  // namespace sluice::server
