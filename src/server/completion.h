#pragma once

#include "api/methods.h"
#include "engine/engine_thread.h"
#include "server/admission.h"
#include "server/request_memory.h"
#include "text/chat/reply_parser.h"

namespace sluice::server {

// What a client asked for, in no API's terms.
struct Order {
  // One more prompt, with `choices_a_prompt` choices.
  void add(Approach approach);

  // About what it holds once it is only requests, of which `width` run at once.
  uint64_t bytes(size_t width) const;

  std::vector<Request> choices;
  size_t bytes_a_token = 0;  // that the reply holds until it is whole
  size_t choices_a_prompt = 1;
  std::optional<ReplyShape> shape;  // nothing if the answers continue raw text

  std::string memory = "full";
  std::string note;

  // If set, it writes the one choice, whose request is then only a stand-in.
  std::function<void(Session&)> method;
  std::shared_ptr<Dialogue> dialogue;
};

enum class Ending : uint8_t { stop, length, tool_calls };

// What one token added to a choice.
struct Delta {
  size_t choice;
  ReplyParser::Parts parts;
  std::optional<ScoredToken> token;  // nothing for the one that ends the turn
  std::vector<ScoredToken> top;
  std::optional<Ending> ending;
  std::shared_ptr<const Survival> survival;  // null unless its prompt was read sparsely
  std::string stop_string;                   // that brought the ending, if one did
  bool looped = false;                       // which brought an ending for length
};

struct Usage {
  size_t prompt_tokens = 0;
  size_t cached_tokens = 0;
  size_t completion_tokens = 0;
};

// Puts an order's answers in one API's words. It is called on one thread at a time.
class Reply {
 public:
  virtual ~Reply() = default;

  virtual void on_progress(size_t read, size_t total, std::optional<double> seconds_left) = 0;
  virtual void on_delta(const Delta& delta) = 0;

  // From a memory method. The sources come before the last delta.
  virtual void on_work(std::string_view what, uint64_t done, uint64_t total) = 0;
  virtual void on_note(const std::string& note) = 0;
  virtual void on_sources(const std::string& memory, std::span<const Passage> sources) = 0;

  // One of these two is the last call.
  virtual void on_end(const Usage& usage) = 0;
  virtual void on_error(const Refusal& refusal) = 0;

  virtual bool client_has_left() const = 0;
};

using Log = std::function<void(std::string_view line)>;

// `log` gets one line of counts and times, and never any text.
std::shared_ptr<EngineThread::Job> make_completion(const Order& order, std::shared_ptr<Reply> reply,
                                                   std::shared_ptr<Admission::Ticket> ticket,
                                                   std::shared_ptr<RequestMemory::Claim> memory,
                                                   const Log& log);

}  // namespace sluice::server
