#include "text/tokenizer_config.h"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "formats/config.h"

namespace sluice {
namespace {

constexpr auto config_file = "tokenizer_config.json";
constexpr const char* usual_names[] = {"bos_token", "eos_token", "unk_token", "sep_token",
                                       "pad_token", "cls_token", "mask_token"};

// A string, or an object with `content`. The content is empty for anything else.
AddedToken token_in(const Json& entry, bool is_special) {
  if (entry.is_string())
    return {.content = entry, .control = is_special, .normalized = !is_special};
  if (!member(entry, "content").is_string()) return {};
  const Config flags(entry, config_file);
  const bool control = is_special || flags.flag("special");
  return {.content = entry["content"],
          .control = control,
          .normalized = flags.flag("normalized", !control),
          .single_word = flags.flag("single_word"),
          .lstrip = flags.flag("lstrip"),
          .rstrip = flags.flag("rstrip")};
}

// Names that are already there stay.
void add_named(std::map<std::string, AddedToken>& named, const Json& object) {
  if (!object.is_object()) return;
  for (const auto& [name, entry] : object.items()) {
    if (name.ends_with("_token") && (entry.is_string() || member(entry, "content").is_string()))
      named.emplace(name, token_in(entry, true));
  }
}

std::multimap<uint64_t, AddedToken> numbered_tokens(Repository& repository, const Json& config) {
  std::multimap<uint64_t, AddedToken> tokens;
  if (const Json& decoder = member(config, "added_tokens_decoder"); decoder.is_object()) {
    for (const auto& [number, entry] : decoder.items()) {
      uint64_t id = 0;
      std::from_chars(number.data(), number.data() + number.size(), id);
      tokens.emplace(id, token_in(entry, false));
    }
    return tokens;
  }
  const Json added = read_object(repository, "added_tokens.json");
  for (const auto& [content, id] : added.items()) {
    if (id.is_number_unsigned()) tokens.emplace(id, token_in(content, false));
  }
  return tokens;
}

}  // namespace

const Json& member(const Json& object, const char* key) {
  static const Json absent;
  return object.contains(key) ? object.at(key) : absent;
}

Json read_object(Repository& repository, const std::string& file) {
  if (!repository.has(file)) return Json::object();
  Json json = read_json(repository.path(file));
  if (!json.is_object()) fail("{} of {} must hold a JSON object.", file, repository.name());
  return json;
}

TokenizerConfig::TokenizerConfig(Repository& repository) {
  const Json config = read_object(repository, config_file);
  const Json map = read_object(repository, "special_tokens_map.json");
  Config(config, config_file).refuse_unless("split_special_tokens", "false");

  // For `transformers` the map overrides only a configuration from before added_tokens_decoder.
  const bool is_older = !config.contains("added_tokens_decoder");
  std::map<std::string, AddedToken> tokens;
  if (is_older) add_named(tokens, map);
  add_named(tokens, config);
  add_named(tokens, member(config, "extra_special_tokens"));
  std::map<std::string, AddedToken> special = tokens;
  add_named(tokens, map);
  for (const auto& [name, token] : tokens) named[name] = token.content;

  std::vector<AddedToken> others;
  for (const char* name : usual_names) {
    if (auto entry = special.extract(name)) others.push_back(std::move(entry.mapped()));
  }
  for (auto& [name, token] : special) others.push_back(std::move(token));
  for (const Json* source : {&config, is_older ? &map : nullptr}) {
    for (const char* key : {"extra_special_tokens", "additional_special_tokens"}) {
      if (!source || !member(*source, key).is_array()) continue;
      for (const Json& entry : source->at(key)) others.push_back(token_in(entry, true));
    }
  }

  for (auto& [id, token] : numbered_tokens(repository, config)) {
    const auto has_content = [&content = token.content](const auto& entry) {
      return entry.second == content;
    };
    token.control |= std::ranges::any_of(named, has_content);
    (is_older ? mentioned : described).push_back(std::move(token));
  }
  std::ranges::move(others, std::back_inserter(mentioned));
}

}  // namespace sluice
