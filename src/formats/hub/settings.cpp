#include "formats/hub/settings.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/file.h"
#include "formats/hub/names.h"

namespace sluice::hub {
namespace {

namespace fs = std::filesystem;

// The first of the variables that is set and not empty.
std::string variable(std::initializer_list<const char*> names, std::string_view otherwise = "") {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value && *value) return value;
  }
  return std::string(otherwise);
}

// Python expands "~" in these variables, and both must arrive at the same folder.
fs::path expand_home(const std::string& path) {
  const std::string home = variable({"HOME"});
  return path.starts_with("~/") && !home.empty() ? home + path.substr(1) : path;
}

std::string read_token(const fs::path& file) {
  std::string text = variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  std::error_code ignored;
  if (text.empty() && fs::exists(file, ignored)) text = read_file(file, max_token_bytes);
  const std::string_view token = trim(text);
  if (token.find_first_of("\r\n") != token.npos) {
    fail("The Hub token has several lines. Mend HF_TOKEN or {}.", file.string());
  }
  return std::string(token);
}

}  // namespace

Settings read_settings() {
  const std::string home =
      variable({"HF_HOME"}, variable({"XDG_CACHE_HOME"}, "~/.cache") + "/huggingface");
  const fs::path cache =
      expand_home(variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home + "/hub"));
  if (*cache.begin() == "~") fail("HOME is not set. Set HF_HOME to a folder for downloads.");

  const std::string offline = ascii_lower(variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}));
  const uint64_t stall_seconds = parse_count(variable({"HF_HUB_DOWNLOAD_TIMEOUT"})).value_or(0);
  return {
      .endpoint = std::string(trim(variable({"HF_ENDPOINT"}, "https://huggingface.co"), " /")),
      .cache = fs::absolute(cache),
      .token = read_token(expand_home(variable({"HF_TOKEN_PATH"}, home + "/token"))),
      .offline = offline == "1" || offline == "on" || offline == "yes" || offline == "true",
      .ca_file = variable({"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}),
      .ca_folder = variable({"SSL_CERT_DIR"}),
      .stall_limit = stall_seconds == 0
                         ? default_stall_limit
                         : std::min(std::chrono::seconds(stall_seconds), max_stall_limit),
  };
}

}  // namespace sluice::hub
