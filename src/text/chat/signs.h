#pragma once

#include <string>
#include <string_view>

// What a MarkupTranslator puts around the parts of a turn. They are noncharacters of Unicode, which
// it lets no text have, so that text which mentions a tag stays text.
namespace sluice::signs {

constexpr std::string_view thought = "\uFDD0";
constexpr std::string_view thought_end = "\uFDD1";
constexpr std::string_view call = "\uFDD2";  // JSON follows, with a name and arguments
constexpr std::string_view call_end = "\uFDD3";
constexpr std::string_view all[] = {thought, thought_end, call, call_end};

// For a person to read.
std::string as_tags(std::string_view text);

std::string removed_from(std::string_view text);

}  // namespace sluice::signs
