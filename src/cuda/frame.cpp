#include "cuda/frame.h"

namespace sluice::cuda {

Frame::Frame(const Graph& graph, size_t max_rows, Gpu& gpu, Script& script)
    : graph_(graph), max_rows_(max_rows), script_(script), plan_(graph) {
  for (const size_t width : plan_.widths)
    buffers_.push_back(
        allocate_for("a step", gpu, max_rows * std::max<size_t>(width, 1) * sizeof(float)));
}

void Frame::begin(const Batch& batch) {
  batch_ = &batch;
  demand_.emplace(graph_, batch);
  places_.clear();
  select(graph_.logits());
  logit_count_ = rows_.size() * graph_.vocabulary();
  logits_ = script_.result(logit_count_);
  rows_ = every_row(batch);
  invariant(rows_.size() <= max_rows_, "a batch has too many rows");
}

const uint32_t* Frame::places() {
  std::vector<uint32_t> list(round_up(rows_.size(), tall_tiles * tile_rows), no_row);
  std::ranges::transform(rows_, list.begin(), &BatchRow::in_batch);
  const auto [known, is_new] = places_.try_emplace(std::move(list));
  if (is_new) known->second = script_.put(known->first);
  return known->second;
}

}  // namespace sluice::cuda
