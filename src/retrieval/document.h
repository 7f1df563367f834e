#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "sluice/error.h"

namespace sluice {

// Long work calls this several times a second, and ends if it throws. A total of zero is not known.
using OnProgress = std::function<void(std::string_view what, uint64_t done, uint64_t total)>;

// A file as plain text.
struct Document {
  std::string name;
  std::string text;
  bool has_pages = false;              // each ends with a form feed
  std::vector<uint32_t> source_lines;  // of HTML: where in the file each line of the text begins
  bool is_titled = false;              // in a prompt, its name comes before it
};

// These fail with the name and the reason. "-" is standard input.
Document parse_document(std::string name, const std::string& bytes,
                        const OnProgress& progress = {});
Document open_document(const std::filesystem::path& path, const OnProgress& progress = {});

// Whether its name says that it is a PDF or HTML.
bool needs_converting(std::string_view name);

// The same text in pieces, of which only plain text may have any length.
void stream_document(const std::filesystem::path& path,
                     const std::function<void(std::string_view)>& take, const OnProgress& progress);

using OnSkip = std::function<void(const std::string& path, const std::string& reason)>;

// Tells of the first ten.
OnSkip skip_teller(std::function<void(const std::string& note)> tell);

// In the order of their names, without what is hidden. A link is followed only to a file
// within the folder.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder,
                                               const OnSkip& on_skip);

// Whether a link leads out of a folder. If so, `on_skip` is told.
bool skips_link(const std::filesystem::path& path, const std::filesystem::path& folder,
                const OnSkip& on_skip);

// Visits the files, and those under the folders. Only one of the second kind is skipped if `visit`
// fails for it.
void for_each_file(const std::vector<std::string>& paths, const OnSkip& on_skip,
                   const std::function<void(const std::filesystem::path&, bool in_folder)>& visit);

std::vector<Document> open_documents(const std::vector<std::string>& paths, const OnSkip& on_skip,
                                     const OnProgress& progress);

}  // namespace sluice
