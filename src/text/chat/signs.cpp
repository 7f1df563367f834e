#include "text/chat/signs.h"

#include "text/spelling.h"

namespace sluice::signs {

std::string as_tags(std::string_view text) {
  constexpr std::string_view tags[] = {"<think>\n", "\n</think>\n\n", "<tool_call>",
                                       "</tool_call>"};
  std::string shown(text);
  for (size_t i = 0; i < std::size(all); ++i) shown = replace_all(shown, all[i], tags[i]);
  return shown;
}

std::string removed_from(std::string_view text) {
  std::string plain(text);
  for (const std::string_view sign : all) plain = replace_all(plain, sign, "\uFFFD");
  return plain;
}

}  // namespace sluice::signs
