#include "tensor/codec.h"

#include <cmath>

#include "base/random.h"
#include "formats/gguf.h"
#include "support/files.h"
#include "tensor/half.h"

namespace sluice {
namespace {

TEST(Codec, DecodesEveryFormatAsTheGgufPackageDoes) {
  const auto repository = open_local(test_data("blocks.gguf"));
  const GgufHeader header(*repository, "blocks.gguf");
  const auto decoded = [&](const StoredTensor& tensor) {
    const std::string bytes = repository->read(tensor.file, tensor.offset, stored_bytes(tensor));
    std::vector<float> values(tensor.shape[0]);
    decode(tensor.format.value(), std::as_bytes(std::span(bytes)).data(), values);
    return values;
  };
  ASSERT_EQ(header.tensors().size(), 2 * (std::size(all_formats) - 1));
  for (size_t i = 0; i < header.tensors().size(); i += 2) {
    EXPECT_EQ(decoded(header.tensors()[i]), decoded(header.tensors()[i + 1]))
        << header.tensors()[i].name;
  }
}

std::vector<float> round_trip(Format format, std::vector<float> values) {
  std::vector<std::byte> bytes(row_bytes(format, values.size()));
  encode(format, values, bytes.data());
  decode(format, bytes.data(), values);
  return values;
}

// The bounds are on the root mean square error of bell-shaped values, as a share of their own.
constexpr std::pair<Format, double> error_bounds[] = {
    {Format::f32, 0},      {Format::f16, 3e-4},   {Format::bf16, 2e-3},
    {Format::q8_0, 0.006}, {Format::q6_k, 0.019}, {Format::q5_0, 0.044},
    {Format::q4_k, 0.074}, {Format::q4_0, 0.088}, {Format::mxfp4, 0.12}};

TEST(Codec, EncodesWithinEachFormatsError) {
  std::vector<float> values(16384);
  for (size_t i = 0; i < 12 * values.size(); ++i) values[i / 12] += 0.02f * random_signed(1, i);
  for (const auto& [format, bound] : error_bounds) {
    const std::vector<float> back = round_trip(format, values);
    double error = 0;
    double size = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      error += std::pow(back[i] - values[i], 2);
      size += std::pow(values[i], 2);
    }
    EXPECT_LE(std::sqrt(error / size), bound) << traits(format).name;
  }
}

TEST(Codec, KeepsConstantBlocks) {
  for (const auto& [format, bound] : error_bounds) {
    for (const float value : {0.0f, 0.5f, -0.5f}) {
      EXPECT_THAT(round_trip(format, std::vector(256, value)),
                  testing::Each(testing::FloatNear(value, 2e-3f)))
          << traits(format).name;
    }
  }
}

TEST(Half, RoundsToNearestWithTiesToEven) {
  for (uint16_t half = 0; half < 0x7BFF; ++half) {
    const float middle = (from_f16(half) + from_f16(half + 1)) / 2;
    ASSERT_EQ(to_f16(-from_f16(half)), half | 0x8000);
    ASSERT_EQ(to_f16(middle), half + half % 2);
    ASSERT_EQ(to_f16(std::nextafter(middle, 0.0f)), half);
    ASSERT_EQ(to_f16(std::nextafter(middle, 1e9f)), half + 1);
  }
  EXPECT_EQ(from_f16(to_f16(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(from_f16(to_f16(NAN))));
}

}  // namespace
}  // namespace sluice
