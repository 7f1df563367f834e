#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sluice::plan {

// Of an FPGA. A BRAM has 36 Kibit, and may be used in halves.
struct Resources {
  double luts = 0;
  double ffs = 0;
  double dsps = 0;
  double brams = 0;
  double urams = 0;

  Resources operator+(const Resources& other) const {
    return {luts + other.luts, ffs + other.ffs, dsps + other.dsps, brams + other.brams,
            urams + other.urams};
  }
  Resources operator*(double factor) const {
    return {luts * factor, ffs * factor, dsps * factor, brams * factor, urams * factor};
  }
  Resources& operator+=(const Resources& other) { return *this = *this + other; }

  bool fits_in(const Resources& room) const {
    return luts <= room.luts && ffs <= room.ffs && dsps <= room.dsps && brams <= room.brams &&
           urams <= room.urams;
  }
};

struct ResourceKind {
  std::string_view name;
  std::string_view key;
  double Resources::* member;
};

constexpr ResourceKind resource_kinds[] = {{"LUTs", "luts", &Resources::luts},
                                           {"flip-flops", "ffs", &Resources::ffs},
                                           {"DSPs", "dsps", &Resources::dsps},
                                           {"BRAMs", "brams", &Resources::brams},
                                           {"URAMs", "urams", &Resources::urams}};

// What the dataflow compiler must know of a board.
struct Fabric {
  Resources resources;
  size_t dies = 1;  // in a row, with equal shares
  size_t channels = 1;
  size_t port_bits = 0;       // of each channel
  double peak_bandwidth = 0;  // bytes a second, of all together
  std::string part;           // as Vivado names it
};

}  // namespace sluice::plan
