#include "retrieval/document.h"

#include <algorithm>
#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "retrieval/converters.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

constexpr size_t sniffed_bytes = 4096;

bool is_pdf(std::string_view name, std::string_view start) {
  return start.starts_with("%PDF-") || lower_case(name).ends_with(".pdf");
}

bool is_html(std::string_view name) {
  const std::string extension = lower_case(fs::path(name).extension().string());
  return extension == ".html" || extension == ".htm" || extension == ".xhtml";
}

void refuse_binary(std::string_view name, std::string_view start) {
  if (!is_pdf(name, start) && start.substr(0, sniffed_bytes).find('\0') != std::string_view::npos)
    fail("{} is not UTF-8 text. Save it as UTF-8 or as PDF, or unpack it if it is compressed.",
         name);
}

bool is_plain(std::string_view name, std::string_view start) {
  refuse_binary(name, start);
  return !is_pdf(name, start) && !is_html(name);
}

}  // namespace

bool needs_converting(std::string_view name) { return !is_plain(name, ""); }

Document parse_document(std::string name, const std::string& bytes, const OnProgress& progress) {
  if (is_plain(name, bytes)) return {name, plain_text(bytes, name)};
  const OnProgress report = progress ? progress : [](auto...) {};
  return is_pdf(name, bytes) ? read_pdf(std::move(name), bytes, report)
                             : read_html(name, plain_text(bytes, name), report);
}

Document open_document(const fs::path& path, const OnProgress& progress) {
  if (path == "-")
    return parse_document("Standard input", read_file("/dev/stdin", max_document_bytes), progress);
  // A folder may hold gigabytes of video.
  if (std::error_code ignored; fs::is_regular_file(path, ignored)) {
    const File file(path);
    refuse_binary(path.string(), file.read(0, std::min<uint64_t>(file.size(), sniffed_bytes)));
  }
  return parse_document(path, read_file(path, max_document_bytes), progress);
}

// Pieces end between characters, and never between CR and LF.
void stream_document(const fs::path& path, const std::function<void(std::string_view)>& take,
                     const OnProgress& progress) {
  const std::string name = path == "-" ? "Standard input" : path.string();
  std::ifstream stream(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string bytes;
  const auto read_more = [&] {
    std::string piece(size_t{64} << 10, '\0');
    stream.read(piece.data(), std::ssize(piece));
    if (!stream && !stream.eof()) fail("Cannot read {}: {}.", name, std::strerror(errno));
    bytes.append(piece, 0, stream.gcount());
  };
  read_more();
  if (!is_plain(name, bytes)) {
    while (!stream.eof() && bytes.size() <= max_document_bytes) read_more();
    if (!stream.eof())
      fail("{} is larger than the limit of {}.", name, human_bytes(max_document_bytes));
    return take(parse_document(name, bytes, progress).text);
  }
  for (; !stream.eof(); read_more()) {
    size_t end = character_start(bytes, bytes.size() - 1);
    if (bytes[end - 1] == '\r') --end;
    take(plain_text(bytes.substr(0, end), name));
    bytes.erase(0, end);
  }
  take(plain_text(bytes, name));
}

OnSkip skip_teller(std::function<void(const std::string&)> tell) {
  constexpr size_t most_named = 10;
  return [tell = std::move(tell), count = size_t{0}](const std::string&,
                                                     const std::string& reason) mutable {
    if (count < most_named) tell("Skipped: " + reason);
    if (count++ == most_named) tell("More files are skipped. For `index`, --json lists them all.");
  };
}

bool skips_link(const fs::path& path, const fs::path& folder, const OnSkip& on_skip) {
  std::error_code ignored;
  if (!fs::is_symlink(path, ignored)) return false;
  const fs::path way =
      fs::canonical(path, ignored).lexically_relative(fs::canonical(folder, ignored));
  if (!way.empty() && *way.begin() != "..") return false;
  on_skip(path, fmt::format("{} links to a file outside the folder. Name it to have it read.",
                            path.string()));
  return true;
}

std::vector<fs::path> files_under(const fs::path& folder, const OnSkip& on_skip) {
  std::vector<fs::path> files;
  for (std::vector<fs::path> folders = {folder}; !folders.empty();) {
    const fs::path current = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    for (fs::directory_iterator entry(current, error), end; entry != end; entry.increment(error)) {
      const fs::path& path = entry->path();
      std::error_code ignored;
      if (path.filename().string().starts_with('.')) continue;
      if (entry->is_regular_file(ignored)) {
        if (!skips_link(path, folder, on_skip)) files.push_back(path);
      } else if (!entry->is_directory(ignored)) {
        on_skip(path, fmt::format("{} is not a regular file.", path.string()));
      } else if (entry->is_symlink(ignored)) {
        on_skip(path, fmt::format("{} links to a folder. Name it to have it read.", path.string()));
      } else {
        folders.push_back(path);
      }
    }
    if (error)
      on_skip(current, fmt::format("Cannot read {}: {}.", current.string(), error.message()));
  }
  std::ranges::sort(files);
  return files;
}

void for_each_file(const std::vector<std::string>& paths, const OnSkip& on_skip,
                   const std::function<void(const fs::path&, bool)>& visit) {
  for (const std::string& path : paths) {
    if (std::error_code ignored; path == "-" || !fs::is_directory(path, ignored)) {
      visit(path, false);
      continue;
    }
    size_t read = 0;
    for (const fs::path& file : files_under(path, on_skip)) {
      try {
        visit(file, true);
        ++read;
      } catch (const Error& error) {
        on_skip(file, error.what());
      }
    }
    if (read == 0)
      fail("{} has no file that can be read. Give a folder of text, HTML or PDF.", path);
  }
}

std::vector<Document> open_documents(const std::vector<std::string>& paths, const OnSkip& on_skip,
                                     const OnProgress& progress) {
  std::vector<Document> documents;
  for_each_file(paths, on_skip, [&](const fs::path& path, bool in_folder) {
    documents.emplace_back(open_document(path, progress)).is_titled = in_folder;
    if (in_folder) progress("files read", documents.size(), 0);
  });
  return documents;
}

}  // namespace sluice
