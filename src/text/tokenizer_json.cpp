#include <map>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "text/spelling.h"
#include "text/tokenizer_config.h"
#include "text/tokenizer_file.h"
#include "text/tokenizer_parts.h"

namespace sluice {
namespace {

using nlohmann::json;
using Behavior = PreTokenizer::Behavior;
using Prefix = PreTokenizer::Prefix;

constexpr size_t max_steps = 32;           // in one Sequence
constexpr size_t max_framing_tokens = 64;  // that the post-processor adds

// A key that is null counts as absent.
template <class T>
T optional_value(const json& object, const char* key, T otherwise) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? std::move(otherwise) : found->get<T>();
}

std::string text_of(const json& object, const char* key) { return object.at(key); }

const json::array_t& list_of(const json& object, const char* key) {
  return object.at(key).get_ref<const json::array_t&>();
}

[[noreturn]] void unsupported(std::string_view kind, const json& value) {
  fail("the {} {:.200} is not supported.", kind,
       value.is_string() ? value.get<std::string>() : value.dump());
}

void flatten(const json& step, const char* list_key, std::vector<const json*>& steps) {
  if (step.at("type") == "Sequence") {
    for (const json& inner : list_of(step, list_key)) flatten(inner, list_key, steps);
  } else {
    steps.push_back(&step);
    if (steps.size() > max_steps) fail("it has more than the limit of {} {}.", max_steps, list_key);
  }
}

// The steps of a stage, which is absent, one step or a Sequence of them under `list_key`.
std::vector<const json*> steps_of(const json& settings, const char* stage, const char* list_key) {
  std::vector<const json*> steps;
  const auto found = settings.find(stage);
  if (found != settings.end() && !found->is_null()) flatten(*found, list_key, steps);
  return steps;
}

Pattern read_pattern(const json& step) {
  const json& pattern = step.at("pattern");
  return pattern.contains("String") ? Pattern::literal(text_of(pattern, "String"))
                                    : Pattern::regex(text_of(pattern, "Regex"));
}

Normalizer read_normalizer(const json& settings) {
  Normalizer normalizer;
  for (const json* step : steps_of(settings, "normalizer", "normalizers")) {
    const std::string type = text_of(*step, "type");
    if (type == "NFC") {
      normalizer.steps.emplace_back(Normalizer::Nfc{});
    } else if (type == "Prepend") {
      normalizer.steps.emplace_back(Normalizer::Prepend{text_of(*step, "prepend")});
    } else if (type == "Replace") {
      std::string content = text_of(*step, "content");
      normalizer.steps.emplace_back(Normalizer::Replace{read_pattern(*step), std::move(content)});
    } else {
      unsupported("normalizer", type);
    }
  }
  return normalizer;
}

Behavior read_behavior(const json& split) {
  const std::string name = text_of(split, "behavior");
  if (name == "Removed") return Behavior::removed;
  if (name == "Isolated") return Behavior::isolated;
  if (name == "MergedWithPrevious") return Behavior::merged_with_previous;
  if (name == "MergedWithNext") return Behavior::merged_with_next;
  if (name == "Contiguous") return Behavior::contiguous;
  unsupported("Split behavior", name);
}

PreTokenizer::MarkSpaces read_metaspace(const json& step) {
  const std::string mark = text_of(step, "replacement");
  if (mark.empty() || mark.size() != character_bytes(mark[0])) unsupported("replacement", mark);
  const auto scheme = optional_value<std::string>(step, "prepend_scheme", "always");
  if (scheme == "never" || !optional_value(step, "add_prefix_space", true)) {
    return {mark, Prefix::never};
  }
  if (scheme != "first" && scheme != "always") unsupported("prepend_scheme", scheme);
  return {mark, scheme == "first" ? Prefix::first : Prefix::always};
}

PreTokenizer read_pre_tokenizer(const json& settings) {
  PreTokenizer result;
  const auto split = [&](Pattern pattern, Behavior behavior, bool invert = false) {
    result.steps.emplace_back(PreTokenizer::Split{std::move(pattern), behavior, invert});
  };
  for (const json* step : steps_of(settings, "pre_tokenizer", "pretokenizers")) {
    const std::string type = text_of(*step, "type");
    if (result.byte_level) unsupported("pre-tokenizer", type + " after ByteLevel");
    if (type == "Split") {
      split(read_pattern(*step), read_behavior(*step), optional_value(*step, "invert", false));
    } else if (type == "Digits") {
      const bool individual = optional_value(*step, "individual_digits", false);
      split(Pattern::regex(one_digit), individual ? Behavior::isolated : Behavior::contiguous);
    } else if (type == "Metaspace") {
      const PreTokenizer::MarkSpaces marking = read_metaspace(*step);
      result.steps.emplace_back(marking);
      if (optional_value(*step, "split", true)) {
        split(Pattern::literal(marking.mark), Behavior::merged_with_next);
      }
    } else if (type == "ByteLevel") {
      if (optional_value(*step, "add_prefix_space", true)) {
        result.steps.emplace_back(PreTokenizer::MarkSpaces{" ", Prefix::always});
      }
      if (optional_value(*step, "use_regex", true)) {
        split(Pattern::regex(gpt2_words), Behavior::isolated);
      }
      result.byte_level = true;
    } else {
      unsupported("pre-tokenizer", type);
    }
  }
  return result;
}

Bpe read_model(const json& model, TokenizerLists lists) {
  const auto type = optional_value<std::string>(model, "type", "BPE");
  if (type != "BPE") unsupported("model", type);
  if (optional_value(model, "dropout", 0.0) != 0) unsupported("BPE option", "dropout");
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!optional_value<std::string>(model, affix, "").empty()) unsupported("BPE option", affix);
  }
  if (!model.at("merges").is_array()) fail("its merges are not a list. Download the file again.");
  const BpeOptions options{
      .byte_fallback = optional_value(model, "byte_fallback", false),
      .ignore_merges = optional_value(model, "ignore_merges", false),
      .unknown = lists.vocabulary.find(optional_value<std::string>(model, "unk_token", "")),
      .fuse_unknown = optional_value(model, "fuse_unk", false)};
  return Bpe::from_merges(std::move(lists.vocabulary), lists.merges, options);
}

// Like `tokenizers`, this ignores the ids in the file: a token keeps its id in the vocabulary, or
// else takes the next one.
std::vector<AddedToken> read_added_tokens(const json& settings, const Vocabulary& vocabulary) {
  std::vector<AddedToken> tokens;
  if (!settings.contains("added_tokens")) return tokens;
  std::map<std::string, Token> new_ids;
  for (const json& entry : list_of(settings, "added_tokens")) {
    const std::string content = text_of(entry, "content");
    if (content.empty()) continue;
    std::optional<Token> id = vocabulary.find(content);
    if (!id) id = new_ids.emplace(content, vocabulary.size() + new_ids.size()).first->second;
    const bool control = optional_value(entry, "special", false);
    tokens.push_back({.content = content,
                      .id = *id,
                      .control = control,
                      .normalized = optional_value(entry, "normalized", !control),
                      .single_word = optional_value(entry, "single_word", false),
                      .lstrip = optional_value(entry, "lstrip", false),
                      .rstrip = optional_value(entry, "rstrip", false)});
  }
  return tokens;
}

// `transformers` adds these to what tokenizer.json has, in the same way.
void add_tokens(const TokenizerConfig& config, TokenizerParts& parts) {
  const Vocabulary& vocabulary = parts.model.vocabulary();
  std::map<std::string, size_t> places;
  auto next = static_cast<Token>(vocabulary.size());
  for (const AddedToken& token : parts.added) {
    places[token.content] = &token - parts.added.data();
    next = std::max(next, token.id + 1);
  }
  for (const auto* tokens : {&config.described, &config.mentioned}) {
    for (AddedToken token : *tokens) {
      if (token.content.empty()) continue;
      const auto [place, is_new] = places.emplace(token.content, parts.added.size());
      if (is_new) {
        const std::optional<Token> id = vocabulary.find(token.content);
        token.id = id ? *id : next++;
        // Some configs pad with a token of ordinary text, which a message must still be able to
        // hold.
        if (id && token.content.find_first_of("<[") != 0) token.control = false;
        parts.added.push_back(std::move(token));
      } else if (tokens == &config.described) {
        AddedToken& known = parts.added[place->second];
        token.id = known.id;
        token.control |= known.control;
        known = std::move(token);
      }
    }
  }
}

void read_template(const json& step, TokenizerParts& parts) {
  int sequences = 0;
  for (const json& item : list_of(step, "single")) {
    if (item.contains("Sequence")) {
      ++sequences;
      continue;
    }
    std::vector<Token>& side = sequences == 0 ? parts.opening : parts.closing;
    const json& special = step.at("special_tokens").at(text_of(item.at("SpecialToken"), "id"));
    for (const json& id : list_of(special, "ids")) {
      if (!id.is_number_unsigned() || id >= max_vocabulary_size) unsupported("token id", id);
      side.push_back(id.get<Token>());
    }
    if (side.size() > max_framing_tokens) {
      fail("its post-processor adds more than the limit of {} tokens.", max_framing_tokens);
    }
  }
  if (sequences != 1) unsupported("post-processor template", step.at("single"));
}

void read_post_processor(const json& settings, TokenizerParts& parts) {
  bool has_template = false;
  for (const json* step : steps_of(settings, "post_processor", "processors")) {
    const std::string type = text_of(*step, "type");
    if (type == "ByteLevel") continue;  // it changes only offsets
    if (type != "TemplateProcessing" || has_template) unsupported("post-processor", type);
    read_template(*step, parts);
    has_template = true;
  }
}

Decoding read_decoder(const json& settings) {
  const std::vector<const json*> steps = steps_of(settings, "decoder", "decoders");
  if (steps.empty()) fail("a tokenizer without a decoder is not supported.");
  Decoding decoding;
  bool fused = false;  // before Fuse, Strip would act on every token
  for (const json* pointer : steps) {
    const json& step = *pointer;
    const std::string type = text_of(step, "type");
    if (type == "ByteLevel") {
      decoding.byte_level = fused = true;
    } else if (type == "ByteFallback") {
      decoding.byte_tokens = true;
    } else if (type == "Fuse") {
      fused = true;
    } else if (type == "Metaspace") {
      const auto [mark, prefix] = read_metaspace(step);
      decoding.space_mark = mark;
      decoding.strips_leading_space = prefix != Prefix::never;
    } else if (type == "Replace" && step.at("content") == " " &&
               step.at("pattern").contains("String")) {
      decoding.space_mark = text_of(step.at("pattern"), "String");
    } else if (type == "Strip" && fused && step.at("content") == " " && step.at("start") <= 1 &&
               step.at("stop") == 0) {
      decoding.strips_leading_space = step.at("start") == 1;
    } else {
      unsupported("decoder", step);
    }
  }
  return decoding;
}

}  // namespace

// "truncation" and "padding" are left over from training. `transformers` ignores them too.
TokenizerParts parts_from_json(const std::filesystem::path& path, const TokenizerConfig& config) {
  json settings;
  TokenizerLists lists = read_tokenizer_file(path, settings);
  try {
    TokenizerParts parts{.model = read_model(settings.at("model"), std::move(lists))};
    parts.added = read_added_tokens(settings, parts.model.vocabulary());
    add_tokens(config, parts);
    parts.normalizer = read_normalizer(settings);
    parts.pre_tokenizer = read_pre_tokenizer(settings);
    read_post_processor(settings, parts);
    parts.decoding = read_decoder(settings);
    return parts;
  } catch (const json::exception& error) {
    const std::string_view reason = error.what();
    fail("it is damaged ({:.200}). Download it again.", reason.substr(reason.find("] ") + 2));
  }
}

}  // namespace sluice
