#pragma once

#include <filesystem>
#include <string_view>

#include "formats/gguf.h"
#include "support/files.h"
#include "text/tokenizer.h"

namespace sluice {

// A file that tests/golden/make_tokenizers.py wrote.
inline std::filesystem::path golden(std::string_view folder, std::string_view file) {
  return test_data("tokenizers") / folder / file;
}

inline Tokenizer small_tokenizer(std::string_view folder) {
  return Tokenizer::from_json(golden(folder, "tokenizer.json"));
}

inline Tokenizer load_gguf(const std::filesystem::path& path) {
  return Tokenizer::from_gguf(GgufHeader(*open_local(path), path.filename()));
}

inline Tokenizer from_text(std::string_view json) {
  const TemporaryFolder folder;
  return Tokenizer::from_json(folder.write("tokenizer.json", json));
}

}  // namespace sluice
