#include "retrieval/analyzer.h"

#include <libstemmer.h>
#include <utf8proc.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/strings.h"
#include "base/utf8.h"

namespace sluice {
namespace {

// A longer run is data, such as base64.
constexpr size_t max_word_bytes = 128;
constexpr size_t max_remembered_stems = size_t{1} << 19;

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
}

bool is_in_words(char32_t code) {
  if (code < 0x80) return is_lower(static_cast<char>(code | 0x20)) || (code >= '0' && code <= '9');
  const auto category = utf8proc_category(static_cast<int32_t>(code));
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

// Thai and Lao, Burmese, Khmer, kana, Han and Hangul, whose words have particles joined on.
bool has_no_spaces(char32_t code) {
  constexpr std::pair<char32_t, char32_t> blocks[] = {
      {0x0E00, 0x0EFF}, {0x1000, 0x109F}, {0x1780, 0x17FF},  {0x3005, 0x31FF},
      {0x3400, 0x9FFF}, {0xAC00, 0xD7AF}, {0x20000, 0x323AF}};
  return code >= 0x0E00 && std::ranges::any_of(blocks, [&](auto block) {
           return code >= block.first && code <= block.second;
         });
}

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* bytes = nullptr;
  const auto length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                   static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owner(bytes, std::free);
  if (length < 0) fail("The text is not UTF-8. Convert it to UTF-8.");
  return {reinterpret_cast<const char*>(bytes), static_cast<size_t>(length)};
}

// Also without the points of Hebrew and Arabic. The marks of Indic scripts are vowels, and stay.
std::string without_case_or_accents(std::string_view word) {
  const std::string apart = mapped(word, UTF8PROC_DECOMPOSE | UTF8PROC_CASEFOLD);
  std::string bare;
  for (std::string_view rest = apart; !rest.empty();) {
    const char32_t code = take_character(rest);
    if (code >= 0x0700 || utf8proc_category(static_cast<int32_t>(code)) != UTF8PROC_CATEGORY_MN)
      append_character(bare, code);
  }
  return bare;
}

// As at the H of "readHeader" and the S of "HTTPServer", but not the L of "URLs".
bool begins_part(std::string_view word, size_t i) {
  const bool ends_acronym = is_upper(word[i - 1]) && i + 2 < word.size() && is_lower(word[i + 1]) &&
                            is_lower(word[i + 2]);
  return is_upper(word[i]) && (is_lower(word[i - 1]) || ends_acronym);
}

}  // namespace

Analyzer::Analyzer() : stemmer_(sb_stemmer_new("english", "UTF_8"), sb_stemmer_delete) {
  if (!stemmer_) throw std::bad_alloc();
}

void Analyzer::add_stem(std::string_view word, std::vector<std::string>& terms) {
  if (stems_.size() == max_remembered_stems) stems_.clear();
  const auto [known, is_new] = stems_.try_emplace(std::string(word));
  if (is_new) {
    const std::string folded = without_case_or_accents(word);
    const sb_symbol* stem =
        sb_stemmer_stem(stemmer_.get(), reinterpret_cast<const sb_symbol*>(folded.data()),
                        static_cast<int>(folded.size()));
    if (!stem) throw std::bad_alloc();
    known->second.assign(stem, stem + sb_stemmer_length(stemmer_.get()));
  }
  if (!known->second.empty()) terms.push_back(known->second);
}

void Analyzer::add_word(std::string_view word, std::vector<std::string>& terms) {
  if (word.empty() || word.size() > max_word_bytes) return;
  add_stem(word, terms);
  size_t part = 0;
  for (size_t i = 1; i < word.size(); ++i) {
    if (!begins_part(word, i)) continue;
    add_stem(word.substr(part, i - part), terms);
    part = i;
  }
  if (part > 0) add_stem(word.substr(part), terms);
}

std::vector<std::string> Analyzer::terms(std::string_view text) {
  const std::string normal =
      is_ascii(text) ? "" : mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE);
  if (!normal.empty()) text = normal;
  std::vector<std::string> terms;
  const char* word = text.data();
  const char* const end = word + text.size();
  const char* unspaced = nullptr;  // the character before, if it was one
  while (!text.empty()) {
    const char* start = text.data();
    const char32_t code = take_character(text);
    const bool counts = is_in_words(code);
    if (counts && !has_no_spaces(code)) {
      unspaced = nullptr;
      continue;
    }
    add_word({word, start}, terms);
    word = text.data();
    if (counts) terms.emplace_back(start, word);
    if (counts && unspaced) terms.emplace_back(unspaced, word);
    unspaced = counts ? start : nullptr;
  }
  add_word({word, end}, terms);
  return terms;
}

bool is_stop_word(std::string_view word) {
  constexpr std::string_view words =
      " a about after all also an and any are as at be because been but by can could did do does "
      "for from had has have he her his how i if in into is it its may more most my no not of on "
      "or our she should so some such than that the their them then there these they this those "
      "to was we were what when where which who why will with would you your ";
  const std::string bare = lower_case(trimmed(word));
  const bool is_word =
      std::ranges::any_of(bare, [](unsigned char c) { return c >= 0x80 || is_in_words(c); });
  return !is_word || words.find(" " + bare + " ") != std::string_view::npos;
}

std::string topic_of(const std::string& question) {
  std::string topic;
  std::istringstream words(question);
  for (std::string word; words >> word;) {
    if (!is_stop_word(word.substr(0, word.find_last_not_of("?!.,:;") + 1))) topic += word + " ";
  }
  return topic.empty() ? question : topic;
}

}  // namespace sluice
