#pragma once

#include <optional>

#include "text/marked_text.h"

namespace sluice::cli {

// The files, marked as data, and then the text, with an empty line between them. With neither, the
// text is standard input.
MarkedText read_input(const std::vector<std::string>& files,
                      const std::optional<std::string>& text);

}  // namespace sluice::cli
