#pragma once

#include "base/stopwatch.h"
#include "retrieval/index_writer.h"
#include "retrieval/method.h"

namespace sluice {

// What a front end can show beside what AnswerOptions asks for. Any may be empty.
struct Watcher {
  std::function<void(std::string_view)> on_note;
  OnProgress on_progress;

  // Before `on_step`: the predicted wait for the first token, once a step has been timed.
  std::function<void(std::optional<double>)> on_wait;
};

// One answer, for which the caller's own thread steps the engine.
class Answering final : public Session {
 public:
  Answering(Engine& engine, const Tokenizer& tokenizer, size_t layers, const AnswerOptions& options,
            const Watcher& watcher)
      : engine_(engine),
        tokenizer_(tokenizer),
        layers_(layers),
        options_(options),
        watcher_(watcher) {}

  void run(Request request, const Listener& listener) override;
  void show(const Event& event) override;
  void tell(const std::string& note) override;
  void progress(std::string_view what, uint64_t done, uint64_t total) override;

  Answer finish();

 private:
  void write(const std::string& written);

  Engine& engine_;
  const Tokenizer& tokenizer_;
  size_t layers_;
  const AnswerOptions& options_;
  const Watcher& watcher_;
  Stopwatch watch_;
  Answer answer_;
  bool lacks_tag_ = false;
  bool has_shown_ = false;  // the current step
};

}  // namespace sluice
