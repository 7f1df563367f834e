#include "base/math.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"

namespace sluice {
namespace {

TEST(Math, SineCosineAndLogarithmAgreeWithTheCLibrary) {
  for (uint64_t i = 0; i < 20000; ++i) {
    const double x = std::ldexp(random_unit(1, i) + 0.5, static_cast<int>(i % 30) - 6);
    ASSERT_NEAR(sine_cosine(x).sine, std::sin(x), 1e-9) << x;
    ASSERT_NEAR(sine_cosine(x).cosine, std::cos(x), 1e-9) << x;
    ASSERT_NEAR(logarithm(x), std::log(x), 1e-14) << x;
  }
}

TEST(Math, ExponentialsAreCloseAndNeverSubnormal) {
  std::vector<float> x(2001);
  for (size_t i = 0; i < x.size(); ++i) x[i] = -0.06f * static_cast<float>(i);
  std::vector<float> out(x.size());
  EXPECT_NEAR(exponentials(x, 0, 1, out), 1 / (1 - std::exp(-0.06)), 1e-4);
  for (size_t i = 0; i < x.size(); ++i) {
    ASSERT_NEAR(out[i], x[i] < -87 ? 0 : std::exp(double{x[i]}), 4e-7 * std::exp(double{x[i]}));
    ASSERT_NE(std::fpclassify(out[i]), FP_SUBNORMAL);
  }
}

}  // namespace
}  // namespace sluice
