#include "api/droppable.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "engine/prefill.h"

namespace sluice {

Droppable::Droppable(const Tokenizer& tokenizer, std::string_view text,
                     std::span<const Token> tokens)
    : text_(text), starts_{0}, droppable_(tokens.size(), true) {
  for (const Token token : tokens)
    starts_.push_back(starts_.back() + tokenizer.piece(token).size());
}

// A tokenizer may add or normalise bytes anywhere, so the range grows by all that it has.
std::pair<size_t, size_t> Droppable::tokens_touching(ByteRange bytes) const {
  const size_t common = std::min(starts_.back(), text_.size());
  const size_t begin = bytes.begin - std::min(bytes.begin, text_.size() - common);
  const size_t end = bytes.end + (starts_.back() - common);
  const size_t first = std::ranges::upper_bound(starts_, begin) - starts_.begin() - 1;
  const size_t last = std::ranges::lower_bound(starts_, end) - starts_.begin();
  return {first, std::clamp(last, first, droppable_.size())};
}

void Droppable::keep(ByteRange bytes) {
  if (bytes.begin >= bytes.end) return;
  const auto [first, end] = tokens_touching(bytes);
  std::fill(droppable_.begin() + first, droppable_.begin() + end, false);
}

void Droppable::keep_question_in(ByteRange message) {
  const auto [first, end] = tokens_touching(message);
  // The message may really begin or end anywhere in these.
  const size_t begun = tokens_touching({message.begin, message.begin + 1}).second;
  const size_t ending = tokens_touching({std::max<size_t>(message.end, 1) - 1, message.end}).first;
  for (size_t i = first; i < end; ++i) {
    if (i + 1 < begun + question_tokens || i + question_tokens > ending) droppable_[i] = false;
  }
}

void Droppable::keep_text(std::string_view text) {
  text = trimmed(text);
  for (const size_t at : {text_.find(text), text_.rfind(text)}) {
    if (at != std::string_view::npos) keep({at, at + text.size()});
  }
}

void Droppable::keep_instructions(const ChatTemplate& chat_template, const Json& variables) {
  const Json& messages = variables.at("messages");
  if (messages.empty()) return;
  std::vector<bool> is_dialogue;
  size_t last_of_user = messages.size() - 1;
  for (const Json& message : messages) {
    if (message.at("role") == "user") last_of_user = is_dialogue.size();
    is_dialogue.push_back(message.at("role") != "system");
  }
  size_t from = 0;
  for (const ByteRange content : chat_template.locate(variables, is_dialogue)) {
    keep({from, content.begin});
    from = content.end;
  }
  keep({from, text_.size()});

  for (const size_t index : {last_of_user, messages.size() - 1}) {
    std::vector<bool> only(messages.size());
    only[index] = true;
    const std::vector<ByteRange> parts = chat_template.locate(variables, only);
    if (!parts.empty()) keep_question_in({parts.front().begin, parts.back().end});
  }
}

}  // namespace sluice
