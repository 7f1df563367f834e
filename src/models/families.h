#pragma once

#include "formats/config.h"
#include "graph/graph.h"

namespace sluice {

// The graph of whichever family the config names.
Graph build_graph(const Config& config);

// As in generation_config.json: what the family's makers ship for their chat models, if anything.
Config makers_sampling(const Config& config);

// Its output is each token's vector, or the one score of a cross-encoder.
Graph bert(const Config& stored);
Graph deepseek_v32(const Config& stored);
Graph gemma3(const Config& stored);
Graph gemma4(const Config& stored);
Graph gemma4_unified(const Config& stored);
Graph gpt2(const Config& stored);
Graph gpt_oss(const Config& stored);
Graph llama(const Config& stored);
Graph mistral(const Config& stored);
Graph qwen2(const Config& stored);
Graph qwen3(const Config& stored);
Graph qwen3_5(const Config& stored);
Graph qwen3_5_moe(const Config& stored);
Graph qwen3_moe(const Config& stored);
Graph qwen3_next(const Config& stored);

}  // namespace sluice
