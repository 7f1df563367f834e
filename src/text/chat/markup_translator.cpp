#include "text/chat/markup_translator.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/strings.h"
#include "text/chat/marks.h"

namespace sluice {
namespace {

constexpr std::string_view header_end = "<|message|>";
constexpr size_t max_header_bytes = 1024;

// Text or JSON may quote the first token, but hardly both.
constexpr std::string_view next_message = "<|end|><|start|>";

// Such as "to=functions.search <|constrain|>json".
std::string recipient_in(std::string_view header) {
  if (!take_until(header, "to=")) return "";
  eat(header, "functions.");
  header = trimmed(header.substr(0, header.find("<|")));
  if (header.ends_with(" json") || header.ends_with(" code")) header.remove_suffix(5);
  return std::string(header);
}

}  // namespace

MarkupTranslator::MarkupTranslator(const Markup& markup, std::string_view prompt_end)
    : markup_(&markup) {
  const bool is_past_header =
      markup.kind == Markup::Kind::harmony && !prompt_end.ends_with("<|start|>assistant");
  state_ = trimmed_right(prompt_end).ends_with(markup.think_open) ? State::thought
           : is_past_header                                       ? State::text
                                                                  : State::header;
}

std::string MarkupTranslator::push(std::string_view text, bool is_last) {
  held_ += text;
  const bool is_harmony = markup_->kind == Markup::Kind::harmony;
  while (is_harmony ? read_harmony(is_last) : read_gemma4(is_last)) continue;
  if (is_last && state_ != State::thought) end_thought();
  return std::exchange(out_, {});
}

bool MarkupTranslator::read_gemma4(bool is_last) {
  if (state_ == State::call) return read_gemma4_call(is_last);
  if (state_ == State::header) {
    std::string_view rest = trimmed_left(held_);
    const bool thinks = eat(rest, markup_->think_open);
    if (!thinks && !is_last && markup_->think_open.starts_with(rest)) return false;
    if (thinks || is_thinking_) held_.erase(0, held_.size() - rest.size());
    state_ = thinks ? State::thought : State::text;
    return true;
  }
  const bool thinks = state_ == State::thought;
  if (!pass_until(thinks ? markup_->think_close : markup_->call_open(), is_last)) return false;
  state_ = thinks ? State::header : State::call;
  searched_ = 0;
  return true;
}

// An argument may hold the closing tag too.
bool MarkupTranslator::read_gemma4_call(bool is_last) {
  for (size_t at = 0; (at = held_.find(markup_->call_close(), searched_)) != std::string::npos;) {
    searched_ = at + markup_->call_close().size();
    if (const auto made = read_gemma4_call_text(std::string_view(held_).substr(0, at))) {
      call(*made);
      held_.erase(0, searched_);
      state_ = State::text;
      return true;
    }
  }
  if (is_last) say(std::string(markup_->call_open()) + held_);
  return false;
}

bool MarkupTranslator::read_harmony(bool is_last) {
  if (state_ == State::header) return read_harmony_header(is_last);
  if (state_ != State::thought && is_last && held_.ends_with(markup_->think_close))
    held_.resize(held_.size() - markup_->think_close.size());
  if (state_ == State::call) {
    const size_t end = held_.find(next_message);
    if (end == std::string::npos && !is_last) return false;
    const std::string arguments = held_.substr(0, end);
    if (const auto made = call_with(recipient_, arguments)) {
      call(*made);
    } else {
      say(fmt::format("to={} {}", recipient_, arguments));
    }
    held_.erase(0, arguments.size() + markup_->think_close.size());
  } else if (!pass_until(state_ == State::thought ? markup_->think_close : next_message, is_last)) {
    return false;
  }
  state_ = State::header;
  return true;
}

bool MarkupTranslator::read_harmony_header(bool is_last) {
  const std::string_view start = trimmed_left(held_);
  const auto may_begin = [&](std::string_view with) {
    return start.starts_with(with) || with.starts_with(start);
  };
  const size_t end = held_.find(header_end);
  if (!(may_begin("<|") || may_begin("to=") || may_begin("assistant")) ||
      std::min(end, held_.size()) >
          max_header_bytes + (end == std::string::npos ? header_end.size() : 0)) {
    state_ = State::text;
    return true;
  }
  if (end == std::string::npos) {
    if (is_last && start.find("<|") == std::string::npos && start != "assistant") say(start);
    return false;
  }
  const std::string header = held_.substr(0, end);
  held_.erase(0, end + header_end.size());
  recipient_ = recipient_in(header);
  state_ = !recipient_.empty()                            ? State::call
           : header.find("analysis") != std::string::npos ? State::thought
                                                          : State::text;
  if (state_ == State::thought ? is_thinking_ : state_ == State::text && has_said_) out_ += "\n\n";
  return true;
}

bool MarkupTranslator::pass_until(std::string_view end, bool is_last) {
  const bool thinks = state_ == State::thought;
  const std::string_view marks[] = {end, tag_markup.think_close};
  while (true) {
    const auto [at, mark] = find_mark(held_, std::span(marks).first(thinks ? 2 : 1), is_last);
    const std::string_view text = std::string_view(held_).substr(0, at);
    thinks ? think(text) : say(text);
    held_.erase(0, at + mark.size());
    if (mark != tag_markup.think_close) return !mark.empty();
    // The thought only mentions it.
    think(R"(<\/think>)");
  }
}

// Both models often write an empty thought, which gets no tags.
void MarkupTranslator::think(std::string_view text) {
  if (!is_thinking_) text = trimmed_left(text);
  if (text.empty()) return;
  if (!std::exchange(is_thinking_, true)) out_ += "<think>\n";
  out_ += text;
  ends_line_ = text.ends_with('\n');
}

void MarkupTranslator::say(std::string_view text) {
  if (text.empty()) return;
  end_thought();
  out_ += text;
  has_said_ = true;
}

void MarkupTranslator::call(const ToolCall& made) {
  say(fmt::format(R"(<tool_call>{{"name":{},"arguments":{}}}</tool_call>)", Json(made.name).dump(),
                  made.arguments));
}

void MarkupTranslator::end_thought() {
  if (std::exchange(is_thinking_, false)) out_ += ends_line_ ? "</think>\n\n" : "\n</think>\n\n";
}

}  // namespace sluice
