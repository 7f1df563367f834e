#include "formats/hub/gguf_choice.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "formats/hub/names.h"

namespace sluice::hub {
namespace {

struct Part {
  std::string_view stem;
  uint64_t number = 1;
  uint64_t count = 1;
};

// A file that is not split is part 1 of 1.
Part part_of(std::string_view file) {
  constexpr size_t suffix_length = std::string_view("-00001-of-00002.gguf").size();
  if (file.size() >= suffix_length && file.ends_with(".gguf")) {
    const std::string_view suffix = file.substr(file.size() - suffix_length);
    const auto number = parse_count(suffix.substr(1, 5));
    const auto count = parse_count(suffix.substr(10, 5));
    if (suffix[0] == '-' && suffix.substr(6, 4) == "-of-" && number && count) {
      return {file.substr(0, file.size() - suffix_length), *number, *count};
    }
  }
  return {file};
}

std::string_view base_name(std::string_view file) { return file.substr(file.rfind('/') + 1); }

bool is_model(std::string_view file) {
  // macOS leaves a "._" twin of each file on a foreign disk.
  return file.ends_with(".gguf") && part_of(file).number == 1 &&
         !base_name(file).starts_with('.') &&
         ascii_lower(base_name(file)).find("mmproj") == std::string::npos;
}

// An underscore does not end a word, since Q4_K is not Q4_K_M.
bool has_word(std::string_view name, std::string_view word) {
  const auto is_among = [](char c, std::string_view set) { return set.find(c) != set.npos; };
  for (size_t at = name.find(word); at != name.npos; at = name.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || is_among(name[at - 1], "-./_")) &&
        (end == name.size() || is_among(name[end], "-./"))) {
      return true;
    }
  }
  return false;
}

// The last word of a model's name if that selects it alone, or else the whole name.
std::string tag_for(std::span<const std::string> models, const std::string& model) {
  std::string_view stem = part_of(model).stem;
  if (stem.ends_with(".gguf")) stem = stem.substr(0, stem.rfind('.'));
  const std::string_view word = stem.substr(stem.find_last_of("-./") + 1);
  return gguf_models(models, word).size() == 1 ? std::string(word) : model;
}

}  // namespace

std::vector<std::string> gguf_models(std::span<const std::string> files, std::string_view tag) {
  const std::string wanted = ascii_lower(tag);
  std::vector<std::string> models;
  for (const std::string& file : files) {
    if (!is_model(file)) continue;
    const std::string name = ascii_lower(file);
    if (name == wanted) return {file};
    if (wanted.empty() || has_word(name, wanted)) models.push_back(file);
  }
  std::ranges::sort(models);
  return models;
}

bool has_all_parts(std::span<const std::string> files, const std::string& model) {
  const Part first = part_of(model);
  const uint64_t found = std::ranges::count_if(files, [&](const std::string& file) {
    const Part part = part_of(file);
    return part.stem == first.stem && part.count == first.count;
  });
  return found == first.count;
}

std::string choose_gguf(std::span<const std::string> files, std::string_view id,
                        std::string_view tag) {
  const std::vector<std::string> matches = gguf_models(files, tag);
  if (matches.size() == 1) return matches.front();
  const std::vector<std::string> models = gguf_models(files);
  if (models.empty()) fail("{} has no GGUF model. Name it without \":{}\".", id, tag);

  std::vector<std::string> choices;
  for (const std::string& model : matches.empty() ? models : matches) {
    choices.push_back(tag_for(models, model));
  }
  fail("{0} has {1}{2}{3}. Write {0}:TAG, where TAG is one of: {4}.", id,
       matches.empty() ? "no model" : "several models", tag.empty() ? "" : " tagged ", tag,
       fmt::join(choices, ", "));
}

}  // namespace sluice::hub
