#pragma once

#include <set>
#include <string>

#include "formats/json.h"

// Reads JSON Schemas. What is malformed or beyond us throws Unenforceable.
namespace sluice::schema {

using Types = std::set<std::string>;

// The type of a value, where a whole number is an "integer".
std::string type_of(const Json& value);

// The part of `root` that a "$ref" names.
const Json& resolve(const Json& root, const Json& reference);

// The types that a schema may allow. With "number" comes "integer".
Types types_of(const Json& root, const Json& schema);

// Whether any keyword but `except` says more than a title or a description does.
bool constrains(const Json& schema, const std::set<std::string_view>& except);

// Whether an object's schema invites properties that it does not name. One that merely does not
// forbid them does not, since a model that has not seen it would then make up all its own.
bool admits_other_properties(const Json& schema);

// Fails for a keyword that we cannot enforce.
void check_keywords(const Json& schema);

// One schema for the values that both allow.
Json both(const Json& a, const Json& b);

Json with_required(const Json& root, const Json& schema, const Json& name);

// Whether it is plain that no value passes both.
bool are_disjoint(const Json& root, const Json& a, const Json& b);

}  // namespace sluice::schema
