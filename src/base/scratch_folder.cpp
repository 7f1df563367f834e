#include "base/scratch_folder.h"

#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace sluice {

namespace {

std::string new_folder() {
  std::string name = std::filesystem::temp_directory_path() / "sluice-XXXXXX";
  if (!mkdtemp(name.data())) fail("Cannot make the folder {}: {}.", name, std::strerror(errno));
  return name;
}

}  // namespace

ScratchFolder::ScratchFolder() : Temporary(new_folder()) {}

}  // namespace sluice
