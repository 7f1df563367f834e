// libFuzzer's entry. SLUICE_FUZZ names the target, and the last argument is its corpus or an input.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "fuzz/targets.h"
#include "sluice/error.h"

namespace {

const sluice::fuzz::Target* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  const char* name = std::getenv("SLUICE_FUZZ");
  for (const auto& target : sluice::fuzz::targets()) {
    if (!name) fmt::print("{}\n", target.name);
    if (name && target.name == name) chosen = &target;
  }
  if (!chosen) std::exit(name ? 2 : 0);
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  if (!std::filesystem::is_directory(corpus)) return 0;
  for (size_t i = 0; const std::string& seed : chosen->seeds())
    sluice::write_file(corpus / fmt::format("seed-{}", i++), seed);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  if (size == 0) return 0;
  try {
    chosen->run({reinterpret_cast<const char*>(bytes), size});
  } catch (const sluice::Error&) {
    return 0;
  }
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
