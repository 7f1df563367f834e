#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sluice::dataflow {

// Of arithmetic.h: Fixed, Short, the codes of a CodeBlock, and Turn. Packed weights are bytes.
enum class Element : uint8_t { fixed, short_float, code, turn, byte };

size_t bits_of(Element element, size_t count);

// The type of a stream: the order in which a tensor's tiles arrive. Each tile is one token.
struct Itensor {
  struct Loop {
    size_t trips;
    std::optional<size_t> dimension;  // that it walks, a tile a step. Without one, it repeats.

    bool operator==(const Loop&) const = default;
  };

  Element element = Element::fixed;
  std::vector<size_t> shape;
  std::vector<size_t> tile;
  std::vector<Loop> loops;  // the outermost first

  size_t values() const;
  size_t lanes() const;
  size_t tokens() const;
  size_t token_bits() const { return bits_of(element, lanes()); }

  // Its values arrive once each, in the order of their addresses. Such a type can be reshaped.
  bool is_plain() const;

  bool operator==(const Itensor&) const = default;
};

// Its tiles are `lanes` values of the last dimension.
Itensor plain(Element element, std::vector<size_t> shape, size_t lanes);
Itensor repeated(Itensor type, size_t times);

// Both describe the same tokens, so a FIFO can join them.
bool is_same_stream(const Itensor& a, const Itensor& b);

// What is wrong with it, if anything.
std::optional<std::string> flaw_of(const Itensor& type);

// Such as "itensor<4x2xfixed, [4,2]*[2,4], (d0,d1)->(d1,d0)>".
std::string to_string(const Itensor& type);

// A loop nest over a buffer's tiles, as rtl/parts/nest.sv takes it: the innermost loop first. A
// loop's jump is added to the address when it advances and those inside it start again.
struct Nest {
  std::vector<int64_t> trips;
  std::vector<int64_t> jumps;

  size_t tokens() const;
};

// One bank of the ping-pong buffer that turns a stream into another with the same tiles.
struct Conversion {
  Conversion(const Itensor& from, const Itensor& to);

  std::vector<size_t> buffer;  // its shape, in values
  size_t tiles = 1;            // in the buffer
  Nest writing;
  Nest reading;
};

}  // namespace sluice::dataflow
