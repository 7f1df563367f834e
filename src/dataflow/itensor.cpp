#include "dataflow/itensor.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "base/error.h"
#include "dataflow/arithmetic.h"

namespace sluice::dataflow {
namespace {

using Loop = Itensor::Loop;

struct ElementTraits {
  std::string_view name;
  size_t bits;
};
constexpr ElementTraits elements[] = {
    {"fixed", fixed_bits}, {"short", 16}, {"code", 8}, {"turn", 32}, {"byte", 8}};
constexpr size_t exponent_bits = 6;

template <class Numbers>
size_t product(const Numbers& numbers) {
  return std::reduce(numbers.begin(), numbers.end(), size_t{1}, std::multiplies());
}

std::vector<Loop> moving_loops(const Itensor& type) {
  std::vector<Loop> loops = type.loops;
  std::erase_if(loops, [](const Loop& loop) { return loop.trips == 1; });
  return loops;
}

Nest nest_of(std::span<const Loop> loops, const std::vector<int64_t>& strides) {
  Nest nest;
  int64_t travelled = 0;
  for (size_t i = loops.size(); i-- > 0;) {
    const auto& [trips, dimension] = loops[i];
    const int64_t stride = dimension ? strides[*dimension] : 0;
    nest.trips.push_back(static_cast<int64_t>(trips));
    nest.jumps.push_back(stride - travelled);
    travelled += stride * (nest.trips.back() - 1);
  }
  return loops.empty() ? Nest{{1}, {0}} : nest;
}

}  // namespace

size_t bits_of(Element element, size_t count) {
  return count * elements[static_cast<size_t>(element)].bits +
         (element == Element::code ? count / block_values * exponent_bits : 0);
}

size_t Itensor::values() const { return product(shape); }
size_t Itensor::lanes() const { return product(tile); }
size_t Nest::tokens() const { return product(trips); }

size_t Itensor::tokens() const {
  size_t tokens = 1;
  for (const Loop& loop : loops) tokens *= loop.trips;
  return tokens;
}

bool Itensor::is_plain() const {
  return lanes() == tile.back() &&
         moving_loops(*this) == moving_loops(plain(element, shape, lanes()));
}

Itensor plain(Element element, std::vector<size_t> shape, size_t lanes) {
  Itensor type{element, std::move(shape)};
  type.tile.assign(type.shape.size(), 1);
  type.tile.back() = lanes;
  for (size_t i = 0; i < type.shape.size(); ++i)
    type.loops.push_back({type.shape[i] / type.tile[i], i});
  return type;
}

Itensor repeated(Itensor type, size_t times) {
  if (times > 1) type.loops.insert(type.loops.begin(), {times, std::nullopt});
  return type;
}

bool is_same_stream(const Itensor& a, const Itensor& b) {
  if (a.element != b.element) return false;
  if (a.is_plain() && b.is_plain()) return a.values() == b.values() && a.lanes() == b.lanes();
  return a.shape == b.shape && a.tile == b.tile && moving_loops(a) == moving_loops(b);
}

std::optional<std::string> flaw_of(const Itensor& type) {
  if (type.shape.empty() || type.tile.size() != type.shape.size())
    return "its tile and its shape differ in rank";
  if (type.values() == 0 || type.lanes() == 0 || type.tokens() == 0) return "it is empty";
  if (type.element == Element::code && type.lanes() != block_values)
    return "a tile of codes is not one block";
  std::vector<size_t> covered = type.tile;
  for (const auto& [trips, dimension] : moving_loops(type)) {
    if (!dimension) continue;
    if (*dimension >= covered.size()) return "a loop walks a dimension that it does not have";
    if (covered[*dimension] != type.tile[*dimension]) return "two loops walk one dimension";
    covered[*dimension] *= trips;
  }
  if (covered != type.shape)
    return fmt::format("its tiles cover {}, not {}", fmt::join(covered, "x"),
                       fmt::join(type.shape, "x"));
  return std::nullopt;
}

std::string to_string(const Itensor& type) {
  std::vector<size_t> trips;
  std::vector<size_t> steps;
  std::vector<std::string> indices;
  std::vector<std::string> offsets(type.shape.size(), "0");
  for (const Loop& loop : type.loops) {
    indices.push_back(fmt::format("d{}", trips.size()));
    trips.push_back(loop.trips);
    steps.push_back(loop.dimension ? type.tile.at(*loop.dimension) : 1);
    if (loop.dimension) offsets[*loop.dimension] = indices.back();
  }
  return fmt::format("itensor<{}x{}, [{}]*[{}], ({})->({})>", fmt::join(type.tile, "x"),
                     elements[static_cast<size_t>(type.element)].name, fmt::join(trips, ","),
                     fmt::join(steps, ","), fmt::join(indices, ","), fmt::join(offsets, ","));
}

Conversion::Conversion(const Itensor& from, const Itensor& to) : buffer(from.shape) {
  invariant(from.shape == to.shape && from.tile == to.tile, "a converter changes the tiles");
  const std::vector<Loop> written = moving_loops(from);
  const std::vector<Loop> read = moving_loops(to);
  const size_t shared = std::ranges::mismatch(written, read).in1 - written.begin();
  for (const auto& [trips, dimension] : std::span(written).first(shared)) {
    if (dimension) buffer[*dimension] = from.tile[*dimension];
  }
  std::vector<int64_t> strides(buffer.size());
  for (size_t i = buffer.size(); i-- > 0;) {
    strides[i] = static_cast<int64_t>(tiles);
    tiles *= buffer[i] / from.tile[i];
  }
  writing = nest_of(std::span(written).subspan(shared), strides);
  reading = nest_of(std::span(read).subspan(shared), strides);
}

}  // namespace sluice::dataflow
