#pragma once

#include <optional>
#include <string>

namespace sluice {

// Texts that are valid in a JSON Schema `format`. Nothing for a name that the standard lacks, which
// is only a note. Throws Unenforceable for the rest.
std::optional<std::string> pattern_of_format(const std::string& format);

// No text of the format's pattern has more characters.
size_t longest_of_format(const std::string& format);

}  // namespace sluice
