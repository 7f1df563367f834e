#include "text/grammar/schema_rules.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "text/grammar/formats.h"
#include "text/grammar/numbers.h"
#include "text/grammar/schema.h"
#include "text/grammar/strings.h"

namespace sluice {
namespace {

constexpr int max_depth = 128;
constexpr size_t max_parts = 20000;
constexpr size_t max_one_of = 128;

std::optional<size_t> count_in(const Json& schema, const char* key) {
  if (!schema.contains(key)) return std::nullopt;
  if (schema::type_of(schema[key]) != "integer" || schema[key] < 0)
    throw Unenforceable(fmt::format("{} must be a whole number from 0 up", key));
  return static_cast<size_t>(std::min(schema[key].get<double>(), 1e18));
}

std::vector<Bound> bounds_in(const Json& schema, const char* inclusive, const char* exclusive) {
  // In draft 4, the second is a flag on the first.
  const Json second = schema.value(exclusive, Json(false));
  std::vector<Bound> bounds;
  if (schema.contains(inclusive))
    bounds.push_back({schema[inclusive].get<long double>(), second == true});
  if (!second.is_boolean()) bounds.push_back({second.get<long double>(), true});
  return bounds;
}

Json without(Json schema, const char* key) {
  schema.erase(key);
  return schema;
}

class Compiler {
 public:
  Compiler(JsonRules& json, const Json& root, std::string_view bare_until)
      : json_(json), grammar_(json.grammar), root_(root), bare_until_(bare_until) {}

  // References are compiled one after another, so that a long chain of them does not nest.
  Rule whole(const Json& schema) {
    const Rule rule = compile(schema, 0);
    while (!pending_.empty()) {
      const auto [target, place] = pending_.back();
      pending_.pop_back();
      grammar_.define(references_[target], inner(*target, 0, place));
    }
    return rule;
  }

  // After a failure, the property that was being compiled.
  const std::string& place() const { return place_; }

 private:
  Rule inner(const Json& schema, int depth, const std::string& place) {
    const std::string_view bare_until = std::exchange(bare_until_, {});
    const std::string outer = std::exchange(place_, std::string(place));
    const Rule rule = compile(schema, depth);
    bare_until_ = bare_until;
    place_ = outer;
    return rule;
  }

  Rule any_value() { return bare_until_.empty() ? json_.value : string(Json::object()); }

  Rule compile(const Json& schema, int depth) {
    if (depth > max_depth || ++parts_ > max_parts) {
      throw Unenforceable(
          fmt::format("it unfolds to more than {} parts, or {} levels", max_parts, max_depth));
    }
    if (schema.is_boolean()) return schema == true ? any_value() : Grammar::nothing;
    if (schema.contains("not") && schema["not"] == Json::object()) return Grammar::nothing;
    schema::check_keywords(schema);
    if (!schema::constrains(schema, {})) return any_value();
    if (schema.contains("$ref")) return reference(schema, depth + 1);
    if (schema.contains("allOf")) return all_of(schema, depth + 1);
    for (const char* key : {"anyOf", "oneOf"}) {
      if (schema.contains(key)) return any_of(schema, key, depth + 1);
    }
    if (schema.contains("const") || schema.contains("enum")) return listed(schema);
    const schema::Types types = types_to_write(schema);
    std::vector<Rule> rules;
    for (const std::string& type : types) {
      if (type != "integer" || !types.contains("number"))
        rules.push_back(of_type(type, schema, depth + 1));
    }
    return grammar_.choice(std::move(rules));
  }

  // A schema that describes properties wants an object, whether or not it says so.
  schema::Types types_to_write(const Json& schema) const {
    constexpr std::pair<const char*, const char*> hints[] = {{"properties", "object"},
                                                             {"required", "object"},
                                                             {"items", "array"},
                                                             {"prefixItems", "array"},
                                                             {"pattern", "string"}};
    for (const auto& [key, type] : hints) {
      if (schema.contains(key) && !schema.contains("type")) return {type};
    }
    return schema::types_of(root_, schema);
  }

  Rule reference(const Json& schema, int depth) {
    const Json& target = schema::resolve(root_, schema["$ref"]);
    if (schema::constrains(schema, {"$ref"}))
      return compile(schema::both(target, without(schema, "$ref")), depth);
    if (!bare_until_.empty()) return compile(target, depth);
    if (!references_.contains(&target)) {
      references_[&target] = grammar_.declare();
      pending_.emplace_back(&target, place_);
    }
    return references_[&target];
  }

  Rule all_of(const Json& schema, int depth) {
    const Json& parts = schema["allOf"];
    if (parts.size() == 1 && !schema::constrains(schema, {"allOf"}))
      return compile(parts[0], depth);
    Json joined = without(schema, "allOf");
    for (const Json& part : parts) {
      if (++parts_ > max_parts) break;
      if (part.contains("$ref"))
        joined = schema::both(joined, schema::resolve(root_, part["$ref"]));
      joined = schema::both(joined, part.is_object() ? without(part, "$ref") : part);
    }
    return compile(joined, depth);
  }

  bool are_disjoint(const Json& branches) const {
    if (branches.size() > max_one_of)
      throw Unenforceable(fmt::format("a oneOf has more than {} branches; use anyOf", max_one_of));
    for (size_t i = 0; i < branches.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        if (!schema::are_disjoint(root_, branches[i], branches[j])) return false;
      }
    }
    return true;
  }

  // Always writing the discriminator keeps apart branches in which it has a default.
  Json exclusive_branches(const Json& schema) const {
    Json branches = schema["oneOf"];
    if (are_disjoint(branches)) return branches;
    if (schema.contains("discriminator")) {
      for (Json& branch : branches)
        branch = schema::with_required(root_, branch, schema["discriminator"].at("propertyName"));
    }
    if (!are_disjoint(branches))
      throw Unenforceable("the branches of a oneOf may overlap; use anyOf");
    return branches;
  }

  Rule any_of(const Json& schema, const char* key, int depth) {
    const Json shared = without(schema, key);
    std::vector<Rule> rules;
    for (const Json& branch :
         key == std::string_view("oneOf") ? exclusive_branches(schema) : schema[key])
      rules.push_back(
          compile(schema::constrains(shared, {}) ? schema::both(shared, branch) : branch, depth));
    return grammar_.choice(std::move(rules));
  }

  Rule listed(const Json& schema) {
    if (schema::constrains(schema, {"const", "enum", "type", "format"}))
      throw Unenforceable("it puts further limits on an enum or a const");
    const schema::Types types = schema::types_of(root_, schema);
    std::vector<Rule> rules;
    for (const Json& value :
         schema.contains("enum") ? schema["enum"] : Json::array({schema["const"]})) {
      if (!types.contains(schema::type_of(value)) || schema.value("const", value) != value)
        continue;
      const bool is_bare = value.is_string() && !bare_until_.empty();
      rules.push_back(is_bare ? grammar_.literal(value.get<std::string>()) : json_.constant(value));
    }
    return grammar_.choice(std::move(rules));
  }

  Rule of_type(const std::string& type, const Json& schema, int depth) {
    if (type == "object") return object(schema, depth);
    if (type == "array") return array(schema, depth);
    if (type == "string") return string(schema);
    if (type == "null") return grammar_.literal("null");
    if (type == "boolean")
      return grammar_.choice({grammar_.literal("true"), grammar_.literal("false")});
    const std::vector<Bound> lower = bounds_in(schema, "minimum", "exclusiveMinimum");
    const std::vector<Bound> upper = bounds_in(schema, "maximum", "exclusiveMaximum");
    if (lower.empty() && upper.empty()) return type == "integer" ? json_.integer : json_.number;
    return number_between(grammar_, lower, upper, type == "integer");
  }

  Rule string(const Json& schema) {
    StringLimits limits{
        {}, count_in(schema, "minLength").value_or(0), count_in(schema, "maxLength")};
    if (schema.contains("pattern")) limits.patterns.push_back(schema["pattern"]);
    add_format(schema.value("format", ""), limits);
    if (!bare_until_.empty()) {
      limits.patterns.push_back(fmt::format(R"(^(?![\s\S]*{}))", bare_until_));
      return string_within(grammar_, limits, Spelling::bare, json_.string_steps);
    }
    if (limits.patterns.empty() && limits.least == 0 && !limits.most) return json_.string;
    if (json_.syntax == JsonRules::Syntax::gemma4) {
      limits.patterns.emplace_back(R"x(^(?![\s\S]*<\|"))x");
      return json_.quoted(string_within(grammar_, limits, Spelling::bare, json_.string_steps));
    }
    if (!limits.patterns.empty())
      return json_.quoted(string_within(grammar_, limits, Spelling::json, json_.string_steps));
    if (limits.most && limits.most < limits.least) return Grammar::nothing;
    const Rule more = grammar_.declare();
    grammar_.define(more, grammar_.optional(grammar_.counted(json_.character, more, 0)));
    const size_t extra = std::min<size_t>(limits.most.value_or(0) - limits.least, UINT32_MAX);
    return json_.quoted(
        limits.most
            ? grammar_.sequence({grammar_.repeat(json_.character, limits.least, limits.least),
                                 grammar_.limit(more, extra)})
            : grammar_.repeat(json_.character, limits.least, std::nullopt));
  }

  Rule array(const Json& schema, int depth) {
    const size_t least = count_in(schema, "minItems").value_or(0);
    const std::optional<size_t> most = count_in(schema, "maxItems");
    // Before draft 2020-12, a tuple was a list in `items`.
    const bool old_tuple = schema.contains("items") && schema["items"].is_array();
    const Json leading = schema.value(old_tuple ? "items" : "prefixItems", Json::array());
    const Rule item =
        inner(schema.value(old_tuple ? "additionalItems" : "items", Json(true)), depth, place_);
    if (leading.empty()) return json_.array_of(json_.list(item, least, most));
    if (most && *most < least) return Grammar::nothing;

    const size_t count = std::min(leading.size(), most.value_or(leading.size()));
    std::vector<Rule> elements;
    elements.reserve(count);
    for (size_t i = 0; i < count; ++i) elements.push_back(inner(leading[i], depth, place_));
    const Rule rest =
        grammar_.repeat(grammar_.sequence({json_.comma, item}), least - std::min(least, count),
                        most ? std::optional(*most - count) : std::nullopt);
    return json_.array_of(json_.tuple(elements, least, rest));
  }

  Rule object(const Json& schema, int depth) {
    const auto required = schema.value("required", std::set<std::string>());
    const Json others = schema.value("additionalProperties", Json(true));
    Json properties = schema.value("properties", Json::object());
    for (const std::string& name : required) properties.emplace(name, Json(others));
    const bool is_open = schema::admits_other_properties(schema);
    if (properties.empty() && (is_open || !schema.contains("properties"))) {
      const Rule key =
          !schema.contains("propertyNames")
              ? json_.any_key
              : inner(schema::both(schema["propertyNames"], {{"type", "string"}}), depth, place_);
      return json_.object_of(
          json_.list(json_.member(key, inner(others, depth, place_)), 0, std::nullopt));
    }
    if (schema.contains("propertyNames"))
      throw Unenforceable("it uses propertyNames beside named properties");
    Grammar::Members members{{}, Grammar::nothing, json_.comma, json_.keeps_required_order};
    std::vector<std::string> names;
    for (const auto& [name, property] : properties.items()) {
      names.push_back(name);
      members.named.push_back(
          {json_.member(json_.key(name), inner(property, depth, name)), required.contains(name)});
    }
    if (is_open)
      members.other = json_.member(json_.key_except(names), inner(others, depth, place_));
    return json_.object_of(grammar_.members(std::move(members)));
  }

  JsonRules& json_;
  Grammar& grammar_;
  const Json& root_;
  std::map<const Json*, Rule> references_;
  std::vector<std::pair<const Json*, std::string>> pending_;
  std::string_view bare_until_;  // empty inside a list or an object
  std::string place_;
  size_t parts_ = 0;
};

}  // namespace

Rule schema_rule(JsonRules& json, const Json& root, const Json& part, std::string_view bare_until) {
  Compiler compiler(json, root, bare_until);
  std::string reason;
  try {
    return compiler.whole(part);
  } catch (const Unenforceable& error) {
    reason = error.what();
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    reason = fmt::format("a keyword has a wrong value: {:.200}", what.substr(what.find("] ") + 2));
  }
  throw Unenforceable(compiler.place().empty() ? reason
                                               : fmt::format("at the property \"{:.80}\", {}",
                                                             compiler.place(), reason));
}

}  // namespace sluice
