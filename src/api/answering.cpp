#include "api/answering.h"

#include <algorithm>

#include "text/chat/signs.h"

namespace sluice {

void Answering::run(Request request, const Listener& listener) {
  // Without its opening tag, thinking would look like the answer.
  lacks_tag_ = request.starts_text && &tokenizer_.markup() == &tag_markup &&
               opens_thinking(tokenizer_, request.prompt);
  const RequestId id = engine_.submit(std::move(request));
  try {
    while (!engine_.idle()) {
      const std::vector<Event> events = engine_.step();

      has_shown_ = false;
      const bool goes_on = std::ranges::all_of(events, [&](const Event& each) {
        if (each.error) std::rethrow_exception(each.error);
        return listener(each);
      });
      if (!goes_on) engine_.cancel(id);
      if (watcher_.on_wait) watcher_.on_wait(has_shown_ ? events[0].seconds_left : std::nullopt);
      if (!options_.on_step ||
          (has_shown_ ? options_.on_step(events[0].tokens_read, events[0].prompt_tokens)
                      : options_.on_step(0, 0)))
        continue;
      if (has_shown_) write(engine_.cancel(id));
      throw Abandoned();
    }
  } catch (...) {
    engine_.cancel(id);
    throw;
  }
}

void Answering::write(const std::string& written) {
  const std::string text = &tokenizer_.markup() == &tag_markup ? written : signs::as_tags(written);
  answer_.text += text;
  if (options_.on_text && !text.empty()) options_.on_text(text);
}

void Answering::show(const Event& event) {
  has_shown_ = true;
  const bool is_first = answer_.tokens.empty();
  answer_.prompt_tokens = event.prompt_tokens;
  if (is_first) {
    answer_.cached_tokens = event.cached_tokens;
    answer_.kept.assign(layers_, event.prompt_tokens);
  }
  const std::optional<Output>& output = event.output;
  if (!output) return;
  if (is_first) {
    answer_.ttft_ms = 1000 * watch_.seconds();
    answer_.was_sparse = event.survival != nullptr;
    if (event.survival) answer_.kept = event.survival->kept;
    if (lacks_tag_) write("<think>\n");
  }
  answer_.drafted_tokens += event.drafted;
  answer_.accepted_tokens += event.accepted;
  answer_.tokens.push_back(output->chosen.token);
  answer_.logprobs.push_back(output->chosen.logprob);
  write(output->text);
  answer_.looped = output->finish == Finish::loop;
  if (output->finish)
    answer_.finish_reason =
        output->finish == Finish::stop ? FinishReason::stop : FinishReason::length;
}

void Answering::tell(const std::string& note) {
  if (watcher_.on_note) watcher_.on_note(note);
}

void Answering::progress(std::string_view what, uint64_t done, uint64_t total) {
  if (watcher_.on_progress) watcher_.on_progress(what, done, total);
  if (options_.on_step && !options_.on_step(0, 0)) throw Abandoned();
}

Answer Answering::finish() {
  if (answer_.tokens.size() > 1)
    answer_.decode_tokens_per_s =
        (answer_.tokens.size() - 1) / (watch_.seconds() - answer_.ttft_ms / 1000);
  answer_.memory = memory;
  answer_.sources = std::move(sources);
  return std::move(answer_);
}

}  // namespace sluice
