#include "text/chat_template.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "text/jinja/evaluator.h"
#include "text/jinja/limits.h"
#include "text/jinja/parser.h"
#include "text/tokenizer_config.h"

namespace sluice {
namespace {

using jinja::Text;
using jinja::Value;

// Converts a request, and measures it for the budget.
class RequestReader {
 public:
  // With `marked`, only the contents of those messages are data.
  explicit RequestReader(const std::vector<bool>* marked) : marked_(marked), marks_(!marked) {}

  jinja::Entries variables(const Json& request) {
    if (!request.is_object()) fail("The variables of a chat template must be a JSON object.");
    jinja::Entries entries;
    for (const auto& [name, json] : request.items()) {
      entries.emplace_back(text(name), name == "messages" ? messages(json) : value(json));
    }
    return entries;
  }

  jinja::Budget budget() const { return {values_, bytes_}; }

 private:
  Text text(std::string_view bytes) {
    if (bytes.size() > jinja::max_string_bytes) {
      fail("The request has a string longer than {}.", human_bytes(jinja::max_string_bytes));
    }
    bytes_ += bytes.size();
    return marks_ ? Text::data(bytes) : Text::literal(bytes);
  }

  Value value(const Json& json, int depth = 0) {
    if (depth > max_json_depth) fail("The request nests deeper than {} levels.", max_json_depth);
    ++values_;
    if (json.is_string()) return text(json.get_ref<const std::string&>());
    if (json.is_boolean()) return json.get<bool>();
    if (json.is_number_unsigned()) return json.get<uint64_t>();
    if (json.is_number_integer()) return json.get<int64_t>();
    if (json.is_number_float()) return json.get<double>();
    if (json.is_array()) {
      jinja::Sequence list;
      for (const Json& item : json) list.items.push_back(value(item, depth + 1));
      return list;
    }
    if (!json.is_object()) return jinja::None{};
    jinja::Dict dict;
    for (const auto& [key, item] : json.items())
      dict.entries.emplace_back(text(key), value(item, depth + 1));
    return dict;
  }

  Value messages(const Json& json) {
    if (!json.is_array()) fail("`messages` must be a list.");
    jinja::Sequence list;
    for (const Json& item : json) list.items.push_back(message(item, list.items.size()));
    return list;
  }

  Value message(const Json& json, size_t index) {
    if (!json.is_object()) fail("Each message must be an object.");
    ++values_;
    jinja::Dict dict;
    for (const auto& [key, item] : json.items()) {
      // `transformers` drops these, since templates expect a missing field and not a null one.
      if (item.is_null()) continue;
      marks_ = !marked_ || (key == "content" && marked_->at(index));
      Value field = value(item);
      marks_ = !marked_;
      // Some templates build a control token from the role.
      if (key == "role" && field.is<Text>() &&
          field.text().view().find_first_not_of("abcdefghijklmnopqrstuvwxyz_") ==
              std::string::npos) {
        field = Text::literal(field.text().view());
      }
      dict.entries.emplace_back(text(key), std::move(field));
    }
    alias_reasoning(dict.entries);
    return dict;
  }

  // `transformers` offers the reasoning under both of the names that templates read.
  static void alias_reasoning(jinja::Entries& message) {
    for (const std::string_view name : {"reasoning_content", "thinking", "reasoning"}) {
      const Value* reasoning = jinja::lookup(message, name);
      if (!reasoning) continue;
      jinja::Entries aliased{{Text::data("thinking"), *reasoning}};
      for (const auto& entry : message) {
        if (entry.first.text().view() == "thinking") {
          aliased[0] = entry;
        } else {
          aliased.push_back(entry);
        }
      }
      jinja::store(aliased, Text::data("reasoning_content"), *reasoning);
      message = std::move(aliased);
      return;
    }
  }

  const std::vector<bool>* marked_;
  bool marks_;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

struct Sources {
  std::optional<std::string> plain;
  std::optional<std::string> tool_use;
};

Sources sources_in(const Json& config, const Repository& repository) {
  const Json& field = member(config, "chat_template");
  if (field.is_null()) return {};
  if (field.is_string()) return {field.get<std::string>()};
  Sources sources;
  for (const Json& entry : field) {
    const Json& source = member(entry, "template");
    if (!source.is_string()) continue;
    if (member(entry, "name") == "default") sources.plain = source.get<std::string>();
    if (member(entry, "name") == "tool_use") sources.tool_use = source.get<std::string>();
  }
  if (!sources.plain) {
    fail("The chat_template of {} must be a string, or a list with a template named \"default\".",
         repository.name());
  }
  return sources;
}

std::optional<std::string> read_source(Repository& repository, const std::string& file) {
  if (!repository.has(file)) return std::nullopt;
  std::string source = read_file(repository.path(file), jinja::max_source_bytes);
  refuse_placeholder(source, file);
  return source;
}

}  // namespace

ChatTemplate::ChatTemplate(std::string_view source, SpecialTokens special_tokens,
                           std::optional<std::string_view> tool_source)
    : program_(std::make_shared<jinja::Program>(jinja::parse(source))),
      tool_program_(tool_source ? std::make_shared<jinja::Program>(jinja::parse(*tool_source))
                                : program_),
      special_tokens_(std::move(special_tokens)) {}

std::optional<ChatTemplate> ChatTemplate::from_repository(Repository& repository) {
  const Json config = read_object(repository, "tokenizer_config.json");
  Sources sources{read_source(repository, "chat_template.jinja")};
  if (sources.plain) {
    sources.tool_use = read_source(repository, "additional_chat_templates/tool_use.jinja");
  } else {
    sources = sources_in(config, repository);
  }
  if (!sources.plain)
    sources = sources_in(read_object(repository, "chat_template.json"), repository);
  if (!sources.plain) return std::nullopt;
  return ChatTemplate(*sources.plain, TokenizerConfig(repository).named, sources.tool_use);
}

std::optional<ChatTemplate> ChatTemplate::from_gguf(const GgufHeader& header) {
  const std::optional<std::string_view> source = header.string("tokenizer.chat_template");
  if (!source) return std::nullopt;
  // The format itself spells "seperator" so.
  constexpr std::pair<const char*, const char*> names[] = {
      {"bos_token", "bos"},       {"eos_token", "eos"},     {"unk_token", "unknown"},
      {"sep_token", "seperator"}, {"pad_token", "padding"}, {"mask_token", "mask"}};
  const std::vector<std::string_view> vocabulary = header.strings("tokenizer.ggml.tokens");
  SpecialTokens tokens;
  for (const auto& [variable, name] : names) {
    const std::string key = fmt::format("tokenizer.ggml.{}_token_id", name);
    const std::optional<int64_t> id = header.integer(key);
    // Converters write -1, signed or not, for a token that the model lacks.
    if (!id || *id == -1 || *id == UINT32_MAX) continue;
    if (*id < 0 || *id >= std::ssize(vocabulary)) {
      fail("{}: {} is {}, which is not in the vocabulary.", header.file(), key, *id);
    }
    tokens[variable] = vocabulary[*id];
  }
  return ChatTemplate(*source, std::move(tokens),
                      header.string("tokenizer.chat_template.tool_use"));
}

std::vector<ByteRange> ChatTemplate::locate(const Json& request,
                                            const std::vector<bool>& messages) const {
  return render(request, &messages).data;
}

MarkedText ChatTemplate::render(const Json& request, const std::vector<bool>* marked) const {
  RequestReader reader(marked);
  jinja::Entries variables = reader.variables(request);
  // A look-up finds the first entry of a name, so the request's own variables win over these.
  variables.emplace_back(Text::literal("add_generation_prompt"), true);
  variables.emplace_back(Text::literal("tools"), jinja::None{});
  variables.emplace_back(Text::literal("documents"), jinja::None{});
  for (const auto& [name, token] : special_tokens_) {
    variables.emplace_back(Text::literal(name), Text::literal(token));
  }
  const jinja::Budget budget = reader.budget();
  return jinja::render(member(request, "tools").is_null() ? *program_ : *tool_program_, variables);
}

bool ChatTemplate::mentions(std::string_view variable) const {
  return program_->variables_read.contains(variable) ||
         tool_program_->variables_read.contains(variable);
}

}  // namespace sluice
