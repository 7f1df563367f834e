#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>

#include "text/vocabulary.h"

namespace sluice {

// Values outside the vocabulary and the merges. An added token takes eight.
constexpr size_t max_tokenizer_settings = size_t{1} << 19;

// The two long lists of a tokenizer.json.
struct TokenizerLists {
  Vocabulary vocabulary;
  StringList merges;  // as Bpe::from_merges takes them
};

// Streams the file, since Gemma's 33 MB would take ten times that as a JSON tree. All else that
// it holds goes into `settings`, where the two lists are left empty.
TokenizerLists read_tokenizer_file(const std::filesystem::path& path, nlohmann::json& settings);

// Appends the halves of a merge that is written "a b".
void append_merge(std::string_view merge, StringList& merges);

}  // namespace sluice
