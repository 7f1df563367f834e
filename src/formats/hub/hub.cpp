#include "formats/hub/hub.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"
#include "formats/hub/gguf_choice.h"
#include "formats/hub/hub_repository.h"
#include "formats/hub/names.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<Repository> open_folder(const fs::path& folder) {
  std::error_code error;
  std::vector<std::string> files;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::string file = entry->path().filename().string();
    if (file == "config.json" || file == "tokenizer.json") return open_local(folder);
    files.push_back(file);
  }
  if (error) fail("Cannot read {}: {}.", folder.string(), error.message());
  const std::vector<std::string> models = hub::gguf_models(files);
  if (models.size() > 1) {
    fail("{} holds several models. Name one of its files: {}.", folder.string(),
         fmt::join(models, ", "));
  }
  return open_local(models.empty() ? folder : folder / models.front());
}

bool looks_like_path(std::string_view name) {
  return name.find_first_of("./~") == 0 || name.ends_with(".gguf") || name.ends_with('/') ||
         std::ranges::count(name, '/') > 1;
}

}  // namespace

std::unique_ptr<Repository> open_repository(const std::string& model, HubOptions options) {
  std::error_code error;
  const fs::file_status status = fs::status(model, error);
  if (fs::is_directory(status)) return open_folder(model);
  if (fs::exists(status)) return open_local(model);

  const size_t colon = model.find(':');
  const std::string id = model.substr(0, colon);
  const std::string tag = colon == std::string::npos ? "" : model.substr(colon + 1);
  if (looks_like_path(id)) fail("Cannot open {}: {}. Check the path.", model, error.message());
  if (!hub::is_repository_id(id) || model.ends_with(':')) {
    fail("\"{}\" is not a folder, a file or a Hub name such as org/name or org/name:Q4_K_M.",
         model);
  }
  if (!options.note) options.note = [](std::string_view) {};
  if (!options.progress) options.progress = [](std::string_view, uint64_t, uint64_t) {};
  return hub::open_hub_repository(id, tag, std::move(options));
}

}  // namespace sluice
