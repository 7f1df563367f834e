#include "base/utf8.h"

#include <utf8proc.h>

#include "base/error.h"
#include "base/file.h"

namespace sluice {

bool is_utf8(std::string_view bytes) {
  return utf8proc_decompose(reinterpret_cast<const utf8proc_uint8_t*>(bytes.data()),
                            static_cast<utf8proc_ssize_t>(bytes.size()), nullptr, 0, {}) >= 0;
}

std::string read_document(const std::filesystem::path& path) {
  const bool piped = path == "-";
  const std::string bytes = read_file(piped ? "/dev/stdin" : path, max_document_bytes);
  if (!is_utf8(bytes)) {
    fail("{} is not UTF-8 text. Save it as UTF-8.", piped ? "Standard input" : path.string());
  }
  std::string text;
  text.reserve(bytes.size());
  for (size_t i = bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0; i < bytes.size(); ++i) {
    if (bytes[i] != '\r' || bytes[i + 1] != '\n') text += bytes[i];
  }
  return text;
}

}  // namespace sluice
