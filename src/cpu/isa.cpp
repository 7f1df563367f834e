#include "cpu/isa.h"

#include <fmt/ranges.h>
#include <sys/auxv.h>

#include <cstdlib>

#include "base/error.h"

namespace sluice::cpu {

std::vector<Isa> runnable_isas() {
  std::vector<Isa> isas = {{"scalar", &scalar::kernels}};
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("f16c"))
    return isas;
  isas.push_back({"avx2", &avx2::kernels});
  if (__builtin_cpu_supports("avxvnni")) isas.push_back({"avx-vnni", &avx_vnni::kernels});
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512vnni")) {
    isas.push_back({"avx512", &avx512::kernels});
  }
#elif defined(__aarch64__)
  isas.push_back({"neon", &neon::kernels});
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) isas.push_back({"neon-dot", &neon_dot::kernels});
#endif
  return isas;
}

Isa chosen_isa() {
  const std::vector<Isa> isas = runnable_isas();
  const char* forced = std::getenv("SLUICE_ISA");
  if (!forced || !*forced) return isas.back();
  std::vector<std::string_view> names;
  for (const Isa& isa : isas) {
    if (isa.name == forced) return isa;
    names.push_back(isa.name);
  }
  fail("SLUICE_ISA is \"{}\", but on this processor it can only be {}.", forced,
       fmt::join(names, " or "));
}

}  // namespace sluice::cpu
