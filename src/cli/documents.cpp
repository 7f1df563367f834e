#include "cli/documents.h"

#include "base/error.h"
#include "base/file.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "eval/ruler/words.h"
#include "retrieval/document.h"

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
    const ByteRange range =
        append(needs_converting(file) ? open_document(file).text : read_document(file));
    if (range.begin < range.end) input.data.push_back(range);
  }
  if (text) append(*text);
  return input;
}

std::vector<std::string> read_prose(const std::filesystem::path& path) {
  std::vector<std::string> sentences = ruler::sentences_of(read_document(path));
  if (sentences.empty()) fail("{} has no text. Give --haystack a file of prose.", path.string());
  return sentences;
}

void check_writable(const std::filesystem::path& path) {
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path));
  write_file(path, "", std::ios::app);
  if (!existed) std::filesystem::remove(path);
}

void check_report(const Arguments& arguments) {
  check_output(arguments, "--report", arguments.report);
}

void check_output(const Arguments& arguments, std::string_view flag,
                  const std::optional<std::filesystem::path>& output) {
  if (!output) return;
  const std::filesystem::path& path = *output;
  const bool existed = std::filesystem::exists(std::filesystem::symlink_status(path));
  write_file(path, "", std::ios::app);
  std::vector<std::filesystem::path> needed(arguments.files.begin(), arguments.files.end());
  needed.insert(needed.end(),
                {arguments.model, arguments.haystack.value_or(""),
                 arguments.ruler.results.value_or(""), arguments.options.index.value_or("")});
  if (flag != "--report") needed.push_back(arguments.report.value_or(""));
  for (const auto* names : {&arguments.plan.models, &arguments.plan.devices})
    needed.insert(needed.end(), names->begin(), names->end());
  const bool is_needed = std::ranges::any_of(needed, [&](const std::filesystem::path& other) {
    std::error_code missing;
    const std::string folder = (std::filesystem::canonical(other, missing) / "").string();
    const bool is_read_with_folder =
        existed && std::ranges::count(arguments.files, other.string()) > 0 && !missing &&
        std::filesystem::canonical(path, missing).string().starts_with(folder);
    return is_read_with_folder || std::filesystem::equivalent(path, other, missing);
  });
  if (!existed) std::filesystem::remove(path);
  if (is_needed)
    fail("{} would overwrite {}, which this command uses. Give another file.", flag, path.string());
}

}  // namespace sluice::cli
