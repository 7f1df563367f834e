#include "text/word_piece.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "base/utf8.h"
#include "formats/json.h"
#include "text/vocabulary.h"

namespace sluice {
namespace {

constexpr size_t max_word_characters = 1000;

utf8proc_category_t category_of(char32_t code) {
  return utf8proc_category(static_cast<int32_t>(code));
}

bool is_space(char32_t code) {
  const auto category = category_of(code);
  return code == '\t' || code == '\n' || code == '\r' ||
         (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

bool is_dropped(char32_t code) {
  const auto category = category_of(code);
  return code == 0xFFFD || (category >= UTF8PROC_CATEGORY_CC && category <= UTF8PROC_CATEGORY_CO);
}

// In ASCII, symbols count too.
bool is_punctuation(char32_t code) {
  const auto category = category_of(code);
  return category >= UTF8PROC_CATEGORY_PC &&
         category <= (code < 128 ? UTF8PROC_CATEGORY_SO : UTF8PROC_CATEGORY_PO);
}

bool is_ideograph(char32_t code) {
  constexpr std::pair<char32_t, char32_t> blocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  return std::ranges::any_of(
      blocks, [&](auto block) { return code >= block.first && code <= block.second; });
}

}  // namespace

WordPiece::WordPiece(const std::filesystem::path& tokenizer_json) try {
  const auto file = nlohmann::json::parse(read_file(tokenizer_json, max_json_bytes));
  const auto& model = file.at("model");
  const auto& normalizer = file.at("normalizer");
  if (!model.contains("continuing_subword_prefix") || model.contains("merges") ||
      !normalizer.contains("handle_chinese_chars")) {
    fail("{} is not BERT's WordPiece tokenizer, the only one that Sluice's encoders have.",
         tokenizer_json.string());
  }
  const auto whole = [&](const nlohmann::json& value, std::string_view name) {
    if (!value.is_number_unsigned() || value.get<size_t>() >= max_vocabulary_size) {
      fail("{} is damaged: {} is not a whole number below {}. Download it again.",
           tokenizer_json.string(), name, max_vocabulary_size);
    }
    return value.get<size_t>();
  };
  for (const auto& [piece, id] : model.at("vocab").get_ref<const nlohmann::json::object_t&>()) {
    ids_[piece] = static_cast<Token>(whole(id, "a token's id"));
    highest_ = std::max(highest_, ids_[piece]);
  }
  continuation_ = model.at("continuing_subword_prefix");
  longest_word_ = std::min(whole(model.at("max_input_chars_per_word"), "the longest word"),
                           max_word_characters);
  lowers_ = normalizer.at("lowercase");
  const auto& strips = normalizer.at("strip_accents");
  strips_accents_ = strips.is_null() ? lowers_ : strips.get<bool>();
  parts_ideographs_ = normalizer.at("handle_chinese_chars");
  const auto id_of = [&](const std::string& piece) {
    if (!ids_.contains(piece)) fail("{} has no token {}.", tokenizer_json.string(), piece);
    return ids_.at(piece);
  };
  unknown_ = id_of(model.at("unk_token"));
  opening_ = id_of("[CLS]");
  separator_ = id_of("[SEP]");
} catch (const nlohmann::json::exception& error) {
  fail("{} is damaged: {:.200}. Download it again.", tokenizer_json.string(), error.what());
}

std::u32string WordPiece::normalized(char32_t code) const {
  std::array<utf8proc_int32_t, 8> parts = {static_cast<int32_t>(code)};
  const auto count = strips_accents_ ? utf8proc_decompose_char(parts[0], parts.data(), parts.size(),
                                                               UTF8PROC_DECOMPOSE, nullptr)
                                     : 1;
  std::u32string result;
  for (utf8proc_ssize_t i = 0; i < count; ++i) {
    if (strips_accents_ && utf8proc_category(parts.at(i)) == UTF8PROC_CATEGORY_MN) continue;
    result += static_cast<char32_t>(lowers_ ? utf8proc_tolower(parts[i]) : parts[i]);
  }
  return result;
}

// The longest piece each time. A word that has a part with no piece is unknown as a whole.
void WordPiece::add_word(std::string_view word, std::vector<Token>& tokens) const {
  const size_t before = tokens.size();
  const size_t characters = std::ranges::count_if(word, [](char c) { return (c & 0xC0) != 0x80; });
  while (!word.empty()) {
    const std::string prefix = tokens.size() > before ? continuation_ : "";
    size_t end = characters > longest_word_ ? 0 : word.size();
    while (end > 0 && !ids_.contains(prefix + std::string(word.substr(0, end))))
      end = character_start(word, end - 1);
    if (end == 0) {
      tokens.resize(before);
      return tokens.push_back(unknown_);
    }
    tokens.push_back(ids_.at(prefix + std::string(word.substr(0, end))));
    word.remove_prefix(end);
  }
}

std::vector<Token> WordPiece::encode(std::string_view text, size_t limit) const {
  std::vector<Token> tokens;
  std::string word;
  const auto end_word = [&] {
    add_word(word, tokens);
    word.clear();
  };
  while (!text.empty() && tokens.size() <= limit) {
    const char32_t given = take_character(text);
    if (is_space(given)) end_word();
    if (is_space(given) || is_dropped(given)) continue;
    for (const char32_t code : normalized(given)) {
      const bool stands_alone = is_punctuation(code) || (parts_ideographs_ && is_ideograph(code));
      if (stands_alone) end_word();
      append_character(word, code);
      if (stands_alone) end_word();
    }
  }
  end_word();
  return tokens;
}

}  // namespace sluice
