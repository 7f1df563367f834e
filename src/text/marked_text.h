#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace sluice {

struct ByteRange {
  size_t begin;
  size_t end;
  bool operator==(const ByteRange&) const = default;
};

// Text that remembers which of its bytes came from messages, files or tools. Only a chat
// template may write control tokens, so none is recognised where it would touch such bytes.
struct MarkedText {
  std::string text;
  std::vector<ByteRange> data;  // in order, and not overlapping
};

}  // namespace sluice
