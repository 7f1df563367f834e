#include "models/families.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "models/quantisation.h"
#include "support/files.h"

namespace sluice {
namespace {

Graph graph_of(const std::string& type, const std::string& more = "") {
  const TemporaryFolder folder;
  return with_every_expert(build_graph(read_model_config(
      folder.write("config.json", fmt::format(R"({{{} "model_type": "{}"}})", more, type)))));
}

// defaults.json has what `transformers` builds from a config with no other key.
TEST(Families, HaveTheDefaultsOfTransformers) {
  const Config expected(read_json(test_data("defaults.json")), "defaults.json");
  for (const char* type :
       {"llama", "mistral", "qwen2", "qwen3", "gemma3_text", "gpt2", "qwen3_moe", "qwen3_next",
        "qwen3_5_text", "qwen3_5_moe_text", "gemma4_text", "gemma4_unified_text", "gpt_oss"}) {
    SCOPED_TRACE(type);
    const Graph graph = graph_of(type);
    const Config wanted = expected.section(type);
    size_t parameters = 0;
    for (const Weight& weight : graph.weights) parameters += weight.rows * weight.columns;
    EXPECT_EQ(parameters, wanted.positive("parameters"));
    EXPECT_EQ(graph.trained_context, wanted.count("context"));
    EXPECT_EQ(graph.layers[0].cache.window.value_or(0), wanted.count("first_window", 0));
    std::vector<double> lowest;
    lowest.reserve(graph.rotaries.size());
    for (Rotary rotary : graph.rotaries) {
      std::erase(rotary.frequencies, 0);
      lowest.push_back(rotary.frequencies.back());
    }
    std::ranges::sort(lowest);
    EXPECT_THAT(lowest, testing::Pointwise(testing::DoubleNear(1e-10),
                                           wanted.positives("lowest_frequencies")));
  }
}

TEST(Families, ReadEverySpellingOfRope) {
  const auto rotaries = [](const std::string& settings) {
    return graph_of("llama", settings).rotaries;
  };
  const auto expected =
      rotaries(R"("rope_parameters": {"rope_type": "linear", "factor": 2, "rope_theta": 500},)");
  EXPECT_EQ(rotaries(R"("rope_theta": 500, "rope_scaling": {"type": "linear", "factor": 2},)"),
            expected);
  EXPECT_EQ(rotaries(R"("rope_theta": 500, "rope_scaling": {"rope_type": "linear", "factor": 2},)"),
            expected);
  EXPECT_NE(rotaries(R"("rope_theta": 500, "rope_scaling": null,)"), expected);
}

TEST(Families, ExtendTheContextByYarnsFactor) {
  const auto yarn =
      R"("rope_scaling": {"type": "yarn", "factor": 4, "original_max_position_embeddings": 32768},)";
  EXPECT_EQ(graph_of("qwen2", yarn).trained_context, 131072);
}

TEST(Families, TakeTheOriginalContextFromOutsideTheScaling) {
  const auto inside =
      R"("rope_scaling": {"type": "yarn", "factor": 4, "original_max_position_embeddings": 32},)";
  const auto outside =
      R"("rope_scaling": {"type": "yarn", "factor": 4}, "original_max_position_embeddings": 32,)";
  EXPECT_EQ(graph_of("llama", outside).rotaries, graph_of("llama", inside).rotaries);
}

TEST(Families, SlideWhereQwensConfigSays) {
  const Graph graph = graph_of("qwen2", R"("use_sliding_window": true, "max_window_layers": 3,)");
  EXPECT_EQ(graph.layers[2].cache.window, std::nullopt);
  EXPECT_EQ(graph.layers[3].cache.window, 4096);
}

TEST(Families, NameTheKeyThatTheyCannotHonour) {
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {"llama", R"("rope_scaling": {"type": "dynamic"},)", R"("type" to "dynamic")"},
      {"llama", R"("rope_parameters": {"rope_type": "longrope"},)", R"("rope_type" to "longrope")"},
      {"llama", R"("partial_rotary_factor": 0.5,)", "partial_rotary_factor"},
      {"llama", R"("hidden_act": "relu",)", "hidden_act"},
      {"llama", R"("quantization_config": {"quant_method": "awq"},)", "quantization_config"},
      {"llama", R"("num_key_value_heads": 5,)", "num_key_value_heads"},
      {"llama", R"("hidden_size": -1,)", "hidden_size"},
      {"llama", R"("num_hidden_layers": 1e9,)", "num_hidden_layers"},
      {"llama", R"("vocab_size": "many",)", "vocab_size"},
      {"gemma3_text", R"("final_logit_softcapping": 30,)", "final_logit_softcapping"},
      {"gemma3_text", R"("use_bidirectional_attention": true,)", "use_bidirectional_attention"},
      {"gemma4", R"("use_bidirectional_attention": "all",)", "use_bidirectional_attention"},
      {"gemma4", R"("num_kv_shared_layers": 27,)", "a layer of each type must keep its own cache"},
      {"gemma4", R"("vocab_size_per_layer_input": 9,)", "vocab_size_per_layer_input"},
      {"gemma4", R"("enable_moe_block": true,)", "num_experts"},
      {"gemma4", R"("quantization_config": {"quant_method": "mxfp4"},)", "quantization_config"},
      {"gpt_oss", R"("quantization_config": {"quant_method": "awq"},)", "quantization_config"},
      {"qwen3", R"("num_hidden_layers": 1, "layer_types": ["linear_attention"],)", "layer_types"},
      {"gpt2", R"("scale_attn_by_inverse_layer_idx": true,)", "scale_attn_by_inverse_layer_idx"},
      {"qwen3_5", R"("partial_rotary_factor": 2,)", "partial_rotary_factor"},
      {"qwen3_5", R"("linear_num_key_heads": 5,)", "linear_num_key_heads"},
      {"qwen3_next", R"("num_experts": 1e6,)", "num_experts"},
      {"qwen3_moe", R"("num_experts_per_tok": 129,)", "num_experts_per_tok"},
      {"mamba", "", "Sluice runs only bert"},
  };
  for (const auto& test : cases) {
    EXPECT_THAT([&] { graph_of(std::get<0>(test), std::get<1>(test)); },
                fails_with(std::get<2>(test)));
  }
}

TEST(Families, DropOnlyWhereALayerAttendsToAll) {
  using testing::ElementsAre;
  EXPECT_THAT(graph_of("gemma3_text", R"("num_hidden_layers": 48,)").drop_layers,
              ElementsAre(29, 35, 41));
  EXPECT_THAT(graph_of("qwen3_5", R"("num_hidden_layers": 24,)").drop_layers,
              ElementsAre(3, 7, 11, 15, 19));
  // Layer 22 lends its cache.
  EXPECT_THAT(
      graph_of("gemma4", R"("num_hidden_layers": 42, "num_kv_shared_layers": 18,)").drop_layers,
      ElementsAre(17));
  EXPECT_THAT(graph_of("mistral").drop_layers, ElementsAre());
}

TEST(Quantisation, KeepsMxfp4ExpertsUnlessFloatsAreWanted) {
  const Graph graph = graph_of(
      "gpt_oss", R"("num_hidden_layers": 1, "quantization_config": {"quant_method": "mxfp4"},)");
  const auto format_of = [&](const char* quant, const char* name) {
    const Graph changed = quantised(quantised(graph, "f32"), quant);
    return std::ranges::find(changed.weights, name, &Weight::name)->format;
  };
  EXPECT_EQ(format_of("q8_0", "layers.0.mlp.experts.5.up_proj.weight"), Format::mxfp4);
  EXPECT_EQ(format_of("q8_0", "layers.0.self_attn.q_proj.weight"), Format::q8_0);
  EXPECT_EQ(format_of("bf16", "layers.0.mlp.experts.5.up_proj.weight"), Format::bf16);
}

TEST(Quantisation, FallsBackWhereRowsAreNotWholeBlocks) {
  const Graph graph = quantised(
      graph_of("llama",
               R"("hidden_size": 576, "num_attention_heads": 9, "intermediate_size": 1536,)"),
      "q4_k_m");
  const auto format_of = [&](const char* name) {
    return std::ranges::find(graph.weights, name, &Weight::name)->format;
  };
  EXPECT_EQ(format_of("layers.0.mlp.down_proj.weight"), Format::q6_k);
  EXPECT_EQ(format_of("layers.4.mlp.down_proj.weight"), Format::q4_k);
  EXPECT_EQ(format_of("layers.4.mlp.up_proj.weight"), Format::q5_0);
  EXPECT_EQ(format_of("lm_head.weight"), Format::q8_0);
  EXPECT_EQ(format_of("norm.weight"), Format::f32);
}

}  // namespace
}  // namespace sluice
