#include "formats/json.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"

namespace sluice {

Json parse_json(std::string_view text, std::string_view name) {
  refuse_placeholder(text, name);
  try {
    return Json::parse(text, [&](int depth, Json::parse_event_t, Json&) {
      if (depth > max_json_depth) fail("{} nests deeper than {} levels.", name, max_json_depth);
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail("{} is not valid JSON: {:.200}", name, reason.substr(reason.find("] ") + 2));
  }
}

Json read_json(const std::filesystem::path& path) {
  return parse_json(read_file(path, max_json_bytes), path.string());
}

void refuse_placeholder(std::string_view start, std::string_view name) {
  if (start.starts_with("version https://git-lfs")) {
    fail("{} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its folder.", name);
  }
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  for (const std::string_view tag : {"<!DOCTYPE", "<!doctype", "<html", "<HTML"}) {
    if (start.starts_with(tag)) {
      fail("{} is an HTML page, not the file itself. Download it again with `sluice pull`.", name);
    }
  }
}

}  // namespace sluice
