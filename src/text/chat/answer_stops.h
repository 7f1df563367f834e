#pragma once

#include <cstdint>

#include "text/stop_filter.h"

namespace sluice {

// Applies stop strings to a turn's answer, and lets its thinking and its tool calls pass.
class AnswerStops {
 public:
  // How the text marks its parts.
  struct Form {
    bool has_signs = false;  // from a MarkupTranslator, in place of tags
    bool may_think = false;
    bool is_thinking = false;  // since the prompt ends with the opening tag
    bool may_call = false;
    bool has_bare_calls = false;  // as Llama 3's, which have no tags and fill the turn
  };

  AnswerStops(const std::vector<std::string>& stops, Form form);

  // As StopFilter::push(), but with `is_last` nothing is held back. Unless `may_stop`, all passes.
  std::string push(std::string_view text, bool is_last, bool may_stop = true);

  bool stopped() const { return filter_.stopped(); }
  const std::string& found() const { return filter_.found(); }

 private:
  enum class State : uint8_t { start, aside, after_aside, answer };
  // A thought or a call.
  struct Aside {
    std::string_view open;
    std::string_view close;
  };

  // Returns false when it needs more text.
  bool read(bool is_last, bool may_stop, std::string& out);
  std::string release(size_t length);

  StopFilter filter_;
  std::vector<Aside> anywhere_;
  std::vector<Aside> at_start_;
  State state_ = State::answer;
  std::string_view close_;
  std::string held_;
};

}  // namespace sluice
