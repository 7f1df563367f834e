#include "eval/prompt_reader.h"
#include "support/devices.h"
#include "support/memory_models.h"
#include "support/thread_ranks.h"

namespace sluice {
namespace {

class AcrossRanks : public OnDevice {
 protected:
  // `work` must give the same bits on a lone executor and on each number of ranks.
  template <class Work>
  void compare(const TinyModel& model, std::vector<size_t> counts, const Work& work) {
    const std::vector<float> expected = work(*load(model, Format::f16));
    // An emulated GPU is slow.
    if (!is_cpu()) counts = {counts.back()};
    for (const size_t count : counts) {
      ThreadRanks ranks(model.graph, count, [&](const Graph& share, Ranks& world) {
        return load(share, parallel::ShareWeights(*model.weights),
                    {.kv = Format::f16, .pages = test_pages, .max_rows = 1024, .ranks = &world});
      });
      poison(ranks.executor());
      EXPECT_TRUE(same_bits(work(ranks.executor()), expected)) << count << " ranks";
    }
  }
};

// NCCL needs a GPU for each rank.
INSTANTIATE_TEST_SUITE_P(, AcrossRanks, testing::Values<std::string>("cpu", "emulated"),
                         [](const auto& test) { return test.param; });

void append(std::vector<float>& all, std::span<const float> more) {
  all.insert(all.end(), more.begin(), more.end());
}

TEST_P(AcrossRanks, EveryFamilyHasTheSameBitsInABatchAndAfterAFork) {
  for (const auto& [name, quant] : std::map<std::string, std::string>{{"llama", "q4_0"},
                                                                      {"llama.gguf", "q8_0"},
                                                                      {"llama-odd", "f32"},
                                                                      {"mistral", "bf16"},
                                                                      {"qwen2", "f16"},
                                                                      {"gemma3", "q4_k_m"},
                                                                      {"gemma4", "q8_0"},
                                                                      {"gemma4_moe.gguf", "f16"},
                                                                      {"gpt_oss", "f32"},
                                                                      {"gpt_oss-mxfp4", "q8_0"},
                                                                      {"gpt2", "q8_0"},
                                                                      {"qwen3_moe", "q4_0"},
                                                                      {"qwen3_5_moe.gguf", "q8_0"},
                                                                      {"qwen3_next-odd", "f16"}}) {
    if (!runs(name)) continue;
    SCOPED_TRACE(name);
    const TinyModel model(name, quant);
    using Counts = std::vector<size_t>;
    compare(model, name == "gpt2" ? Counts{2} : Counts{2, 4, 3}, [&](Executor& executor) {
      PagePool pool(executor, test_pages);
      Sequence first(model.graph, pool);
      Sequence second(model.graph, pool);
      std::vector<float> all;
      append(all, executor.run({{first.extend(model.random_tokens(1, 40), 0)}}));
      second.fork(first);
      append(all, executor.run({{first.extend(model.random_tokens(2, 1), 1),
                                 second.extend(model.random_tokens(3, 9), 4)}}));
      return all;
    });
  }
}

TEST_P(AcrossRanks, SparsePrefillDropsTheSameTokens) {
  for (const std::string name :
       {"llama-odd", "gemma3", "gemma4", "gpt_oss", "qwen3_5", "qwen3_moe"}) {
    if (!is_cpu() && name != "qwen3_moe") continue;
    SCOPED_TRACE(name);
    TinyModel model(name, "q8_0");
    ASSERT_FALSE(model.graph.drop_layers.empty());
    compare(model, {2, 3}, [&](Executor& executor) {
      const ExecutorSettings settings{Format::f16, test_pages, 200};
      PagePool pool(executor, test_pages);
      const PromptReader reader({model.graph, executor, settings}, pool,
                                model.random_tokens(1, 1024), {PrefillMode::sparse, 0.3});
      const Survival survival = reader.survival();
      EXPECT_LT(survival.kept.back(), 1024);
      std::vector<float> all(survival.mass_ahead[0].begin(), survival.mass_ahead[0].end());
      append(all, reader.logits());
      return all;
    });
  }
}

TEST_P(AcrossRanks, MemoryMethodsPickTheSame) {
  for (const std::string method : {"pages", "gate", "indexer", "fast-weights"}) {
    if (!is_cpu() && method != "pages") continue;
    SCOPED_TRACE(method);
    const TinyModel model = model_with(method, "q8_0");
    compare(model, {2, 3}, [&](Executor& executor) { return answer_logits(model, executor, 5); });
  }
}

TEST_P(AcrossRanks, APageThatWasFilledExportedAndImportedIsTheSame) {
  const TinyModel model("llama");
  compare(model, {2, 3}, [&](Executor& executor) {
    PagePool pool(executor, test_pages);
    Sequence sequence(model.graph, pool);
    sequence.extend(model.random_tokens(1, page_slots), 0);
    for (size_t layer = 0; layer < model.graph.layers.size(); ++layer) {
      const KvShape& shape = model.graph.layers[layer].cache;
      std::vector<float> slots(2 * page_slots * shape.heads * shape.head_dim);
      for (size_t i = 0; i < slots.size(); ++i) slots[i] = random_signed(layer, i);
      std::vector<std::byte> bytes(executor.layout().bytes);
      executor.fill_page(layer, test_pages - 1, slots);
      executor.export_page(test_pages - 1, bytes);
      executor.import_page(sequence.table(layer).pages[0], bytes);
    }
    std::vector<float> all;
    append(all, executor.run({{sequence.extend(model.random_tokens(2, 2), 2)}}));
    EXPECT_TRUE(std::isfinite(all.back()));
    return all;
  });
}

}  // namespace
}  // namespace sluice
