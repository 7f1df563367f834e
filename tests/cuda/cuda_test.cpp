#include <set>

#include "cuda/kernels/weight_tiles.h"
#include "cuda/weights.h"
#include "support/devices.h"
#include "support/matrices.h"

namespace sluice::cuda {
namespace {

template <Format format>
void check_tiles() {
  constexpr uint32_t rows = 21;
  const uint32_t columns = is_quantised(format) ? 512 : 77;
  const auto stored =
      stored_blocks(format, rows * columns, [](size_t i) { return random_bits(1, i); });
  std::vector<float> expected(rows * columns);
  decode(format, stored.data(), expected);
  std::vector<std::byte> tiles(tiled_bytes(format, rows, columns));
  pack_tiles(format, columns, stored, tiles.data());
  if (is_quantised(format)) {
    EXPECT_EQ(tiles.size(), 32 * row_bytes(format, columns));
  }
  std::vector<float> got(expected.size(), NAN);
  for (uint32_t row = 0; row < rows; ++row) {
    const Panel<format> panel(tiles.data(), columns, row / panel_outputs);
    for (uint32_t i = 0; i < round_up(columns, group_columns); ++i) {
      const uint32_t group = i / group_columns;
      const uint32_t lane = row % 8 * 4 + i / 8 % 4;
      const uint32_t column = group * group_columns + column_of(format, lane, i % 8);
      const float value =
          panel.reader(group, lane).value(group % panel.groups_a_block, i % 8, row / 8 % 2);
      if (column < columns) got[row * columns + column] = value;
    }
  }
  EXPECT_EQ(got, expected) << traits(format).name;
}

TEST(Layout, TilesHoldEveryWeightOfEveryFormatInNoMoreBytes) {
  []<size_t... i>(std::index_sequence<i...>) {
    (check_tiles<tiled_formats[i]>(), ...);
  }(std::make_index_sequence<std::size(tiled_formats)>());
}

TEST(Layout, EachKeyAndValueHasAPlaceOfItsOwnInItsPage) {
  for (const uint32_t dim : {32, 96, 256}) {
    const CacheView cache{.dim = dim, .steps = dim / step_dims};
    for (const Side side : {Side::keys, Side::values}) {
      std::set<uint32_t> bytes;
      for (uint32_t i = 0; i < slots_a_page * dim; ++i) {
        const uint32_t scale = cache.scale_offset(i / dim, i % dim);
        bytes.insert({cache.element(side, i / dim, i % dim), scale, scale + 1});
      }
      EXPECT_EQ(bytes.size(), page_head_bytes(Format::q8_0, dim));
      EXPECT_EQ(*bytes.rbegin() + 1, bytes.size());
    }
  }
}

TEST(Graphs, ServeAllButAFewStepsOfDecoding) {
  for (const char* name : {"llama", "gemma3", "qwen3_5_moe"}) {
    const TinyModel model(name, "q8_0");
    const auto gpu = std::make_shared<EmulatedGpu>();
    const auto executor =
        make_executor(model.graph, *model.weights, {Format::f16, test_pages, 64}, gpu);
    PagePool pool(*executor, test_pages);
    Sequence sequence(model.graph, pool);
    executor->run({{sequence.extend(model.random_tokens(1, 50), 1)}});
    for (size_t i = 0; i < 40; ++i) executor->run({{sequence.answer(model.random_tokens(i, 1))}});
    EXPECT_EQ(gpu->recordings, 1) << name;
    EXPECT_EQ(gpu->replays, 39) << name;
  }
}

TEST(Memory, TooLittleIsAnErrorThatNamesWhatItWasFor) {
  const TinyModel model("llama");
  const auto load_with = [&](uint64_t bytes) {
    make_executor(model.graph, *model.weights, {Format::f32, 10000, 64},
                  std::make_shared<EmulatedGpu>(bytes));
  };
  EXPECT_THAT([&] { load_with(1000); }, fails_with("too little for the weights"));
  EXPECT_THAT([&] { load_with(8 << 20); }, fails_with("too little for the cache"));
}

TEST(Memory, AStepThatDoesNotFitLeavesTheExecutorWhole) {
  const TinyModel model("llama", "q8_0");
  const auto gpu = std::make_shared<EmulatedGpu>(64 << 20);
  const auto executor =
      make_executor(model.graph, *model.weights, {Format::f16, test_pages, 1024}, gpu);
  const std::vector<float> expected = model.logits(*executor, model.random_tokens(1, 5));
  Memory hog = gpu->allocate(gpu->free_bytes());
  EXPECT_THAT([&] { model.logits(*executor, model.random_tokens(1, 600)); },
              fails_with("too little for a step"));
  hog.reset();
  EXPECT_TRUE(same_bits(model.logits(*executor, model.random_tokens(1, 5)), expected));
}

}  // namespace
}  // namespace sluice::cuda
