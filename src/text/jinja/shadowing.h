#pragma once

#include "text/jinja/syntax.h"

namespace sluice::jinja {

// In Jinja, a name that a scope assigns before it reads it is that scope's own from its start. The
// loops and macros that run earlier find it undefined, even if the request has it. This adds the
// assignments that say so.
void shadow_assigned_names(Node& body);

}  // namespace sluice::jinja
