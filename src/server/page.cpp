#include "server/page.h"

namespace sluice::server {
namespace {

struct File {
  std::string_view name;
  const char* text;
};

constexpr File files[] = {
#include "page_files.inc"
};

// Should model output ever become markup, it could still run no script and load nothing.
constexpr auto policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

}  // namespace

std::optional<HttpResponse> page_file(std::string_view path) {
  if (path == "/") path = "/index.html";
  for (const auto& [name, text] : files) {
    if (path != name) continue;
    const std::string type = name.ends_with(".html")  ? "html"
                             : name.ends_with(".css") ? "css"
                                                      : "javascript";
    return HttpResponse{
        200, "text/" + type + "; charset=utf-8", text, {{"Content-Security-Policy", policy}}};
  }
  return std::nullopt;
}

}  // namespace sluice::server
