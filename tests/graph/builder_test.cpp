#include "graph/builder.h"

#include "support/files.h"

namespace sluice {
namespace {

TEST(Builder, NamesTheOpAndTheWidthsThatDoNotFit) {
  Builder b;
  const Value x = b.embed("table", 10, 8);
  const Value wide = b.linear("up", x, 12);
  EXPECT_THAT([&] { return x + wide; }, fails_with("an addition joins rows of 8 and 12"));
  EXPECT_THAT([&] { b.rms_norm("q_norm", wide, 1e-6f, 0, 8); },
              fails_with("q_norm.weight cannot cut a row of 12 values into runs of 8"));
}

TEST(Builder, KnowsLayersAndStoresATiedTableOnce) {
  Builder b;
  Value x = b.embed("table", 10, 8);
  for (const Scope& layer : b.layers("h", 2)) {
    const auto qkv = layer.split_linear("qkv", x, 3, 8, false);
    x = x + attend(qkv[0], qkv[1], qkv[2], {2, 4}, {1});
  }
  const Graph graph = b.finish(b.linear("table", x, 10), 64);
  ASSERT_EQ(graph.weights.size(), 7);
  EXPECT_EQ(graph.weights[6].name, "h.1.qkv.weight");
  EXPECT_EQ(graph.weights[6].first_row, 16);
  const Layer& second = graph.layers[1];
  EXPECT_TRUE(std::holds_alternative<StoreKv>(graph.nodes[second.after_store - 1].op));
  EXPECT_EQ(graph.nodes[graph.residual_at(second.after_store)].layer, 0);
  EXPECT_EQ(graph.nodes[second.begin].layer, 1);
  EXPECT_EQ(graph.nodes.back().layer, std::nullopt);
}

}  // namespace
}  // namespace sluice
