#include "text/chat/markup_translator.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "base/strings.h"
#include "text/chat/marks.h"
#include "text/chat/signs.h"

namespace sluice {
namespace {

constexpr std::string_view header_end = "<|message|>";
constexpr size_t max_header_bytes = 1024;

// Text or JSON may quote the first token, but hardly both.
constexpr std::string_view next_message = "<|end|><|start|>";

// Such as "to=functions.search <|constrain|>json". The model sometimes addresses itself.
std::string recipient_in(std::string_view header) {
  if (!take_until(header, "to=")) return "";
  eat(header, "functions.");
  header = trimmed(header.substr(0, header.find("<|")));
  if (header.ends_with(" json") || header.ends_with(" code")) header.remove_suffix(5);
  return header == "assistant" ? "" : std::string(header);
}

}  // namespace

MarkupTranslator::MarkupTranslator(const Markup& markup, std::string_view prompt_end,
                                   bool has_grammar)
    : markup_(&markup), has_grammar_(has_grammar) {
  const bool is_past_header =
      markup.kind == Markup::Kind::harmony && !prompt_end.ends_with("<|start|>assistant");
  state_ = trimmed_right(prompt_end).ends_with(markup.think_open) ? State::thought
           : is_past_header                                       ? State::text
                                                                  : State::header;
}

std::string MarkupTranslator::push(std::string_view text, bool is_last) {
  held_ += signs::removed_from(text);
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
  const std::string_view close = markup_->think_close;
  const std::string_view open_call = markup_->call_open();
  const std::string_view mark =
      has_grammar_
          ? pass_until({state_ == State::thought ? close : open_call}, is_last)
          : pass_until({markup_->think_open, markup_->tokens[0], close, open_call}, is_last);
  if (mark.empty()) return false;
  if (mark == markup_->think_open) state_ = State::thought;
  if (mark == close && state_ == State::thought) state_ = State::header;
  if (mark == open_call) state_ = State::call;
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
  } else if (pass_until({state_ == State::thought ? markup_->think_close : next_message}, is_last)
                 .empty()) {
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
  state_ = !recipient_.empty() ? State::call
           : header.find("analysis", header.rfind(markup_->tokens[0])) != std::string::npos
               ? State::thought
               : State::text;
  if (state_ == State::thought) think("\n\n");
  if (state_ == State::text && has_said_) say("\n\n");
  return true;
}

std::string_view MarkupTranslator::pass_until(std::initializer_list<std::string_view> marks,
                                              bool is_last) {
  const auto [at, mark] = find_mark(held_, marks, is_last);
  const std::string_view text = std::string_view(held_).substr(0, at);
  state_ == State::thought ? think(text) : say(text);
  held_.erase(0, at + mark.size());
  return mark;
}

// Both models often write an empty thought, which counts for nothing.
void MarkupTranslator::think(std::string_view text) {
  blank_ += text;
  const std::string_view words = is_thinking_ ? trimmed_right(blank_) : trimmed(blank_);
  if (words.empty()) return;
  if (!std::exchange(is_thinking_, true)) out_ += signs::thought;
  out_ += words;
  blank_.erase(0, trimmed_right(blank_).size());
}

void MarkupTranslator::say(std::string_view text) {
  if (text.empty()) return;
  end_thought();
  out_ += text;
  has_said_ = true;
}

void MarkupTranslator::call(const ToolCall& made) {
  end_thought();
  // An escape in the arguments may have spelt a sign.
  out_ += fmt::format(R"({}{{"name":{},"arguments":{}}}{})", signs::call, Json(made.name).dump(),
                      signs::removed_from(made.arguments), signs::call_end);
}

void MarkupTranslator::end_thought() {
  if (std::exchange(is_thinking_, false)) out_ += signs::thought_end;
}

}  // namespace sluice
