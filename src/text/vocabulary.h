#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/token.h"

namespace sluice {

constexpr size_t max_vocabulary_size = size_t{1} << 21;
constexpr size_t max_token_bytes = 4096;

// Short strings in one buffer: four bytes of overhead each, where std::string takes thirty-two.
class StringList {
 public:
  void push_back(std::string_view text);
  void shrink_to_fit();
  size_t size() const { return ends_.size(); }
  std::string_view operator[](size_t index) const {
    const uint32_t begin = index == 0 ? 0 : ends_[index - 1];
    return {bytes_.data() + begin, ends_[index] - begin};
  }

 private:
  std::string bytes_;
  std::vector<uint32_t> ends_;
};

// Tokens as their file spells them, such as "Ġthe" and "<0x0A>". An unused id is spelled "".
class Vocabulary {
 public:
  Vocabulary() : Vocabulary(StringList()) {}
  explicit Vocabulary(StringList spellings);

  size_t size() const { return spellings_.size(); }
  std::string_view spelling(Token token) const { return spellings_[token]; }
  std::optional<Token> find(std::string_view spelling) const;

 private:
  size_t slot_of(std::string_view spelling) const;

  StringList spellings_;
  std::vector<Token> slots_;
};

void check_vocabulary_size(size_t size);

}  // namespace sluice
