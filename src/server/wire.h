#pragma once

#include "formats/json.h"
#include "server/completion.h"
#include "server/http.h"

namespace sluice::server {

// A request that some API has read.
struct Call {
  Order order;

  // A stream is opened at once.
  std::function<std::unique_ptr<Reply>(const std::string& model, std::shared_ptr<Exchange>)> reply;
};

std::string dump(const Json& json);
std::string new_id(std::string_view prefix);
Json or_null(const std::string& text);

// A server-sent event that is named after its `type`.
std::string named_event(const Json& data);

// For an API that does not number its events.
EventWriter fixed_event(std::string text);

HttpResponse json_response(const Json& json, unsigned status = 200);
HttpResponse refusal_response(const Refusal& refusal, const Json& body);

// What Sluice adds to the replies of every API: progress, as a stream's comments, and how the
// answer was made.
class WireReply : public Reply {
 public:
  WireReply(std::shared_ptr<Exchange> exchange, bool streams);

  void on_progress(size_t read, size_t total, std::optional<double> seconds_left) override;
  void on_work(std::string_view what, uint64_t done, uint64_t total) override;
  void on_note(const std::string& note) override;
  void on_sources(const std::string& memory, std::span<const Passage> sources) override;
  bool client_has_left() const override { return exchange_->client_has_left(); }

 protected:
  Exchange& exchange() const { return *exchange_; }
  bool streams() const { return streams_; }

  // The prefill counts as sparse if that of any choice has been, and likewise for a loop.
  void note_ending(const Delta& delta);
  Json prefill() const;

  // An object with `prefill`, `memory`, `sources` and `looped`.
  Json provenance() const;

 private:
  std::shared_ptr<Exchange> exchange_;
  bool streams_;
  std::shared_ptr<const Survival> survival_;
  bool looped_ = false;
  std::string memory_;
  std::vector<std::string> notes_;
  std::vector<Passage> sources_;
};

}  // namespace sluice::server
