#include "server/chat.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "server/base64.h"
#include "server/options.h"
#include "server/unsupported.h"

namespace sluice::server {
namespace {

constexpr size_t max_tools = 512;
constexpr size_t max_files = 256;
constexpr size_t max_file_text_bytes = size_t{32} << 20;
constexpr size_t max_name_bytes = 256;

const std::map<std::string, std::optional<size_t>> effort_budgets = {
    {"none", 0},  {"minimal", 128}, {"low", 512}, {"medium", 2048},
    {"high", {}}, {"xhigh", {}},    {"max", {}}};

// Templates want an object. A client may send back anything that some model once wrote.
Json arguments_in(const std::string& text) {
  if (trimmed(text).empty()) return Json::object();
  try {
    if (Json parsed = parse_json(text, "", request_limits); parsed.is_object()) return parsed;
  } catch (const Error&) {
    return {{"arguments", text}};
  }
  return {{"arguments", text}};
}

// Some agents begin with a line that changes at every request, so that no prefix would be reused.
std::string without_stamp(const std::string& system_text) {
  if (!system_text.starts_with("x-anthropic-billing-header:")) return system_text;
  const size_t end = system_text.find('\n');
  return end == std::string::npos ? "" : system_text.substr(end + 1);
}

std::string name_in(const Fields& named, const std::string& key) {
  std::string name = named.text(key).value_or("file");
  if (name.size() > max_name_bytes)
    named.refuse(key, fmt::format("may have at most {} bytes", max_name_bytes));
  return name;
}

Json message_of(Turn turn) {
  Json message = {{"role", turn.role}};
  message["content"] =
      turn.role == "system" ? without_stamp(turn.content) : std::move(turn.content);
  if (turn.name) message["name"] = *turn.name;
  if (turn.call_id) message["tool_call_id"] = *turn.call_id;
  if (turn.reasoning) message["reasoning_content"] = *turn.reasoning;
  for (const Turn::Call& call : turn.calls) {
    message["tool_calls"].push_back(
        {{"id", call.id},
         {"type", "function"},
         {"function", {{"name", call.name}, {"arguments", arguments_in(call.arguments)}}}});
  }
  return message;
}

}  // namespace

void append_part(std::string& text, const std::string& part) {
  if (!text.empty()) text += '\n';
  text += part;
}

void refuse_part(const Fields& part) {
  part.refuse("type",
              fmt::format("is {:.40}, but this server reads only text, and files from the user",
                          part.required_text("type")));
}

std::string omission_of(const Fields& part) {
  return fmt::format("[{:.40} left out: you can read only text here]", part.required_text("type"));
}

Chat::Chat(const Fields& body, const RequestContext& context)
    : options(read_options(body, context.defaults)),
      shape{.reserve = context.reserve_for_grammar},
      body_(body),
      on_progress_(context.on_progress),
      has_own_budget_(read_thinking_budget(body).has_value()),
      tools_(std::make_shared<Json>()) {
  refuse_unsupported_in_chat(body);
}

Turn& Chat::assistant_turn() {
  if (turns.empty() || turns.back().role != "assistant") turns.push_back({"assistant"});
  return turns.back();
}

Document plain_document(const std::string& bytes, const Fields& named,
                        const std::string& name_key) {
  const std::string name = name_in(named, name_key);
  return {name, plain_text(bytes, name)};
}

Document Chat::read_encoded(const Fields& file, const std::string& data_key, const Fields& named,
                            const std::string& name_key, bool is_plain) const {
  if (!file.find(data_key))
    file.refuse(data_key, "is missing. This server keeps no files, so send the file itself");
  const std::string data = file.required_text(data_key);
  const std::optional<std::string> bytes = from_base64(
      std::string_view(data).substr(data.starts_with("data:") ? data.find(',') + 1 : 0));
  if (!bytes) file.refuse(data_key, "must be base64, or a data: URL of it");
  if (is_plain) return plain_document(*bytes, named, name_key);
  return parse_document(name_in(named, name_key), *bytes, on_progress_);
}

void Chat::attach(Document document) {
  count_file(document);
  document.is_titled = true;
  files_.emplace_back(turns.size() - 1, std::move(document));
}

std::string Chat::text_of_result(const std::function<Document()>& read) {
  Document document;
  try {
    document = read();
  } catch (const Refusal& refusal) {
    if (refusal.status != 400) throw;
    return fmt::format("[file left out: {}]", refusal.what());
  } catch (const Error& error) {
    return fmt::format("[file left out: {}]", error.what());
  }
  count_file(document);
  std::ranges::replace(document.text, '\f', '\n');
  return fmt::format("File: {}\n{}", document.name, document.text);
}

void Chat::count_file(const Document& document) {
  file_bytes_ += document.text.size();
  if (++file_count_ > max_files || file_bytes_ > max_file_text_bytes) {
    body_.refuse(body_.find("messages") ? "messages" : "input",
                 fmt::format("may have at most {} files, with {} of text", max_files,
                             human_bytes(max_file_text_bytes)));
  }
}

void Chat::add_tool(const Fields& function, const std::string& schema_key, const Json* as_given) {
  if (shape.tools.size() == max_tools)
    body_.refuse("tools", fmt::format("may have at most {} entries", max_tools));
  const std::string name = function.required_text("name");
  if (name.empty() || name.size() > max_name_bytes ||
      name.find_first_of("<>\n") != std::string::npos)
    function.refuse(
        "name", fmt::format("must have 1 to {} bytes, without <, > or a new line", max_name_bytes));
  const Json* given = function.find(schema_key);
  const Json schema = given ? *given : Json{{"type", "object"}, {"properties", Json::object()}};
  const bool strict = function.flag("strict").value_or(false);
  shape.tools.push_back({name, std::make_shared<Json>(schema), strict});

  if (as_given) return tools_->push_back(*as_given);
  Json shown = {{"name", name}};
  if (const auto description = function.text("description")) shown["description"] = *description;
  shown["parameters"] = schema;
  if (strict) shown["strict"] = true;
  tools_->push_back({{"type", "function"}, {"function", std::move(shown)}});
}

void Chat::require_call(const std::optional<std::string>& name) {
  if (name) {
    std::erase_if(shape.tools, [&](const Tool& tool) { return tool.name != *name; });
    shape.parallel_calls = false;
  }
  if (shape.tools.empty())
    body_.refuse("tool_choice", "asks for a tool that is not in `tools`, or is no function");
  shape.must_call = true;
}

void Chat::read_effort(const Fields& place, const std::string& key) {
  if (!place.find(key)) return;
  effort_ = place.text(key);
  if (!effort_budgets.contains(*effort_))
    place.refuse(key, "must be none, minimal, low, medium, high, xhigh or max");
  if (!has_own_budget_) options.thinking_budget = effort_budgets.at(*effort_);
  options.think = options.thinking_budget != 0;
}

std::shared_ptr<Dialogue> Chat::dialogue(Prompter& prompter) {
  const std::optional<Fields> extra = body_.object("chat_template_kwargs");
  if (const auto enabled = extra ? extra->flag("enable_thinking") : std::nullopt) {
    options.think = enabled;
    if (options.thinking_budget == 0) options.thinking_budget.reset();
  }
  shape.markup = &prompter.tokenizer().markup();
  // gpt-oss keeps to an effort by itself.
  if (shape.markup->kind == Markup::Kind::harmony && (effort_ == "low" || effort_ == "medium") &&
      options.thinking_budget == effort_budgets.at(*effort_))
    options.thinking_budget.reset();
  Json variables = extra ? extra->json() : Json::object();
  if (effort_) variables.emplace("reasoning_effort", *effort_);
  variables.erase("tools");
  if (!shape.tools.empty()) variables["tools"] = *tools_;
  Json& messages = variables["messages"] = Json::array();
  for (Turn& turn : turns) messages.push_back(message_of(std::move(turn)));

  auto made = std::make_shared<Dialogue>(prompter, std::move(variables), shape, options);
  for (auto& [turn, document] : files_) made->attach(std::move(document), turn);
  return made;
}

void Chat::ask(Generator& generator, Order& order, std::function<void(Request&)> adjust) {
  const MemoryChoice memory = read_memory(body_, generator.methods().usual());
  shape.schema = read_other_schema(body_, shape.schema);
  auto sample = read_sampling(body_, generator.prompter().vocabulary());
  const std::shared_ptr<Dialogue> asked = dialogue(generator.prompter());
  asked->adjust = [sample = std::move(sample), adjust = std::move(adjust)](Request& request) {
    sample(request);
    request.wants_logprobs = false;
    if (adjust) adjust(request);
  };
  order.add(generator.methods().approach(*asked, memory));
  order.shape = asked->shape;
  if (order.method) order.dialogue = asked;
}

size_t Chat::count_tokens(Generator& generator) {
  return dialogue(generator.prompter())->count_tokens();
}

}  // namespace sluice::server
