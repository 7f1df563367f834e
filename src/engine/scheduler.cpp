#include "engine/scheduler.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/footprint.h"

namespace sluice {

void Scheduler::add(RequestId id, std::vector<Token> prompt, size_t longest) {
  const size_t pages = sequence_pages(graph_, longest, chunk_);
  invariant(pages <= pool_.capacity() && !prompt.empty(), "a request could never run");
  requests_.push_back({id, std::move(prompt), pages});
}

void Scheduler::append(RequestId id, Token token) {
  std::ranges::find(requests_, id, &Request::id)->tokens.push_back(token);
}

void Scheduler::remove(RequestId id) {
  const auto request = std::ranges::find(requests_, id, &Request::id);
  if (request == requests_.end()) return;
  if (request->sequence) last_finished_ = std::move(request->sequence);
  requests_.erase(request);
}

void Scheduler::admit() {
  size_t promised = 0;
  for (Request& request : requests_) {
    promised += request.pages;
    if (promised > pool_.capacity()) return;
    if (request.sequence) continue;
    request.sequence =
        last_finished_ ? std::move(last_finished_) : std::make_unique<Sequence>(graph_, pool_);
    const size_t shared = std::ranges::mismatch(request.tokens, request.sequence->tokens()).in1 -
                          request.tokens.begin();
    // The last token is always run, for its logits.
    request.sequence->truncate(std::min(shared, request.tokens.size() - 1));
  }
}

Scheduler::Step Scheduler::next() {
  admit();
  Step step;
  size_t room = chunk_;
  for (const bool decoding : {true, false}) {
    for (Request& request : requests_) {
      if (!request.sequence) break;
      const auto unread = std::span(request.tokens).subspan(request.sequence->tokens().size());
      const size_t rows = std::min(room, unread.size());
      if (rows == 0 || (unread.size() == 1) != decoding) continue;
      const bool has_logits = rows == unread.size();
      step.batch.groups.push_back(request.sequence->extend(unread.first(rows), has_logits ? 1 : 0));
      step.progress.push_back({request.id, request.sequence->tokens().size(), has_logits});
      room -= rows;
    }
  }
  return step;
}

}  // namespace sluice
