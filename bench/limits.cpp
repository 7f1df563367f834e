// Prints the machine's Rates as one JSON object.

#include <cstdlib>

#include "base/error.h"
#include "cpu/isa.h"
#include "rates.h"

namespace {

using namespace sluice;

void measure(size_t threads) {
  ThreadPool pool(threads);
  const cpu::Isa isa = cpu::chosen_isa();
  const Rates rates(*isa.kernels, pool);
  fmt::print(
      R"({{"isa": "{}", "f32_flops": {}, "int8_ops": {}, "int4_ops": {}, "memory_bytes_per_s": {}}})"
      "\n",
      isa.name, rates.operations(Format::f32), rates.operations(Format::q8_0),
      rates.operations(Format::q4_0), rates.bytes());
}

}  // namespace

int main(int argc, char** argv) {
  const long threads =
      argc == 3 && std::strcmp(argv[1], "--threads") == 0 ? std::strtol(argv[2], nullptr, 10) : 0;
  if (threads < 1) {
    std::fputs("Usage: sluice-limits --threads N\n", stderr);
    return 2;
  }
  try {
    measure(threads);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
