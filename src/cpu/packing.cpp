#include "cpu/packing.h"

#include <array>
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

constexpr size_t max_words = 52;
using Words = std::array<uint32_t, max_words>;

// A file spreads each number of q3_k over two places. Packed, three words have a group's codes, two
// to a byte, and the last two steps' in the bits that are left. Three more have the scales, five
// to a word from the top, and the last one in the bits that are left.
template <bool packing>
Words regrouped_q3_k(const Words& from) {
  Words to{};
  const auto move = [&](uint32_t mask, size_t stored, size_t stored_bit, size_t packed,
                        size_t packed_bit) {
    to[packing ? packed : stored] |=
        (from[packing ? stored : packed] >> (packing ? stored_bit : packed_bit) & mask)
        << (packing ? packed_bit : stored_bit);
  };
  for (size_t group = 0; group < 8; ++group) {
    for (size_t step = 0; step < 8; ++step) {
      const size_t word = 3 * group + (step < 6 ? step / 2 : step - 6);
      const size_t bit = step < 6 ? step % 2 * 3 : 6;
      move(0x03030303, 8 + group / 4 * 8 + step, group % 4 * 2, word, bit);
      move(0x01010101, step, group, step < 6 ? word : 3 * group + 2, step < 6 ? bit + 2 : step);
    }
  }
  for (size_t i = 0; i < 16; ++i) {
    for (size_t pair = 0; pair < 3; ++pair) {
      const bool is_top = pair == 2;
      move(3, is_top ? 26 : 24 + i / 4 % 2, i % 4 * 8 + (is_top ? i / 4 * 2 : i / 8 * 4 + 2 * pair),
           24 + (i < 15 ? i / 5 : pair), i < 15 ? 26 - i % 5 * 6 + 2 * pair : 0);
    }
  }
  return to;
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
    const auto place = [&](bool is_stored, size_t i) {
      return is_stored ? block + parts.words_at + 4 * i
                       : (block + parts.field_bytes * parts.fields + 4 * i) * lanes + 4 * lane;
    };
    Words words;
    for (size_t i = 0; i < parts.words; ++i) std::memcpy(&words[i], from + place(packing, i), 4);
    if (fifth_bits) words[0] = move_fifth_bits<packing>(words[0]);
    if (format == Format::q3_k) words = regrouped_q3_k<packing>(words);
    for (size_t i = 0; i < parts.words; ++i) {
      const uint32_t word = words[i] ^ signs;
      std::memcpy(to + place(!packing, i), &word, 4);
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
