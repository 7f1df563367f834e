#include <numeric>

#include "support/devices.h"
#include "support/matrices.h"

namespace sluice {
namespace {

SLUICE_ON_EVERY_DEVICE(Ops);

// A table and then a product, whose weights are given as bytes.
struct TwoOps final : WeightSource {
  TwoOps(size_t columns, Format table, std::vector<std::byte> rows, Format matrix,
         std::vector<std::byte> outputs)
      : stored{std::move(rows), std::move(outputs)} {
    for (const Format format : {table, matrix}) {
      const size_t id = graph.weights.size();
      const size_t count = stored[id].size() / row_bytes(format, columns);
      graph.weights.push_back({std::to_string(id), {count, columns}, 0, count, columns, format});
    }
    graph.nodes = {{Embed{0}, {}, columns}, {Linear{1}, {0}, graph.weights[1].rows}};
    graph.layers = {{0, 1, 1}};
  }

  void read(const Weight& weight, size_t first_row, std::span<std::byte> into) const override {
    std::copy_n(
        &stored[std::stoul(weight.name)][first_row * row_bytes(weight.format, weight.columns)],
        into.size(), into.begin());
  }

  std::vector<std::byte> stored[2];
  Graph graph;
};

RowGroup rows_from(size_t first, size_t count) {
  RowGroup group{.end = 2,
                 .positions = std::vector<uint32_t>(count),
                 .tokens = std::vector<Token>(count),
                 .layers = {{}},
                 .logit_rows = count};
  std::iota(group.tokens.begin(), group.tokens.end(), first);
  return group;
}

std::vector<std::byte> bytes_of(std::span<const float> values) {
  return {std::as_bytes(values).begin(), std::as_bytes(values).end()};
}

TEST_P(Ops, AProductIsExactInEveryFormatAndTheSameForAnyRows) {
  constexpr size_t outputs = 37;
  constexpr size_t rows = 70;
  for (const Format format : formats()) {
    // More parts than a block has warps, and where the format allows, a last one that is not whole.
    const size_t columns = format == Format::q8_0              ? 4384
                           : traits(format).block_values == 32 ? 800
                                                               : 768;
    SCOPED_TRACE(traits(format).name);
    const std::vector<float> x = exact_input(rows, columns);
    const TwoOps model(
        columns, Format::f32, bytes_of(x), format,
        stored_blocks(format, outputs * columns, [](size_t i) { return random_bits(4, i); }));
    const auto executor = load(model.graph, model, {.pages = 1, .max_rows = rows});
    const std::span<const float> together = executor->run({{rows_from(0, rows)}});
    const std::vector all(together.begin(), together.end());
    std::vector<float> weights(outputs * columns);
    decode(format, model.stored[1].data(), weights);
    for (size_t i = 0; i < all.size(); ++i)
      expect_product(all[i], std::span(weights).subspan(i % outputs * columns, columns),
                     &x[i / outputs * columns]);
    for (const size_t count : {1, 3, 9}) {
      EXPECT_TRUE(same_bits(executor->run({{rows_from(rows - count, count)}}),
                            std::span(all).last(count * outputs)));
    }
  }
}

TEST_P(Ops, ATableGivesItsRowsAsTheCodecDoes) {
  constexpr size_t rows = 19;
  for (const Format format : formats()) {
    const size_t columns = is_quantised(format) ? 1280 : 45;
    const TwoOps model(
        columns, format,
        stored_blocks(format, rows * columns, [](size_t i) { return random_bits(5, i); }),
        Format::f32, bytes_of(std::vector<float>(columns)));
    std::vector<float> expected(rows * columns);
    decode(format, model.stored[0].data(), expected);
    Batch batch;
    for (size_t row = 0; row < rows; ++row)
      batch.groups.emplace_back(rows_from(row, 1)).glimpse = Glimpse::hidden;
    const auto executor = load(model.graph, model, {.pages = 1, .max_rows = rows});
    executor->run(batch);
    std::vector<float> got;
    for (const std::vector<float>& row : executor->glimpses())
      got.insert(got.end(), row.begin(), row.end());
    EXPECT_EQ(got, expected) << traits(format).name;
  }
}

TEST_P(Ops, APageIsReadAsItWasFilled) {
  const TinyModel model("llama-odd");
  const KvShape& shape = model.graph.layers[0].cache;
  std::vector<float> slots(page_slots * 2 * shape.heads * shape.head_dim);
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = random_signed(1, i);
  for (const auto& [kv, bound] :
       {std::pair(Format::f32, 0.0f), {Format::f16, 0x1p-12f}, {Format::q8_0, 0.005f}}) {
    const auto executor = load(model, kv);
    executor->fill_page(0, 3, slots);
    std::vector<float> got(slots.size());
    executor->read_page(0, 3, got);
    EXPECT_THAT(got, testing::Pointwise(testing::FloatNear(bound), slots));
  }
}

}  // namespace
}  // namespace sluice
