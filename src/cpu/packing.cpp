#include "cpu/packing.h"

#include <cstring>

#include "cpu/kernels/kernels.h"

namespace sluice::cpu {
namespace {

// Where a stored block has its fields and its words.
struct Parts {
  size_t fields_at;
  size_t fields;
  size_t words_at;
  size_t words;
  size_t field_bytes = 2;
};

Parts parts_of(Format format) {
  const size_t bytes = traits(format).block_bytes;
  switch (format) {
    case Format::f32:
      return {0, 0, 0, 1};
    case Format::f16:
    case Format::bf16:
    case Format::q8_0:
    case Format::q4_0:
    case Format::q5_0:
    case Format::iq4_nl:
      return {0, 1, 2, bytes / 4};
    case Format::q4_1:
    case Format::q5_1:
    case Format::q4_k:
    case Format::q5_k:
    case Format::iq4_xs:
      return {0, 2, 4, bytes / 4 - 1};
    case Format::q2_k:
      return {bytes - 4, 2, 0, bytes / 4 - 1};
    case Format::mxfp4:
      return {0, 1, 1, bytes / 4, 1};
    case Format::q3_k:
    case Format::q6_k:
      break;
  }
  return {bytes - 2, 1, 0, bytes / 4};
}

// Bit i belongs to value i in a file. The kernels want it in byte i % 4, at bit i / 4. Rotating the
// five bits of i by one place takes four exchanges of neighbours, and we rotate by two.
template <bool packing>
uint32_t move_fifth_bits(uint32_t word) {
  struct Exchange {
    int distance;
    uint32_t mask;
  };
  constexpr Exchange exchanges[] = {
      {1, 0x22222222}, {2, 0x0C0C0C0C}, {4, 0x00F000F0}, {8, 0x0000FF00}};
  for (size_t i = 0; i < 8; ++i) {
    const auto [distance, mask] = exchanges[packing ? i % 4 : 3 - i % 4];
    const uint32_t differing = ((word >> distance) ^ word) & mask;
    word ^= differing | differing << distance;
  }
  return word;
}

template <bool packing>
void transpose(Format format, const std::byte* from, size_t columns, size_t lane, std::byte* to) {
  const Parts parts = parts_of(format);
  const size_t block_bytes = traits(format).block_bytes;
  const bool fifth_bits = format == Format::q5_0 || format == Format::q5_1;
  const uint32_t signs =
      format == Format::q8_0 ? 0x80808080 : 0;  // the kernels' codes are unsigned
  for (size_t block = 0, end = row_bytes(format, columns); block < end; block += block_bytes) {
    for (size_t i = 0; i < parts.fields; ++i) {
      const size_t stored = block + parts.fields_at + 2 * i;
      const size_t packed = (block + 2 * i) * lanes + parts.field_bytes * lane;
      for (size_t byte = 0; byte < parts.field_bytes; ++byte)
        to[(packing ? packed : stored) + byte] = from[(packing ? stored : packed) + byte];
    }
    for (size_t i = 0; i < parts.words; ++i) {
      const size_t stored = block + parts.words_at + 4 * i;
      const size_t packed = (block + parts.field_bytes * parts.fields + 4 * i) * lanes + 4 * lane;
      uint32_t word = 0;
      std::memcpy(&word, from + (packing ? stored : packed), 4);
      word = fifth_bits && i == 0 ? move_fifth_bits<packing>(word) : word ^ signs;
      std::memcpy(to + (packing ? packed : stored), &word, 4);
    }
  }
}

}  // namespace

void pack_row(Format format, const std::byte* row, size_t columns, size_t lane, std::byte* panel) {
  transpose<true>(format, row, columns, lane, panel);
}

void unpack_row(Format format, const std::byte* panel, size_t columns, size_t lane,
                std::byte* row) {
  transpose<false>(format, panel, columns, lane, row);
}

}  // namespace sluice::cpu
