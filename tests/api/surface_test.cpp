#include <gtest/gtest.h>

#include "sluice/sluice.h"

namespace sluice {
namespace {

// A program may name any of these, in this order, so none may go or move. The values are the
// defaults, which may not change either.
TEST(Surface, OptionsKeepTheirNamesOrderAndDefaults) {
  const ModelOptions model{.quant = {},
                           .kv = "f16",
                           .device = "cpu",
                           .threads = {},
                           .chunk = {},
                           .context = {},
                           .memory_limit = {},
                           .prefill = "dense",
                           .keep_mass = {},
                           .drop_layers = {},
                           .memory = "full",
                           .budget = {},
                           .memory_weights = {},
                           .offload = {},
                           .index = {},
                           .retrieve = "once",
                           .retrieve_threshold = {},
                           .embedder = {},
                           .reranker = {},
                           .speculate = false,
                           .draft = {},
                           .random_weights = false,
                           .cache_dir = {},
                           .cache_size = uint64_t{8} << 30,
                           .on_note = [](std::string_view) {},
                           .on_download = [](std::string_view, uint64_t, uint64_t) {},
                           .on_load = [](uint64_t, uint64_t) {},
                           .on_simulation = [](uint64_t, uint64_t) {}};
  const auto defaults_of = [](const ModelOptions& of) {
    return std::tuple(of.kv, of.device, of.prefill, of.memory, of.retrieve, of.speculate,
                      of.random_weights, of.cache_size);
  };
  EXPECT_EQ(defaults_of({}), defaults_of(model));

  [[maybe_unused]] const AnswerOptions answering{.max_tokens = 1,
                                                 .temperature = 0.5,
                                                 .top_k = 1,
                                                 .top_p = 0.5,
                                                 .min_p = 0.5,
                                                 .repetition_penalty = 0.5,
                                                 .seed = 1,
                                                 .stop = {"a"},
                                                 .think = true,
                                                 .thinking_budget = 1,
                                                 .prefill = "auto",
                                                 .keep_mass = 0.5,
                                                 .files = {"a"},
                                                 .on_text = [](std::string_view) {},
                                                 .on_step = [](size_t, size_t) { return true; }};
  [[maybe_unused]] const Message message{.role = "user", .content = "a"};
  [[maybe_unused]] const Answer answer{
      .text = "a",
      .tokens = {1},
      .logprobs = {0.5},
      .prompt_tokens = 1,
      .cached_tokens = 1,
      .was_sparse = true,
      .kept = {1},
      .memory = "full",
      .sources =
          {{.path = "a", .start_line = 1, .end_line = 1, .page = 1, .text = "a", .score = 0.5}},
      .drafted_tokens = 1,
      .accepted_tokens = 1,
      .offload_cycles = 1,
      .finish_reason = FinishReason::length,
      .ttft_ms = 0.5,
      .decode_tokens_per_s = 0.5};
}

}  // namespace
}  // namespace sluice
