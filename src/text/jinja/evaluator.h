#pragma once

#include "text/jinja/syntax.h"
#include "text/marked_text.h"

namespace sluice::jinja {

// The caller holds a Budget, without which a template can run for ever.
MarkedText render(const Program& program, const Entries& variables);

}  // namespace sluice::jinja
