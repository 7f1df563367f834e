#pragma once

#include <functional>

#include "plan/placement.h"
#include "plan/search_work.h"

// Each family's work and transfers. A step for which there is no design is costed at the board's
// limits, as the planner costs any device.
namespace sluice::plan {

// For bm25, assumed: a query has so many words, each is in so large a share of the passages, and a
// passage has so many different ones.
constexpr size_t usual_terms = 10;
constexpr double usual_term_share = 0.05;
constexpr size_t usual_passage_terms = 60;

struct Setting {
  const Graph& graph;
  const Pair& pair;
  Format kv;
  size_t batch;
  size_t generate;  // tokens of an answer
};

// A compiled selector.
struct SelectorModel {
  std::function<double(const SearchWork&)> seconds;
  uint64_t capacity;
};

struct SegmentSizes {
  size_t length;
  size_t summary_length;
  size_t memories;
  size_t top_k;
  size_t key_width;
};

// The launch that each makes.
SearchWork picking_work(const Graph& graph, size_t context);
SearchWork search_work(size_t passages);
SearchWork recall_work(const SegmentSizes& sizes, size_t tokens);

// One step of decoding, for a graph with Pick nodes.
Pipeline picking_pipeline(const Setting& setting, size_t context, const SelectorModel& selector);

// Requests that each search an index which is already built, and read `budget` tokens of it.
Pipeline search_pipeline(const Setting& setting, size_t passages, size_t budget,
                         const SelectorModel& selector);

Pipeline segments_pipeline(const Setting& setting, size_t tokens, const SegmentSizes& sizes,
                           const SelectorModel& selector);

// Reading one chunk and writing its notes. A design takes `token_seconds` for each sequence.
Pipeline notes_pipeline(const Setting& setting, size_t prompt, size_t note_tokens,
                        double token_seconds);

}  // namespace sluice::plan
