#include "text/pre_tokenizer.h"

#include "text/spelling.h"

namespace sluice {
namespace {

using Behavior = PreTokenizer::Behavior;

bool stay_together(Behavior behavior, bool left_matched, bool right_matched) {
  switch (behavior) {
    case Behavior::merged_with_previous:
      return !left_matched && right_matched;
    case Behavior::merged_with_next:
      return left_matched && !right_matched;
    case Behavior::contiguous:
      return left_matched == right_matched;
    case Behavior::removed:
    case Behavior::isolated:
      break;
  }
  return false;
}

template <class Next>
void cut(const PreTokenizer::Split& step, std::string_view text, bool starts_text, Next next) {
  ByteRange word{0, 0};
  bool last_matched = false;
  const auto pass_on = [&] {
    if (word.begin == word.end || (step.behavior == Behavior::removed && last_matched)) return;
    next(text.substr(word.begin, word.end - word.begin), starts_text && word.begin == 0);
  };
  const auto advance = [&](size_t end, bool matched) {
    if (end == word.end) return;
    if (!stay_together(step.behavior, last_matched, matched)) {
      pass_on();
      word.begin = word.end;
    }
    word.end = end;
    last_matched = matched;
  };
  while (const std::optional<ByteRange> match = step.pattern.find(text, word.end)) {
    advance(match->begin, step.invert);
    advance(match->end, !step.invert);
  }
  advance(text.size(), step.invert);
  pass_on();
}

template <class Next>
void cut(const PreTokenizer::MarkSpaces& step, std::string_view text, bool starts_text, Next next) {
  std::string marked = replace_all(text, " ", step.mark);
  const bool wants_prefix = step.prefix == PreTokenizer::Prefix::always ||
                            (step.prefix == PreTokenizer::Prefix::first && starts_text);
  if (wants_prefix && !marked.starts_with(step.mark)) marked.insert(0, step.mark);
  next(marked, starts_text);
}

void run_from(size_t step, const PreTokenizer& pre_tokenizer, std::string_view text,
              bool starts_text, const PreTokenizer::WordSink& sink) {
  if (step == pre_tokenizer.steps.size()) {
    return pre_tokenizer.byte_level ? sink(spell_byte_level(text)) : sink(text);
  }
  const auto next = [&](std::string_view word, bool is_first) {
    run_from(step + 1, pre_tokenizer, word, is_first, sink);
  };
  std::visit([&](const auto& kind) { cut(kind, text, starts_text, next); },
             pre_tokenizer.steps[step]);
}

}  // namespace

void PreTokenizer::split(std::string_view text, bool starts_text, const WordSink& sink) const {
  if (!text.empty()) run_from(0, *this, text, starts_text, sink);
}

}  // namespace sluice
