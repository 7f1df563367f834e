#pragma once

#include <algorithm>
#include <cmath>

#include "api/model_memory.h"
#include "base/random.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "engine/sequence.h"
#include "support/files.h"

namespace sluice {

// Enough for a few sequences of a few hundred tokens.
constexpr size_t test_pages = 512;

// A checkpoint of tests/data/models.
struct TinyModel {
  explicit TinyModel(const std::string& name, const std::string& quant = "f32",
                     const ModelOptions& options = {})
      : files(test_data("models/" + name), {}),
        memory(files, options),
        graph(memory.applied_to(files.graph(quant))),
        weights(memory.weights(graph)) {}

  std::unique_ptr<HostExecutor> on_cpu(Format kv = Format::f32, size_t threads = 2,
                                       const cpu::Isa& isa = cpu::chosen_isa()) const {
    return cpu::make_executor(graph, *weights, {kv, test_pages, 1024, threads}, *isa.kernels);
  }

  std::vector<Token> random_tokens(uint64_t seed, size_t count) const {
    std::vector<Token> tokens(count);
    for (size_t i = 0; i < count; ++i)
      tokens[i] = static_cast<Token>(random_bits(seed, i) % graph.vocabulary());
    return tokens;
  }

  // The logits after every token, read in one step.
  std::vector<float> logits(Executor& executor, std::span<const Token> tokens) const {
    PagePool pool(executor, test_pages);
    const auto all = executor.run({{Sequence(graph, pool).extend(tokens, tokens.size())}});
    return {all.begin(), all.end()};
  }

  ModelFiles files;
  ModelMemory memory;
  Graph graph;
  std::unique_ptr<WeightSource> weights;
};

inline double relative_error(std::span<const float> got, std::span<const float> exact) {
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    error += std::pow(got[i] - exact[i], 2);
    size += std::pow(exact[i], 2);
  }
  return std::sqrt(error / size);
}

inline bool same_bits(std::span<const float> a, std::span<const float> b) {
  return !a.empty() && std::ranges::equal(std::as_bytes(a), std::as_bytes(b));
}

}  // namespace sluice
