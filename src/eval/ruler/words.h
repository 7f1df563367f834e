#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/random.h"

namespace sluice::ruler {

// Seeded draws. Keys, words, numbers and codes never repeat.
class Draws {
 public:
  explicit Draws(uint64_t seed) : seed_(seed) {}

  size_t below(size_t end) { return random_bits(seed_, count_++) % end; }
  double unit() { return random_unit(seed_, count_++); }

  std::string key();     // "amber-falcon"
  std::string word();    // "falcon", and keys once those run out
  std::string number();  // of seven digits
  std::string uuid();
  std::string letters(char first, size_t count);

  // Stands in for prose.
  std::string sentence();

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::string_view one_of(std::span<const std::string> words) { return words[below(words.size())]; }

  template <class Make>
  std::string fresh(Make make);

  uint64_t seed_;
  uint64_t count_ = 0;
  size_t keys_ = 0;
  size_t words_ = 0;
  std::set<std::string> used_;
};

// A text cut after each sentence, with white space made single spaces. Sentences of over 80 words
// are cut further.
std::vector<std::string> sentences_of(std::string_view text);

}  // namespace sluice::ruler
