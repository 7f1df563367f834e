#include "plan/guess.h"

#include <algorithm>

namespace sluice::plan {
namespace {

// FLOPs a second on one core.
struct Core {
  double floats;
  double eight_bits;
  double fewer_bits;
};

// Near to what Zen 3 and Zen 4 cores have measured. AVX-VNNI is put between the two, and the
// Arm figures are some two thirds of a Cortex-A76's and an A72's peak.
Core core_with(std::string_view isa) {
  if (isa == "avx512") return {85e9, 250e9, 250e9};
  if (isa == "avx-vnni") return {70e9, 200e9, 200e9};
  if (isa == "avx2") return {70e9, 130e9, 180e9};
  if (isa == "neon-dot") return {25e9, 80e9, 80e9};
  if (isa == "neon") return {8e9, 18e9, 18e9};
  return {5e9, 5e9, 5e9};
}

}  // namespace

Hardware guessed_cpu(std::string_view isa, size_t threads) {
  constexpr double two_channels = 45e9;
  const Core core = core_with(isa);
  const auto cores = static_cast<double>(threads);
  Hardware hardware{.describes_sluice = true,
                    .error = 0.5,
                    .bandwidth = std::min(18e9 * cores, two_channels),
                    .compute = FormatRates(core.floats * cores, core.fewer_bits * cores),
                    .attention = FormatRates(0.8 * core.floats * cores),
                    .recurrence = 0.5 * core.floats * cores,
                    .elementwise = 0.04 * core.floats * cores,
                    .overlap = 0.5,
                    .op_overhead = 1e-6,
                    .link = 1e9 * cores,
                    .convert = FormatRates(1e9 * cores, 2e8 * cores),
                    .idle_power = 15,
                    .load_power = 15 + 8 * cores};
  for (const Format format : {Format::q8_0, Format::iq4_nl, Format::iq4_xs})
    hardware.compute[format] = core.eight_bits * cores;
  return hardware;
}

}  // namespace sluice::plan
