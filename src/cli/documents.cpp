#include "cli/documents.h"

#include "base/utf8.h"

namespace sluice::cli {

MarkedText read_input(const std::vector<std::string>& files,
                      const std::optional<std::string>& text) {
  if (files.empty() && !text) return {read_document("-")};
  MarkedText input;
  const auto append = [&](const std::string& part) {
    while (!input.text.empty() && !input.text.ends_with("\n\n")) input.text += '\n';
    input.text += part;
    return ByteRange{input.text.size() - part.size(), input.text.size()};
  };
  for (const std::string& file : files) {
    const ByteRange range = append(read_document(file));
    if (range.begin < range.end) input.data.push_back(range);
  }
  if (text) append(*text);
  return input;
}

}  // namespace sluice::cli
