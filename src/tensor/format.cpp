#include "tensor/format.h"

#include <array>

namespace sluice {

const FormatTraits& traits(Format format) {
  static constexpr std::array<FormatTraits, std::size(all_formats)> table = {{
      {"f32", 1, 4},
      {"f16", 1, 2},
      {"bf16", 1, 2},
      {"q8_0", 32, 34},
      {"q4_0", 32, 18},
      {"q4_1", 32, 20},
      {"q5_0", 32, 22},
      {"q5_1", 32, 24},
      {"q4_k", 256, 144},
      {"q5_k", 256, 176},
      {"q6_k", 256, 210},
      {"q2_k", 256, 84},
      {"q3_k", 256, 110},
      {"iq4_nl", 32, 18},
      {"iq4_xs", 256, 136},
      {"mxfp4", 32, 17},
  }};
  return table[static_cast<size_t>(format)];
}

}  // namespace sluice
