#include "dataflow/device/card.h"

#include <dlfcn.h>

#include "dataflow/device/simulator.h"

namespace sluice::dataflow {

std::span<std::byte> within(std::span<std::byte> memory, uint64_t address, size_t count) {
  if (address > memory.size() || count > memory.size() - address)
    fail("The design went outside its memory. If its files have been changed, compile it again.");
  return memory.subspan(address, count);
}

std::unique_ptr<Card> open_card(const std::filesystem::path& folder, const Manifest& manifest,
                                const CardSettings& settings) {
  if (!settings.is_real) return std::make_unique<Simulator>(folder, manifest, settings);
  const std::filesystem::path xclbin = folder / "design.xclbin";
  if (std::error_code ignored; !std::filesystem::exists(xclbin, ignored)) {
    fail(
        "There is no {}. Link the design with Vitis, as docs/fpga.md says, or simulate it with "
        "sim:{}.",
        xclbin.string(), folder.string());
  }
  // As a module, XRT costs nothing to those who do not use it.
  void* library = dlopen("libsluice_xrt.so", RTLD_NOW);
  if (!library) {
    fail("A real board needs XRT: {}. On Debian, install libxrt-dev and uuid-dev, and build again.",
         dlerror());
  }
  if (settings.on_note) settings.on_note("The host side for XRT has never run on a board.");
  try {
    return std::unique_ptr<Card>(
        reinterpret_cast<OpenXrtCard*>(dlsym(library, "sluice_open_xrt_card"))(
            xclbin.c_str(), manifest.channels, manifest.channel_bytes, settings.is_peer));
  } catch (const std::exception& error) {
    fail("XRT cannot open the board: {}. Check `xbutil examine`.", error.what());
  }
}

}  // namespace sluice::dataflow
