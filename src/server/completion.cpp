#include "server/completion.h"

#include <fmt/format.h>

#include <utility>

#include "base/stopwatch.h"

namespace sluice::server {
namespace {

Refusal refusal_for(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const Refusal& refusal) {
    return refusal;
  } catch (const Unenforceable& reason) {
    return {400, fmt::format("The schema cannot be enforced: {}.", reason.what())};
  } catch (const std::exception& failure) {
    return {500, failure.what()};
  }
}

class Completion final : public EngineThread::Job {
 public:
  Completion(const Order& order, std::shared_ptr<Reply> reply,
             std::shared_ptr<Admission::Ticket> ticket,
             std::shared_ptr<RequestMemory::Claim> memory, Log log)
      : memory_(std::move(memory)),
        bytes_a_token_(order.bytes_a_token),
        shape_(order.shape),
        reply_(std::move(reply)),
        ticket_(std::move(ticket)),
        log_(std::move(log)),
        unfinished_(order.choices.size()) {
    for (const Request& request : order.choices) {
      const bool counts_prompt = choices_.size() % order.choices_a_prompt == 0;
      choices_.push_back({request.prompt.size(), counts_prompt});
      if (shape_) choices_.back().parser.emplace(*shape_);
      if (counts_prompt) usage_.prompt_tokens += request.prompt.size();
    }
  }

  ~Completion() override {
    if (!log_) return;
    log_(fmt::format("{} after {:.2f} s: {} tokens in ({} cached), {} out, the first at {:.2f} s",
                     has_failed_       ? "Failed"
                     : unfinished_ > 0 ? "Cancelled"
                                       : "Answered",
                     watch_.seconds(), usage_.prompt_tokens, usage_.cached_tokens,
                     usage_.completion_tokens, first_token_seconds_));
  }

  void on_event(size_t index, const Event& event) override {
    if (has_failed_) return;
    Choice& choice = choices_[index];
    if (const std::exception_ptr error = event.error ? event.error : make_room(event)) {
      has_failed_ = true;
      reply_->on_error(refusal_for(error));
    } else if (event.output) {
      if (!std::exchange(choice.has_begun, true) && choice.counts_prompt)
        usage_.cached_tokens += event.cached_tokens;
      // A memory method makes its own prompts, of which the last counts.
      usage_.prompt_tokens +=
          event.prompt_tokens - std::exchange(choice.prompt_tokens, event.prompt_tokens);
      if (usage_.completion_tokens++ == 0) first_token_seconds_ = watch_.seconds();
      on_token(index, *event.output, event.survival);
    } else if (index == 0 && !choice.has_begun) {
      reply_->on_progress(event.tokens_read, event.prompt_tokens, event.seconds_left);
    }
  }

  bool is_abandoned() const override { return has_failed_ || reply_->client_has_left(); }

 private:
  struct Choice {
    size_t prompt_tokens;
    bool counts_prompt;  // choices that share a prompt count it once
    std::optional<ReplyParser> parser;
    bool has_begun = false;
    bool has_called = false;
  };

  std::exception_ptr make_room(const Event& event) {
    try {
      if (event.output && bytes_a_token_ > 0) memory_->resize(memory_->bytes() + bytes_a_token_);
      return nullptr;
    } catch (const Refusal&) {
      return std::current_exception();
    }
  }

  void on_token(size_t index, const Output& output, std::shared_ptr<const Survival> survival) {
    Choice& choice = choices_[index];
    Delta delta{index, choice.parser ? choice.parser->push(output.text, output.finish.has_value())
                                     : ReplyParser::Parts{.content = output.text}};
    if (!output.ends_turn) delta.token = output.chosen;
    delta.top = output.top;
    delta.stop_string = output.stop_string;
    delta.survival = std::move(survival);
    choice.has_called |= !delta.parts.calls.empty();
    if (output.finish) {
      delta.looped = output.finish == Finish::loop;
      delta.ending = output.finish != Finish::stop ? Ending::length
                     : choice.has_called           ? Ending::tool_calls
                                                   : Ending::stop;
      // Before the client hears, so that its next request finds the place free.
      ticket_->resize(--unfinished_);
    }
    reply_->on_delta(delta);
    if (unfinished_ == 0) reply_->on_end(usage_);
  }

  std::shared_ptr<RequestMemory::Claim> memory_;
  size_t bytes_a_token_;
  std::optional<ReplyShape> shape_;
  std::shared_ptr<Reply> reply_;
  std::shared_ptr<Admission::Ticket> ticket_;
  Log log_;
  std::vector<Choice> choices_;
  size_t unfinished_;
  bool has_failed_ = false;
  Usage usage_;
  Stopwatch watch_;
  double first_token_seconds_ = 0;
};

}  // namespace

void Order::add(Approach approach) {
  if (approach.method && (choices_a_prompt > 1 || !choices.empty())) {
    throw Refusal(400,
                  fmt::format("The memory method {} writes one choice a request. Leave out `n`.",
                              approach.memory),
                  "n");
  }
  memory = approach.memory;
  note = approach.note;
  method = std::move(approach.method);
  for (size_t i = 0; i < choices_a_prompt; ++i, ++approach.request.sampling.seed)
    choices.push_back(approach.request);
}

uint64_t Order::bytes(size_t width) const {
  // The scheduler, the sampler and the reply each keep the prompt, in some form.
  constexpr uint64_t a_token = 24;
  uint64_t total = choices[0].constraint ? width * Constraint::usual_bytes : 0;
  const Grammar* counted = nullptr;
  for (const Request& request : choices) {
    total += a_token * request.prompt.size();
    if (!request.constraint || request.constraint->grammar.get() == counted) continue;
    counted = request.constraint->grammar.get();
    total += Grammar::bytes_a_rule * counted->size();
  }
  return total;
}

std::shared_ptr<EngineThread::Job> make_completion(const Order& order, std::shared_ptr<Reply> reply,
                                                   std::shared_ptr<Admission::Ticket> ticket,
                                                   std::shared_ptr<RequestMemory::Claim> memory,
                                                   const Log& log) {
  return std::make_shared<Completion>(order, std::move(reply), std::move(ticket), std::move(memory),
                                      log);
}

}  // namespace sluice::server
