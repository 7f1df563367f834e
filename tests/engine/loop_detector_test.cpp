#include "engine/loop_detector.h"

#include <gtest/gtest.h>

#include <optional>

namespace sluice {
namespace {

template <class TokenAt>
std::optional<int> length_when_found(TokenAt token_at) {
  LoopDetector detector;
  for (int i = 0; i < 10000; ++i) {
    detector.push(token_at(i));
    if (detector.found()) return i + 1;
  }
  return std::nullopt;
}

TEST(LoopDetector, NeedsBothLengthAndRepeats) {
  EXPECT_EQ(length_when_found([](int) { return 7; }), 1024);
  EXPECT_EQ(length_when_found([](int i) { return i < 50 ? 100 + i : i % 9; }), 50 + 1024);
  EXPECT_EQ(length_when_found([](int i) { return i % 2048; }), 4 * 2048);
  EXPECT_EQ(length_when_found([](int i) { return i % 2049; }), std::nullopt);
}

TEST(LoopDetector, PassesATableWhoseRowsAreNumbered) {
  EXPECT_EQ(length_when_found([](int i) { return i % 40 == 0 ? i : 0; }), std::nullopt);
}

}  // namespace
}  // namespace sluice
