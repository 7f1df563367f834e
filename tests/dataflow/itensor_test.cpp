#include "dataflow/itensor.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <span>

namespace sluice::dataflow {
namespace {

using Offset = std::vector<size_t>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Optional;

// The two types of StreamTensor's example.
const Itensor b{Element::fixed, {8, 8}, {4, 2}, {{4, 1}, {2, 0}}};
const Itensor c{Element::fixed, {8, 8}, {4, 2}, {{4, 1}, {2, std::nullopt}, {2, 0}}};

std::vector<Offset> offsets_of(const Itensor& type) {
  std::vector<Offset> offsets = {Offset(type.shape.size())};
  for (const auto& [trips, dimension] : type.loops) {
    std::vector<Offset> next;
    for (const Offset& outer : offsets) {
      for (size_t i = 0; i < trips; ++i) {
        next.push_back(outer);
        if (dimension) next.back()[*dimension] += i * type.tile[*dimension];
      }
    }
    offsets = next;
  }
  return offsets;
}

// As rtl/parts/nest.sv counts.
std::vector<size_t> addresses_of(const Nest& nest) {
  std::vector<size_t> addresses = {0};
  std::vector<int64_t> counts(nest.trips.size());
  while (addresses.size() < nest.tokens()) {
    size_t loop = 0;
    while (++counts[loop] == nest.trips[loop]) counts[loop++] = 0;
    addresses.push_back(addresses.back() + nest.jumps[loop]);
  }
  return addresses;
}

TEST(Itensor, IsPrintedInTheMethodsNotation) {
  EXPECT_EQ(to_string(b), "itensor<4x2xfixed, [4,2]*[2,4], (d0,d1)->(d1,d0)>");
  EXPECT_EQ(to_string(c), "itensor<4x2xfixed, [4,2,2]*[2,1,4], (d0,d1,d2)->(d2,d0)>");
  const std::vector<Offset> offsets = offsets_of(c);
  EXPECT_THAT(std::span(offsets).first(5),
              ElementsAre(Offset{0, 0}, Offset{4, 0}, Offset{0, 0}, Offset{4, 0}, Offset{0, 2}));
}

TEST(Itensor, SharedOuterLoopsShrinkAConvertersBuffer) {
  EXPECT_THAT(Conversion(b, c).buffer, ElementsAre(8, 2));
  EXPECT_THAT(Conversion(b, repeated(b, 3)).buffer, ElementsAre(8, 8));
}

TEST(Itensor, OnlyAPlainStreamIsReshapedForFree) {
  const Itensor row = plain(Element::fixed, {64}, 4);
  Itensor heads = plain(Element::fixed, {4, 2, 8}, 4);
  EXPECT_TRUE(is_same_stream(row, heads));
  EXPECT_FALSE(is_same_stream(row, plain(Element::fixed, {64}, 8)));
  EXPECT_FALSE(is_same_stream(row, plain(Element::short_float, {64}, 4)));
  EXPECT_FALSE(is_same_stream(row, repeated(row, 2)));
  std::swap(heads.loops[1], heads.loops[2]);
  EXPECT_FALSE(is_same_stream(row, heads));
}

TEST(Itensor, FlawsAreNamed) {
  EXPECT_EQ(flaw_of(c), std::nullopt);
  EXPECT_THAT(flaw_of(plain(Element::fixed, {10}, 4)), Optional(HasSubstr("cover 8, not 10")));
  EXPECT_THAT(flaw_of({Element::fixed, {4}, {1}, {{2, 0}, {2, 0}}}),
              Optional(HasSubstr("two loops")));
  EXPECT_THAT(flaw_of({Element::fixed, {4}, {1}, {{4, 1}}}), Optional(HasSubstr("does not have")));
  EXPECT_THAT(flaw_of({Element::fixed, {4}, {1, 1}}), Optional(HasSubstr("rank")));
  EXPECT_THAT(flaw_of(plain(Element::code, {64}, 16)), Optional(HasSubstr("one block")));
}

size_t any_below(size_t end) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, end)); }

// The first `kept` loops stay as they are.
Itensor shuffled(Itensor type, size_t kept) {
  for (size_t i = any_below(3); i > 0; --i) type.loops.push_back({1 + any_below(3), std::nullopt});
  for (size_t i = kept; i < type.loops.size(); ++i)
    std::swap(type.loops[i], type.loops[i + any_below(type.loops.size() - i)]);
  return type;
}

RC_GTEST_PROP(Itensor, EveryConverterReordersWithinItsBuffer, ()) {
  Itensor base;
  for (size_t dimension = 0, rank = 1 + any_below(4); dimension < rank; ++dimension) {
    base.tile.push_back(1 + any_below(3));
    base.loops.push_back({1 + any_below(4), dimension});
    base.shape.push_back(base.tile.back() * base.loops.back().trips);
  }
  base = shuffled(base, 0);
  const size_t kept = any_below(base.loops.size() + 1);
  const Itensor from = shuffled(base, kept);
  const Itensor to = shuffled(base, kept);
  RC_ASSERT(!flaw_of(from).has_value());

  const Conversion conversion(from, to);
  const std::vector<Offset> arriving = offsets_of(from);
  std::vector<Offset> leaving;
  for (size_t taken = 0; taken < arriving.size();) {
    std::vector<Offset> bank(conversion.tiles);
    for (const size_t at : addresses_of(conversion.writing)) bank.at(at) = arriving.at(taken++);
    for (const size_t at : addresses_of(conversion.reading)) leaving.push_back(bank.at(at));
  }
  RC_ASSERT(leaving == offsets_of(to));
}

}  // namespace
}  // namespace sluice::dataflow
