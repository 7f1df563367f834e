#include "text/chat/reply_grammar.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "text/grammar/schema.h"
#include "text/grammar/schema_rules.h"
#include "text/grammar/strings.h"

namespace sluice {
namespace {

Rule function_tag(JsonRules& json, Rule key, Rule value_and_end) {
  Grammar& g = json.grammar;
  return g.sequence({g.literal("<parameter="), key, g.literal(">\n"), value_and_end});
}

Rule any_tag_value(Grammar& g) { return g.text_until("</parameter>", g.literal("\n")); }

Rule tag_value(JsonRules& json, const Json& parameters, const Json& parameter) {
  Grammar& g = json.grammar;
  return g.sequence(
      {schema_rule(json, parameters, parameter, "</parameter>"), g.literal("\n</parameter>\n")});
}

Rule checked_arguments(JsonRules& json, const Json& parameters, ToolFormat format) {
  const Json object = schema::both(parameters, {{"type", "object"}});
  // This also finds what is malformed, for the reading below.
  const Rule as_json = schema_rule(json, parameters, object);
  if (format != ToolFormat::function_tags) return as_json;
  if (!object.is_object() || object["type"].empty() ||
      schema::constrains(object, {"type", "properties", "required", "additionalProperties"}))
    throw Unenforceable("this model's calls need a plain list of properties at the top");
  const auto required = object.value("required", std::set<std::string>());
  Json properties = object.value("properties", Json::object());
  for (const std::string& name : required)
    properties.emplace(name, object.value("additionalProperties", Json(true)));
  Grammar::Members members{{}, Grammar::nothing, Grammar::empty};
  std::vector<std::string> names = {""};
  for (const auto& [name, parameter] : properties.items()) {
    names.push_back(name);
    members.named.push_back(
        {function_tag(json, json.grammar.literal(name), tag_value(json, parameters, parameter)),
         required.contains(name)});
  }
  if (schema::admits_other_properties(object)) {
    const Rule key = string_except(json.grammar, names, complement({{U'>', U'>'}, {U'\n', U'\n'}}),
                                   Spelling::bare);
    members.other = function_tag(
        json, key, tag_value(json, parameters, object.value("additionalProperties", Json(true))));
  }
  return json.grammar.members(std::move(members));
}

class Builder {
 public:
  Builder(const ReplyShape& shape, Grammar& grammar)
      : shape_(shape),
        markup_(*shape.markup),
        g_(grammar),
        json_(grammar),
        call_json_(grammar, markup_.kind == Markup::Kind::gemma4 ? JsonRules::Syntax::gemma4
                                                                 : JsonRules::Syntax::json),
        gap_(g_.repeat(g_.any_of(" \n"), 0, 2)) {
    call_json_.keeps_required_order = false;
  }

  Rule whole() {
    if (markup_.kind == Markup::Kind::harmony) return harmony_turn();
    const Rule reply = g_.sequence({gap_, after_thinking()});
    if (shape_.thinking == ReplyShape::Thinking::off) return reply;
    const Rule thought = g_.text_until(markup_.think_close, reply);
    if (shape_.thinking == ReplyShape::Thinking::opened) return thought;
    return g_.choice({reply, g_.sequence({gap_, g_.literal(markup_.think_open), thought})});
  }

 private:
  // Compiles a schema on its own first, to learn whether anything satisfies it and how large it is.
  template <class Compile>
  Rule tried(JsonRules& json, const Compile& compile) {
    Grammar trial;
    if (shape_.reserve)
      trial.on_growth = [&](uint64_t bytes) {
        shape_.reserve(g_.size() * Grammar::bytes_a_rule + 2 * bytes);
      };
    JsonRules rules(trial, json.syntax);
    if (!trial.prune(compile(rules))) throw Unenforceable("no value satisfies it");
    if (g_.size() + trial.size() > max_grammar_rules / 2) throw Unenforceable("it is too large");
    return compile(json);
  }

  Rule answer() {
    try {
      return tried(json_, [&](JsonRules& json) {
        return schema_rule(json, *shape_.schema, *shape_.schema);
      });
    } catch (const Unenforceable& reason) {
      throw SchemaRefused(
          fmt::format("The response's schema cannot be enforced: {}.", reason.what()), false);
    }
  }

  Rule arguments(const Tool& tool) {
    const auto known = arguments_.find(&tool);
    return known != arguments_.end() ? known->second : arguments_[&tool] = new_arguments(tool);
  }

  Rule new_arguments(const Tool& tool) {
    try {
      if (tool.strict || shape_.must_call)
        return tried(call_json_, [&](JsonRules& json) {
          return checked_arguments(json, *tool.parameters, shape_.format);
        });
    } catch (const std::exception& reason) {
      // What `reserve` throws is no fault of the schema's.
      if (!dynamic_cast<const Unenforceable*>(&reason) &&
          !dynamic_cast<const Json::exception*>(&reason))
        throw;
      if (tool.strict) {
        throw SchemaRefused(fmt::format("The schema of the tool {} cannot be enforced: {}. Change "
                                        "it, or leave out `strict`.",
                                        tool.name, reason.what()),
                            true);
      }
    }
    if (shape_.format != ToolFormat::function_tags) return call_json_.object;
    if (!any_tags_) {
      const Rule key = g_.repeat(g_.byte(Grammar::Bytes().set().reset('>').reset('\n')), 1, 128);
      any_tags_ = g_.repeat(function_tag(json_, key, any_tag_value(g_)), 0, std::nullopt);
    }
    return *any_tags_;
  }

  // The name of some tool, `between` and its arguments.
  Rule named_arguments(Rule between) {
    std::vector<Rule> calls;
    calls.reserve(shape_.tools.size());
    for (const Tool& tool : shape_.tools)
      calls.push_back(g_.sequence({g_.literal(tool.name), between, arguments(tool)}));
    return g_.choice(std::move(calls));
  }

  Rule harmony_turn() {
    const bool may_think = shape_.thinking != ReplyShape::Thinking::off;
    if (!may_think && shape_.tools.empty()) return answer();  // the prompt has its header
    const Rule body =
        g_.sequence({g_.choice({Grammar::empty, g_.literal(" json"),
                                g_.literal(" <|constrain|>json"), g_.literal("<|constrain|>json")}),
                     g_.literal("<|message|>")});
    const auto after_message = [&](Rule next) {
      return g_.text_until(markup_.think_close,
                           g_.sequence({g_.literal("<|start|>assistant"), next}));
    };
    // The recipient may come before the channel or after it.
    const Rule channel = g_.literal("<|channel|>commentary");
    const Rule to = g_.literal(" to=functions.");
    const Rule call = g_.choice({g_.sequence({channel, to, named_arguments(body)}),
                                 g_.sequence({to, named_arguments(g_.sequence({channel, body}))})});
    Rule reply = call;
    if (!shape_.must_call) {
      const Rule text =
          shape_.schema ? answer() : g_.text_until(markup_.think_close, Grammar::empty, true);
      const Rule preamble =
          shape_.schema ? Grammar::nothing : g_.sequence({channel, body, after_message(call)});
      reply =
          g_.choice({call, preamble, g_.sequence({g_.literal("<|channel|>final"), body, text})});
    }
    if (!may_think) return reply;
    return g_.choice({reply, g_.sequence({g_.literal(markup_.think_open), after_message(reply)})});
  }

  // Without the tags around it.
  Rule call() {
    if (markup_.kind == Markup::Kind::gemma4)
      return g_.sequence({g_.literal("call:"), named_arguments(Grammar::empty)});
    if (shape_.format == ToolFormat::function_tags) {
      return g_.sequence({g_.literal("<function="), named_arguments(g_.literal(">\n")),
                          g_.literal("</function>")});
    }
    const Rule key =
        g_.literal(shape_.format == ToolFormat::bare_json ? R"("parameters")" : R"("arguments")");
    std::vector<Rule> calls;
    calls.reserve(shape_.tools.size());
    for (const Tool& tool : shape_.tools) {
      calls.push_back(g_.sequence(
          {g_.literal(Json(tool.name).dump()), json_.comma, json_.member(key, arguments(tool))}));
    }
    return json_.object_of(json_.member(g_.literal(R"("name")"), g_.choice(std::move(calls))));
  }

  Rule after_thinking() {
    if (shape_.tools.empty()) return answer();
    Rule calls = call();
    Rule text = Grammar::nothing;
    if (shape_.format == ToolFormat::bare_json) {
      Grammar::Bytes first = Grammar::Bytes().set();
      for (const uint8_t byte : {'{', ' ', '\t', '\r', '\n'}) first.reset(byte);
      text =
          g_.optional(g_.sequence({g_.byte(first), g_.repeat(g_.byte(0, 255), 0, std::nullopt)}));
    } else {
      const Rule open = g_.literal(markup_.call_open());
      const Rule rest = g_.sequence({gap_, calls, gap_, g_.literal(markup_.call_close())});
      const Rule all = g_.sequence(
          {rest,
           shape_.parallel_calls
               ? g_.sequence({gap_, g_.repeat(g_.sequence({open, rest, gap_}), 0, std::nullopt)})
               : Grammar::empty});
      calls = g_.sequence({open, all});
      text = g_.text_until(markup_.call_open(), all, true);
    }
    return shape_.must_call ? calls : g_.choice({calls, shape_.schema ? answer() : text});
  }

  const ReplyShape& shape_;
  const Markup& markup_;
  Grammar& g_;
  JsonRules json_;
  JsonRules call_json_;
  Rule gap_;
  std::optional<Rule> any_tags_;
  std::map<const Tool*, Rule> arguments_;
};

}  // namespace

std::optional<ReplyGrammar> reply_grammar(const ReplyShape& shape) {
  // A grammar would turn a mere mention of the tag, or a wrong name, into a call of some tool.
  if (!shape.schema && !shape.must_call && std::ranges::none_of(shape.tools, &Tool::strict))
    return std::nullopt;
  auto grammar = std::make_shared<Grammar>();
  grammar->on_growth = shape.reserve;
  const Rule root = Builder(shape, *grammar).whole();
  grammar->on_growth = nullptr;
  grammar->prune(root);
  return ReplyGrammar{std::move(grammar), root};
}

}  // namespace sluice
