#include "base/scratch_folder.h"

#include <cstdlib>
#include <cstring>

#include "base/error.h"

namespace sluice {

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "sluice-XXXXXX";
  if (!mkdtemp(name.data())) fail("Cannot make the folder {}: {}.", name, std::strerror(errno));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace sluice
