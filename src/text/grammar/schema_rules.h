#pragma once

#include "formats/json.h"
#include "text/grammar/json_rules.h"

namespace sluice {

// JSON texts that are valid under `part`, which lies in the schema `root`. An object has
// other properties than those named only if admits_other_properties().
// Throws Unenforceable. A schema that nothing satisfies shows when the grammar is pruned.
//
// With `bare_until`, a string that is the whole value has no quotes or escapes, and never holds
// that mark, which must have no character that is special in a pattern.
Rule schema_rule(JsonRules& json, const Json& root, const Json& part,
                 std::string_view bare_until = {});

}  // namespace sluice
