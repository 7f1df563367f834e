#include "support/files.h"

#include <cstdlib>
#include <fstream>

#include "base/error.h"

namespace sluice {

namespace fs = std::filesystem;

fs::path test_data(std::string_view name) { return fs::path(SLUICE_TEST_DATA) / name; }

TemporaryFolder::TemporaryFolder() {
  std::string pattern = fs::temp_directory_path() / "sluice-XXXXXX";
  invariant(mkdtemp(pattern.data()) != nullptr, "cannot make a temporary folder");
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace sluice
