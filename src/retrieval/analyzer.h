#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

struct sb_stemmer;

namespace sluice {

// Turns text into the terms that BM25 counts: words without case or accents, stemmed as English. A
// name in camelCase also gives its parts. Scripts that have no spaces give each character and each
// pair. Stored indices hold these terms, so a change here is a new format version.
class Analyzer {
 public:
  Analyzer();

  std::vector<std::string> terms(std::string_view text);

 private:
  void add_word(std::string_view word, std::vector<std::string>& terms);
  void add_stem(std::string_view word, std::vector<std::string>& terms);

  std::unique_ptr<sb_stemmer, void (*)(sb_stemmer*)> stemmer_;
  std::unordered_map<std::string, std::string> stems_;
};

// Whether it says nothing of a topic, as "the" and "," do.
bool is_stop_word(std::string_view word);

// Without its stop words, unless it has no others. In a manual "how" and "I" are rare, and would
// outweigh what is asked about.
std::string topic_of(const std::string& question);

}  // namespace sluice
