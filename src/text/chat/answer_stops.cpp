#include "text/chat/answer_stops.h"

#include <algorithm>

#include "base/strings.h"
#include "text/chat/marks.h"
#include "text/chat/signs.h"
#include "text/markup.h"

namespace sluice {

AnswerStops::AnswerStops(const std::vector<std::string>& stops, Form form) : filter_(stops) {
  // Whoever stops at the end of a thought wants the thought alone.
  const bool names_tag = std::ranges::any_of(stops, [](const std::string& stop) {
    return stop.find(tag_markup.think_close) != std::string::npos;
  });
  if (stops.empty() || names_tag) return;
  if (form.has_signs) {
    anywhere_ = {{signs::thought, signs::thought_end}, {signs::call, signs::call_end}};
    return;
  }
  if (form.may_think) at_start_.push_back({tag_markup.think_open, tag_markup.think_close});
  if (form.may_call && form.has_bare_calls) {
    // No text has that byte.
    at_start_.push_back({R"({"name")", "\xFF"});
  } else if (form.may_call) {
    anywhere_ = {{tag_markup.call_open(), tag_markup.call_close()}, {"<function=", "</function>"}};
  }
  state_ = form.is_thinking ? State::aside : State::start;
  close_ = tag_markup.think_close;
}

std::string AnswerStops::release(size_t length) {
  std::string text = held_.substr(0, length);
  held_.erase(0, length);
  return text;
}

bool AnswerStops::read(bool is_last, bool may_stop, std::string& out) {
  const std::string_view rest = trimmed_left(held_);
  if (state_ == State::start) {
    for (const auto& [open, close] : at_start_) {
      if (!is_last && rest.size() < open.size() && open.starts_with(rest)) return false;
      if (!rest.starts_with(open)) continue;
      close_ = close;
      state_ = State::aside;
      return true;
    }
    state_ = State::answer;
    return true;
  }
  if (state_ == State::aside) {
    const auto [at, mark] = find_mark(held_, {&close_, 1}, is_last);
    out += release(at + mark.size());
    if (!mark.empty()) state_ = State::after_aside;
    return !mark.empty();
  }
  if (state_ == State::after_aside) {
    // The blank lines that templates put there are no part of the answer.
    out += release(held_.size() - rest.size());
    if (!held_.empty()) state_ = State::answer;
    return !held_.empty();
  }

  std::vector<std::string_view> opens(anywhere_.size());
  std::ranges::transform(anywhere_, opens.begin(), &Aside::open);
  const auto [at, mark] =
      opens.empty() ? MarkPlace{held_.size()} : find_mark(held_, opens, is_last);
  out += may_stop ? filter_.push(release(at)) : release(at);
  if (mark.empty() || stopped()) return false;
  out += filter_.finish();
  close_ = std::ranges::find(anywhere_, mark, &Aside::open)->close;
  state_ = State::aside;
  return true;
}

std::string AnswerStops::push(std::string_view text, bool is_last, bool may_stop) {
  if (stopped()) return "";
  held_ += text;
  std::string out;
  while (read(is_last, may_stop, out)) continue;
  return is_last ? out + filter_.finish() : out;
}

}  // namespace sluice
