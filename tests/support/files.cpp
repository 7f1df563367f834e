#include "support/files.h"

#include <cstdlib>
#include <fstream>

namespace sluice {

namespace fs = std::filesystem;

// A program that was built on another machine is told where the checkout is.
fs::path test_data(std::string_view name) {
  const char* moved = std::getenv("SLUICE_TEST_DATA");
  return fs::path(moved ? moved : SLUICE_TEST_DATA) / name;
}

fs::path TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  fs::path file = path() / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

}  // namespace sluice
