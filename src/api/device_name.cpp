#include "api/device_name.h"

#include <array>

#include "api/boards.h"
#include "base/strings.h"

namespace sluice {
namespace {

using Kind = DesignName::Kind;

std::optional<DesignName> parsed(std::string_view text) {
  constexpr std::array prefixes = {"sim:", "emulate:", "cpu:", "xrt:"};
  for (size_t i = 0; i < prefixes.size(); ++i) {
    if (!eat(text, prefixes[i])) continue;
    if (!text.empty()) return DesignName{static_cast<Kind>(i), std::string(text)};
  }
  return std::nullopt;
}

// For a design of the whole model.
void check_whole(const ModelOptions& options) {
  if (options.prefill != "dense" || !options.drop_layers.empty())
    fail("A compiled design reads every token. Leave out --prefill and --drop-layers.");
  if (options.kv != "f16")
    fail("A compiled design has its own cache of 16 bits a value. Leave out --kv.");
}

void check_offload(const DesignName& design, const ModelOptions& options) {
  const MemoryKind kind = memory_kind(options.memory);
  if (kind == MemoryKind::notes) {
    if (options.speculate || options.draft)
      fail("A compiled design gains nothing from guesses. Leave out --speculate and --draft.");
    return check_whole(options);
  }
  if (!has_selector(kind))
    fail("--offload needs --memory pages, indexer, bm25, segments or notes.");
  if (design.kind == Kind::emulate)
    fail("emulate:DIR is for --memory notes. The CPU makes a kernel's picks without --offload.");
}

}  // namespace

std::optional<DesignName> device_design(const ModelOptions& options) {
  if (options.device == "cpu" || options.device == "cuda") return std::nullopt;
  if (auto design = parsed(options.device)) return design;
  fail("--device cannot be \"{}\". Choose from cpu, cuda, sim:DIR, emulate:DIR, cpu:DIR, xrt:DIR.",
       options.device);
}

std::optional<DesignName> offload_design(const ModelOptions& options) {
  if (!options.offload) return std::nullopt;
  std::string_view text = *options.offload;
  const bool is_automatic = eat(text, "auto:");
  std::optional<DesignName> design = parsed(text);
  if (!design || design->kind == Kind::cpu) {
    fail(
        "--offload cannot be \"{}\". Choose from sim:DIR, emulate:DIR, xrt:DIR, or auto: before "
        "one, as in auto:sim:DIR.",
        *options.offload);
  }
  design->is_automatic = is_automatic;
  return design;
}

void check_devices(const ModelOptions& options) {
  const std::optional<DesignName> device = device_design(options);
  const std::optional<DesignName> offload = offload_design(options);
  if (device && offload)
    fail("--offload works beside --device cpu or cuda, and not a compiled design.");
  if (offload) check_offload(*offload, options);
  if (device) {
    check_whole(options);
    if (const MemoryKind kind = memory_kind(options.memory);
        kind != MemoryKind::full && !reads_documents(kind))
      fail("A compiled design has no hardware for --memory {}. Leave it out.", options.memory);
  }
  if (device || offload) card_settings(options);
}

}  // namespace sluice
