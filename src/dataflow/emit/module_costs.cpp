#include "dataflow/emit/module_costs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/sizes.h"

namespace sluice::dataflow {
namespace {

double bits_for(double count) { return std::ceil(std::log2(count)); }

// The LUTs for one bit of a choice among so many.
double choice(double count) { return std::ceil((count - 1) / 3) * (count > 4 ? 1.2 : 1); }

Resources counter(double count) {
  return count > 1 ? Resources{2.7 + bits_for(count) / 4, bits_for(count)} : Resources{};
}

Resources fifo(size_t bits, size_t depth, Ram ram) {
  const double address = bits_for(depth);
  return resources_of({bits, std::bit_ceil(depth)}, ram) +
         Resources{depth > 2 ? 11 + address : 8, 3 * address + 2};
}

// Reads a module's parameters as numbers.
struct Cost {
  const Module& module;

  double operator[](std::string_view name) const { return static_cast<double>(module.get(name)); }
  Ram ram() const { return module.get<Ram>("STYLE"); }

  Resources hold(double bits, size_t summary_bits) const {
    return fifo(static_cast<size_t>(bits) + 1, module.get("DEPTH"), ram()) +
           fifo(summary_bits, 2, Ram::lut);
  }
};

Resources matmul(Cost p) {
  const bool is_wide = p["BITS"] == 8;
  Resources lane = is_wide ? Resources{870, 1690, 17} : Resources{785, 1275, 17};
  if (p["INNER"] > 1) lane.luts += resources_of({44, p.module.get("INNER")}, Ram::lut).luts;
  return lane * p["LANES"] + Resources{is_wide ? 460.0 : 240.0, 320};
}

Resources quantise(Cost p) {
  return Resources{130, 9} * p["LANES"] + Resources{60, 320} + p.hold(40 * p["LANES"], 6);
}

Resources centre(Cost p) {
  const bool multiplies = !std::has_single_bit(p.module.get("SHARE"));
  return Resources{80, 80} * p["LANES"] + Resources{75, 65} + Resources{65, 0, 3} * multiplies +
         p.hold(40 * p["LANES"], 40);
}

Resources normalise(Cost p) {
  return Resources{470, 260, 8} * p["LANES"] + Resources{490, 440, 1} + p.hold(40 * p["LANES"], 23);
}

Resources elementwise(Cost p) {
  const Resources lane = Resources{40, 40} * (p["ADDS_FIRST"] + p["ADDS_LAST"]) +
                         Resources{265, 205, 3} * p["ACTIVATES"] +
                         Resources{132, 60, 6} * p["MULTIPLIES"] +
                         Resources{45, 33} * p["SHORTENS"];
  return lane * p["LANES"] + Resources{3, 2};
}

Resources rotate(Cost p) { return Resources{300, 380, 8} * p["LANES"] + Resources{12, 6}; }

Resources attention(Cost p) {
  const double heads = p["KV_HEADS"] * p["GROUP"];
  return Resources{p["BEATS"] > 1 ? 255.0 : 220.0, 240, 2} * (heads * p["DIMS"]) +
         Resources{70, 40} * (p["KV_HEADS"] * p["DIMS"]) + Resources{400, 400, 3} * heads +
         Resources{250, 120, 3} * p["LANES"] + Resources{300, 200, 2} +
         p.hold(40 * heads, static_cast<size_t>(40 * heads));
}

Resources chunk(Cost p) {
  Resources total{2 * p["OUTPUTS"], p["OUTPUTS"]};
  for (const int64_t share : p.module.get<Numbers>("SHARES")) total += counter(share);
  return total;
}

Resources fan_out(Cost) { return {.luts = 2}; }

Resources gather(Cost p) {
  return counter(p["PARTS"]) + Resources{1.4, p["WIDTH"] * p["PARTS"] + 1};
}

Resources scatter(Cost p) {
  return counter(p["PARTS"]) + Resources{p["WIDTH"] * choice(p["PARTS"]) + 1};
}

Resources converter(Cost p) {
  const double address = bits_for(p["TOKENS"]);
  return resources_of({p.module.get("WIDTH"), 2 * p.module.get("TOKENS")}, p.ram()) +
         Resources{48 + 1.7 * address, 8 + 4 * address};
}

Resources link(Cost p) {
  return p["DEPTH"] == 0 ? Resources{}
                         : fifo(p.module.get("WIDTH"), p.module.get("DEPTH"), p.ram());
}

Resources channel_fifos(Cost p) {
  return fifo(p.module.get("FIELDS") * p.module.get("BITS"), p.module.get("DEPTH"), p.ram()) *
         p["CHANNELS"];
}

Resources reader(Cost p) { return channel_fifos(p) + Resources{135 + p["CHANNELS"], 110}; }

Resources writer(Cost p) {
  return channel_fifos(p) + Resources{10, 7} * p["CHANNELS"] + Resources{140, 120};
}

Resources linear_runs(Cost p) {
  return Resources{38, 29} + Resources{2, 26} * (p["LAYER_STRIDE"] > 0) +
         Resources{23, 16} * (p["ROW_STRIDE"] > 0) + counter(p["REPEATS"]);
}

Resources paged_runs(Cost p) {
  const size_t entries = size_t{1} << (p.module.get("LAYER_BITS") + p.module.get("ENTRY_BITS"));
  return Resources{p["OWN_SLOT"] > 0 ? 110.0
                   : p["WINDOW"] > 1 ? 128.0
                                     : 92.0,
                   80} +
         resources_of({p.module.get("PAGE_BITS"), entries}, p.ram());
}

Resources read_port(Cost p) {
  const double clients = p["CLIENTS"];
  return {clients == 1   ? 30
          : clients <= 4 ? 62 + 5 * clients
                         : 25 * clients,
          37 + bits_for(clients)};
}

Resources write_port(Cost p) {
  return read_port(p) + Resources{10 + p["PORT"] * choice(p["CLIENTS"]), 4 + p["CLIENTS"]};
}

Resources control(Cost p) { return Resources{150, 200, 1} + Resources{2.7, 52} * p["CHANNELS"]; }

Resources dispatch(Cost) { return {.luts = 3}; }

Resources tiers(Cost p) {
  const Resources gathering = Resources{2, 256 * p["LANES"]} * (p["PARTS"] > 1);
  return (resources_of({256, p.module.get("DEPTH")}, p.ram()) + Resources{256, 256}) * p["LANES"] +
         gathering + Resources{50, 120};
}

Resources score_entries(Cost p) {
  const double pairs = std::ceil(p["VECTORS"] / 2);
  const Resources lane = Resources{0, 2700, 32} * pairs + Resources{.luts = 620} * p["VECTORS"] +
                         Resources{40, 40, 1} * (p["VECTORS"] * p["RECTIFIES"]) +
                         Resources{300, 300} * p["SIGNED"] + Resources{700, 900, 1};
  return lane * p["LANES"] + Resources{150, 150} +
         resources_of({256, std::bit_ceil(p.module.get("WORDS"))}, p.ram()) * p["VECTORS"];
}

Resources add_postings(Cost p) {
  return (resources_of({48, p.module.get("DEPTH")}, p.ram()) + Resources{286, 250, 2}) *
             (4 * p["LANES"]) +
         Resources{30, 120};
}

Resources sieve(Cost p) {
  return Resources{1.4 * p["WIDTH"], p["WIDTH"] + 1} * p["COUNT"] + Resources{5, 1};
}

Resources top_k(Cost p) {
  return Resources{1.7 * p["WIDTH"], p["WIDTH"]} * p["COUNT"] + Resources{40, 2 * p["WIDTH"]};
}

}  // namespace

Resources resources_of(const Buffer& buffer, Ram ram) {
  const auto bits = static_cast<double>(buffer.bits);
  const auto depth = static_cast<double>(buffer.depth);
  Resources one;
  if (buffer.bits * buffer.depth == 0) return one;
  if (ram == Ram::lut) {
    // Eight LUTs hold 32 words of 14 bits, or 64 of 7.
    const double banks = std::ceil(depth / 64);
    one = {8 * std::ceil(bits / (depth <= 32 ? 14 : 7)) * banks + bits * choice(banks), bits};
  } else if (ram == Ram::ultra) {
    // One holds 4,096 words of eight 9-bit bytes, and banks may share it.
    const double banks = std::ceil(depth / 4096);
    one = {.luts = bits * choice(banks), .urams = std::ceil(std::ceil(bits / 9) * banks / 8)};
  } else {
    // Half of a BRAM holds 512 words of 36 bits, or twice as many of half as many bits.
    one.brams = std::ceil(bits * std::max(depth, 512.0) / (512 * 36)) / 2;
  }
  return one * static_cast<double>(buffer.copies);
}

Resources resources_of(const Module& module) {
  static const std::map<std::string_view, Resources (*)(Cost)> formulas = {
      {"matmul", matmul},
      {"quantise", quantise},
      {"centre", centre},
      {"normalise", normalise},
      {"elementwise", elementwise},
      {"rotate", rotate},
      {"attention", attention},
      {"chunk", chunk},
      {"fan_out", fan_out},
      {"gather", gather},
      {"scatter", scatter},
      {"converter", converter},
      {"link", link},
      {"reader", reader},
      {"writer", writer},
      {"linear_runs", linear_runs},
      {"paged_runs", paged_runs},
      {"read_port", read_port},
      {"write_port", write_port},
      {"control", control},
      {"dispatch", dispatch},
      {"tiers", tiers},
      {"score_entries", score_entries},
      {"add_postings", add_postings},
      {"sieve", sieve},
      {"top_k", top_k}};
  return formulas.at(module.type)({module});
}

}  // namespace sluice::dataflow
