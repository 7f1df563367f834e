#pragma once

#include <map>

#include "formats/json.h"
#include "formats/repository.h"
#include "text/added_tokens.h"

namespace sluice {

// What the files beside tokenizer.json say: tokenizer_config.json, special_tokens_map.json and
// added_tokens.json.
struct TokenizerConfig {
  TokenizerConfig() = default;
  explicit TokenizerConfig(Repository& repository);

  std::map<std::string, std::string> named;  // from a name such as eos_token to its text
  // These two have no ids, and are in the order in which `transformers` gives them theirs.
  std::vector<AddedToken> described;  // which replace those of tokenizer.json
  std::vector<AddedToken> mentioned;  // which do not
};

// An empty object if there is no such file.
Json read_object(Repository& repository, const std::string& file);
// Null if there is no such key.
const Json& member(const Json& object, const char* key);

}  // namespace sluice
