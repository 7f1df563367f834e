#pragma once

#include <cstddef>
#include <vector>

#include "base/token.h"

namespace sluice {

// Notices an answer that repeats itself exactly, for longer than a table or a refrain would.
class LoopDetector {
 public:
  static constexpr size_t least_tokens = 1024;
  static constexpr size_t least_repeats = 4;
  static constexpr size_t longest_period = 2048;

  void push(Token token) {
    if (runs_.size() < longest_period && !tokens_.empty()) runs_.push_back(0);
    for (size_t period = 1; period <= runs_.size(); ++period) {
      size_t& run = runs_[period - 1];
      run = tokens_[tokens_.size() - period] == token ? run + 1 : 0;
      found_ |= run + period >= least_tokens && run + period >= least_repeats * period;
    }
    tokens_.push_back(token);
  }

  bool found() const { return found_; }

 private:
  std::vector<Token> tokens_;
  std::vector<size_t> runs_;  // for each period, the last tokens that repeat those so far before
  bool found_ = false;
};

}  // namespace sluice
