#include "text/chat/reply_parser.h"

#include <span>
#include <utility>

#include "base/strings.h"
#include "text/chat/marks.h"
#include "text/chat/signs.h"

namespace sluice {
namespace {

constexpr std::string_view think_open = "<think>";
constexpr std::string_view think_close = "</think>";
constexpr std::string_view call_open = "<tool_call>";
constexpr std::string_view call_close = "</tool_call>";
constexpr std::string_view function_open = "<function=";

struct Stretch {
  size_t length;  // without the white space at its end
  bool ends_at_mark;
};

// The text before the first mark, or before what may be the start of one.
Stretch before_marks(std::string_view text, std::span<const std::string_view> marks, bool is_last) {
  const auto [at, mark] = find_mark(text, marks, is_last);
  return {trimmed_right(text.substr(0, at)).size(), !mark.empty()};
}

}  // namespace

ReplyParser::ReplyParser(const ReplyShape& shape)
    : shape_(&shape),
      state_(shape.thinking == ReplyShape::Thinking::opened && shape.markup == &tag_markup
                 ? State::thinking
                 : State::start),
      has_thought_(state_ == State::thinking) {}

ReplyParser::Parts ReplyParser::push(std::string_view text, bool is_last) {
  held_ += text;
  Parts parts;
  const auto read = [&] {
    if (shape_->markup != &tag_markup) return read_signs(is_last, parts);
    switch (state_) {
      case State::start:
        return read_start(is_last);
      case State::thinking:
        return read_thinking(is_last, parts);
      case State::before_text:
        return read_before_text(is_last, parts);
      case State::text:
        return read_text(is_last, parts);
      case State::call:
        return read_tagged_call(is_last, parts);
      case State::after_call:
        break;
    }
    return read_after_call(is_last);
  };
  while (read()) continue;
  return parts;
}

std::string ReplyParser::release(size_t length) {
  std::string text = held_.substr(0, length);
  held_.erase(0, length);
  return text;
}

void ReplyParser::give(ToolCall call, Parts& parts) {
  if (!std::exchange(has_called_, true) || shape_->parallel_calls)
    parts.calls.push_back(std::move(call));
}

bool ReplyParser::read_signs(bool is_last, Parts& parts) {
  const auto [at, sign] = find_mark(held_, signs::all, true);
  if (state_ == State::call && sign.empty() && !is_last) return false;
  const std::string text = release(at);
  release(sign.size());
  const bool is_call = sign == signs::call_end && !shape_->tools.empty();
  if (auto call = is_call ? read_call(text, shape_->format, shape_->tools) : std::nullopt) {
    give(std::move(*call), parts);
  } else {
    (state_ == State::thinking ? parts.reasoning : parts.content) += text;
  }
  if (sign.empty()) return false;
  state_ = sign == signs::thought ? State::thinking
           : sign == signs::call  ? State::call
                                  : State::text;
  return true;
}

bool ReplyParser::read_start(bool is_last) {
  std::string_view rest = trimmed_left(held_);
  has_thought_ = eat(rest, think_open);
  if (!has_thought_ && !is_last && think_open.starts_with(rest)) return false;
  if (has_thought_) release(held_.size() - rest.size());
  state_ = has_thought_ ? State::thinking : State::before_text;
  return true;
}

bool ReplyParser::read_thinking(bool is_last, Parts& parts) {
  if (!has_reasoning_) release(held_.size() - trimmed_left(held_).size());
  const Stretch stretch = before_marks(held_, {&think_close, 1}, is_last);
  has_reasoning_ |= stretch.length > 0;
  parts.reasoning += release(stretch.length);
  if (!stretch.ends_at_mark) return false;
  release(held_.find(think_close) + think_close.size());
  state_ = State::before_text;
  return true;
}

bool ReplyParser::read_before_text(bool is_last, Parts& parts) {
  // Spaces may be an indented first line.
  if (has_thought_) release(held_.find_first_not_of("\r\n"));
  const std::string_view rest = trimmed_left(held_);
  const bool may_be_call =
      !shape_->tools.empty() && shape_->format == ToolFormat::bare_json && rest.starts_with('{');
  if (!is_last && (rest.empty() || may_be_call)) return false;
  if (may_be_call) read_bare_calls(parts);
  state_ = State::text;
  return true;
}

// Calls follow each other with or without a semicolon.
void ReplyParser::read_bare_calls(Parts& parts) {
  for (size_t end = held_.find('}'); end != std::string::npos; end = held_.find('}', end)) {
    const size_t next = held_.find_first_not_of("; \t\r\n", ++end);
    if (next != std::string::npos && held_[next] != '{') continue;
    if (auto call =
            read_call(std::string_view(held_).substr(0, end), shape_->format, shape_->tools)) {
      give(std::move(*call), parts);
      release(next);
      end = 0;
    }
  }
}

bool ReplyParser::read_text(bool is_last, Parts& parts) {
  if (shape_->tools.empty() || shape_->format == ToolFormat::bare_json) {
    parts.content += release(held_.size());
    return false;
  }
  // Models that write function tags often leave out the outer one.
  constexpr std::string_view marks[] = {call_open, function_open};
  const Stretch stretch = before_marks(
      held_, std::span(marks).first(shape_->format == ToolFormat::function_tags ? 2 : 1), is_last);
  parts.content += release(is_last && !stretch.ends_at_mark ? held_.size() : stretch.length);
  if (!stretch.ends_at_mark) return false;
  state_ = State::call;
  searched_ = 0;
  return true;
}

bool ReplyParser::read_tagged_call(bool is_last, Parts& parts) {
  const bool tags = shape_->format == ToolFormat::function_tags;
  const std::string_view close = tags ? "</function>" : call_close;
  // An argument may hold the closing tag too.
  for (size_t at = held_.find(close, searched_); at != std::string::npos;
       at = held_.find(close, searched_)) {
    searched_ = at + close.size();
    std::string_view inside =
        trimmed_left(std::string_view(held_).substr(0, tags ? searched_ : at));
    eat(inside, call_open);
    if (auto call = read_call(inside, shape_->format, shape_->tools)) {
      give(std::move(*call), parts);
      release(searched_);
      state_ = State::after_call;
      return true;
    }
  }
  if (is_last) parts.content += release(held_.size());
  return false;
}

bool ReplyParser::read_after_call(bool is_last) {
  std::string_view rest = trimmed_left(held_);
  const bool closed = eat(rest, call_close);
  release(held_.size() - rest.size());
  if (closed) return true;
  if (call_close.starts_with(held_) && !is_last) return false;
  state_ = State::text;
  return true;
}

}  // namespace sluice
