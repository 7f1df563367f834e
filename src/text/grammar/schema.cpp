#include "text/grammar/schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "text/grammar/grammar.h"

namespace sluice::schema {
namespace {

const Types all_types = {"array", "boolean", "integer", "null", "number", "object", "string"};

const std::set<std::string_view> enforced = {"$ref",
                                             "additionalProperties",
                                             "allOf",
                                             "anyOf",
                                             "const",
                                             "enum",
                                             "exclusiveMaximum",
                                             "exclusiveMinimum",
                                             "format",
                                             "items",
                                             "maxItems",
                                             "maxLength",
                                             "maximum",
                                             "minItems",
                                             "minLength",
                                             "minimum",
                                             "oneOf",
                                             "pattern",
                                             "prefixItems",
                                             "properties",
                                             "propertyNames",
                                             "required",
                                             "type"};

const std::set<std::string_view> not_enforced = {"$dynamicRef",
                                                 "$recursiveRef",
                                                 "contains",
                                                 "dependencies",
                                                 "dependentRequired",
                                                 "dependentSchemas",
                                                 "if",
                                                 "maxProperties",
                                                 "minProperties",
                                                 "multipleOf",
                                                 "not",
                                                 "patternProperties",
                                                 "unevaluatedItems",
                                                 "unevaluatedProperties",
                                                 "uniqueItems"};

Types common(const Types& a, const Types& b) {
  Types types;
  std::ranges::set_intersection(a, b, std::inserter(types, types.end()));
  return types;
}

Types listed_types(const Json& names) {
  Types types;
  for (const Json& name : names) {
    if (!name.is_string() || !all_types.contains(name))
      throw Unenforceable(fmt::format("{:.40} is not a type", name.dump()));
    types.insert(name.get<std::string>());
    if (name == "number") types.insert("integer");
  }
  return types;
}

std::optional<Json> listed_values(const Json& schema) {
  if (schema.contains("const")) return Json::array({schema["const"]});
  if (schema.contains("enum")) return std::optional<Json>(std::in_place, schema["enum"]);
  return std::nullopt;
}

// Past `visits`, the answer is the safe one: any type.
Types types_within(const Json& root, const Json& schema, int& visits) {
  if (schema == false) return {};
  if (!schema.is_object() || --visits < 0) return all_types;
  Types types = schema.contains("type") ? listed_types(schema["type"]) : all_types;
  if (schema.contains("$ref"))
    types = common(types, types_within(root, resolve(root, schema["$ref"]), visits));
  if (const auto values = listed_values(schema)) {
    Types found;
    for (const Json& value : *values) found.insert(type_of(value));
    types = common(types, found);
  }
  for (const char* key : {"anyOf", "oneOf"}) {
    if (!schema.contains(key)) continue;
    Types found;
    for (const Json& branch : schema[key]) found.merge(types_within(root, branch, visits));
    types = common(types, found);
  }
  if (schema.contains("allOf")) {
    for (const Json& part : schema["allOf"])
      types = common(types, types_within(root, part, visits));
  }
  return types;
}

const Json& followed(const Json& root, const Json& schema) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every schema lies in the root
  return schema.contains("$ref") ? resolve(root, schema["$ref"]) : schema;
}

bool list_different_values(const Json& a, const Json& b) {
  const auto ours = listed_values(a);
  const auto theirs = listed_values(b);
  return ours && theirs && std::none_of(ours->begin(), ours->end(), [&](const Json& value) {
           return value.is_structured() ||
                  std::find(theirs->begin(), theirs->end(), value) != theirs->end();
         });
}

// Whether `a` requires a property that `b` forbids, or allows only with other values.
bool has_telling_property(const Json& root, const Json& a, const Json& b) {
  const Json ours = a.value("properties", Json::object());
  const Json theirs = b.value("properties", Json::object());
  const Json required = a.value("required", Json::array());
  return std::any_of(required.begin(), required.end(), [&](const std::string& name) {
    if (!theirs.contains(name)) return b.value("additionalProperties", Json()) == false;
    return ours.contains(name) &&
           list_different_values(followed(root, ours[name]), followed(root, theirs[name]));
  });
}

}  // namespace

std::string type_of(const Json& value) {
  if (!value.is_number()) return value.type_name();
  return value.is_number_integer() || std::trunc(value.get<double>()) == value ? "integer"
                                                                               : "number";
}

const Json& resolve(const Json& root, const Json& reference) {
  const auto text = reference.get<std::string>();
  if (text == "#" || text.starts_with("#/")) {
    const Json::json_pointer pointer(text.substr(1));
    if (root.contains(pointer)) return root.at(pointer);
  }
  throw Unenforceable(fmt::format("the $ref {:.80} names no part of the schema", reference.dump()));
}

Types types_of(const Json& root, const Json& schema) {
  int visits = 256;
  return types_within(root, schema, visits);
}

bool constrains(const Json& schema, const std::set<std::string_view>& except) {
  for (const auto& [key, value] : schema.items()) {
    if ((enforced.contains(key) || not_enforced.contains(key)) && !except.contains(key))
      return true;
  }
  return false;
}

bool admits_other_properties(const Json& schema) {
  return schema.value("additionalProperties", Json(!schema.contains("properties"))) != false;
}

void check_keywords(const Json& schema) {
  if (!schema.is_object()) throw Unenforceable("a schema must be an object, true or false");
  for (const auto& [key, value] : schema.items()) {
    const bool says_nothing =
        (key == "uniqueItems" && value == false) || (key == "minProperties" && value == 0);
    if (not_enforced.contains(key) && !says_nothing)
      throw Unenforceable(fmt::format("it uses {}", key));
  }
  for (const char* key : {"allOf", "anyOf", "oneOf", "enum", "required", "prefixItems"}) {
    if (schema.contains(key) && !schema[key].is_array())
      throw Unenforceable(fmt::format("{} must be a list", key));
  }
  if (schema.contains("properties") && !schema["properties"].is_object())
    throw Unenforceable("properties must be an object");
}

Json both(const Json& a, const Json& b) {
  if (a == false || b == true) return a;
  if (b == false || a == true) return b;
  check_keywords(a);
  check_keywords(b);
  // These apply to what their own schema leaves unnamed, which joining would change.
  for (const auto& [rest, named] :
       {std::pair("additionalProperties", "properties"), std::pair("items", "prefixItems")}) {
    if (((a.contains(rest) && b.contains(named)) || (b.contains(rest) && a.contains(named))) &&
        a.value(named, Json()) != b.value(named, Json()))
      throw Unenforceable(fmt::format("it combines {} with another schema's {}", rest, named));
  }
  Json joined = a;
  for (const auto& [key, value] : b.items()) {
    if (!enforced.contains(key)) continue;
    if (!a.contains(key) || a[key] == value) {
      joined[key] = value;
    } else if (key == "required" || key == "allOf") {
      joined[key].insert(joined[key].end(), value.begin(), value.end());
    } else if (key == "type") {
      joined[key] = common(listed_types(a[key]), listed_types(value));
    } else if (key == "properties") {
      for (const auto& [name, property] : value.items())
        joined[key][name] = a[key].contains(name) ? both(a[key][name], property) : property;
    } else {
      throw Unenforceable(fmt::format("it combines two values of {}", key));
    }
  }
  return joined;
}

Json with_required(const Json& root, const Json& schema, const Json& name) {
  return both(schema::constrains(schema, {"$ref"}) ? schema : followed(root, schema),
              {{"required", Json::array({name})}});
}

bool are_disjoint(const Json& root, const Json& a, const Json& b) {
  const Types shared = common(types_of(root, a), types_of(root, b));
  const Json& first = followed(root, a);
  const Json& second = followed(root, b);
  if (shared.empty() || list_different_values(first, second)) return true;
  return shared == Types{"object"} &&
         (has_telling_property(root, first, second) || has_telling_property(root, second, first));
}

}  // namespace sluice::schema
