#pragma once

#include "plan/cost.h"
#include "plan/memory.h"
#include "plan/network.h"

namespace sluice::plan {

// A workload, as `sluice bench` runs it.
struct Job {
  size_t prompt = 0;
  size_t generate = 0;
  size_t depth = 0;  // at which decoding starts
  size_t batch = 1;
  size_t context = 0;  // that each sequence needs room for
  Format kv = Format::f16;
  std::optional<size_t> chunk;

  // For a sparse prompt: the tokens that enter each layer, and the rows that score at a drop layer.
  std::vector<size_t> kept;
  size_t scoring_rows = 0;

  // The size of a checkpoint that Sluice would have to convert as it loads.
  std::optional<uint64_t> converted_bytes;

  size_t ranks = 1;  // such machines, across which the model is split
  Link link;
};

struct ColdStart {
  double storage = 0;  // each in seconds
  double link = 0;
  double conversion = 0;

  double seconds() const { return storage + link + conversion; }
  std::string_view bound() const;
};

// Across ranks, memory and the cold start are those of one, and energy is that of all.
struct Estimate {
  MemoryParts memory;          // at its peak
  uint64_t needed_bytes = 0;   // that must be free for the engine to start
  size_t largest_context = 0;  // that fits, up to the model's own
  bool fits = false;

  ColdStart cold_start;
  Phase prefill;  // of every sequence
  Phase step;     // the mean step of decoding

  // Zero for a phase that the job skips. Energy is for a decoded token, or else a prompt's.
  double prefill_tokens_per_s = 0;
  double decode_tokens_per_s = 0;
  double joules_per_token = 0;
};

MemoryNeeds memory_needs(const Graph& graph, const Hardware& hardware, const Job& job);
Estimate estimate(const Graph& graph, const Hardware& hardware, const Job& job);

}  // namespace sluice::plan
