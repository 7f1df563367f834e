#include "engine/stages.h"

#include <algorithm>
#include <utility>

namespace sluice {

Stages::Stages(const Graph& graph, PagePool& pool, Sequence& sequence, const SparsePrompt& prompt)
    : graph_(graph),
      pool_(pool),
      sequence_(sequence),
      drop_layers_(graph.drop_layers),
      prompt_(prompt),
      survival_(std::make_shared<Survival>()) {
  survival_->depths.assign(prompt.tokens(), graph.layers.size());
  survival_->kept.assign(graph.layers.size(), prompt.tokens());
  for (uint32_t position = prompt.lead; position < prompt.tokens(); ++position)
    live_.push_back({position, position, sequence.held(position)});
  begin_scoring();
}

void Stages::begin_scoring() {
  const Layer& at = graph_.layers[layer()];
  masses_.emplace(graph_.nodes[at.after_store].width / at.cache.head_dim,
                  sequence_.table(layer()).end());
  next_ = live_.size() - kept_edge;
}

LayerRange Stages::later_layers() const {
  return {layer() + 1, is_last() ? graph_.layers.size() : drop_layers_[1] + 1};
}

Stretch Stages::next() const {
  const size_t rows = live_.size() - next_;
  const size_t seen = sequence_.slots(layer());
  if (masses_) return {Stretch::Kind::scoring, rows, {layer() + 1, layer() + 1}, 0, seen};
  return {Stretch::Kind::survivors, rows, later_layers(), prompt_.lead + next_, seen};
}

size_t Stages::pages_to_hold(size_t rows) const {
  const size_t needed = is_last() ? 0 : ceil_div(next_ + rows, pool_.layout().held_rows);
  return needed - std::min(needed, pages_.size());
}

size_t Stages::pages_for(size_t rows) const {
  return masses_ ? 0 : sequence_.pages_to_extend(later_layers(), rows) + pages_to_hold(rows);
}

RowGroup Stages::take(size_t rows) {
  RowGroup group{.begin = graph_.layers[layer()].after_store, .weighed = masses_.has_value()};
  group.layers.resize(graph_.layers.size());
  group.layers[layer()].table = sequence_.table(layer());
  for (const Row& row : std::span(live_).subspan(next_, rows)) {
    group.positions.push_back(row.position);
    group.tokens.push_back(sequence_.tokens()[row.position]);
    group.held_in.push_back(row.place);
    group.layers[layer()].slots.push_back(row.slot);
  }
  running_ = rows;
  if (group.weighed) {
    group.end = group.begin + 1;
    return group;
  }
  sequence_.place(group, later_layers());
  group.end = is_last() ? graph_.nodes.size() : graph_.layers[drop_layers_[1]].after_store;
  for (size_t pages = pages_to_hold(rows); pages > 0; --pages) pages_.push_back(pool_.take());
  // A row's new place is never after its old one, so none is overwritten before it is read.
  const size_t a_page = pool_.layout().held_rows;
  for (size_t i = next_; !is_last() && i < next_ + rows; ++i) {
    live_[i].slot = prompt_.lead + i;
    live_[i].place = {pages_[i / a_page], static_cast<uint32_t>(i % a_page)};
    group.held_out.push_back(live_[i].place);
  }
  return group;
}

void Stages::finish(std::span<const float>& shares) {
  if (masses_) masses_->add(running_, shares);
  next_ += std::exchange(running_, 0);
  if (next_ < live_.size()) return;
  if (masses_) return select();
  sequence_.release_held();
  keep_pages(is_last() ? 0 : ceil_div(live_.size(), pool_.layout().held_rows));
  drop_layers_ = drop_layers_.subspan(1);
  if (!is_done()) begin_scoring();
}

void Stages::select() {
  std::vector<bool> droppable(sequence_.table(layer()).end());
  for (const Row& row : live_) {
    if (prompt_.droppable[row.position]) droppable[row.slot / page_slots] = true;
  }
  const std::vector<double>& ahead =
      survival_->mass_ahead.emplace_back(masses_->mass_ahead(droppable));
  std::erase_if(live_, [&](const Row& row) {
    const bool dropped =
        prompt_.droppable[row.position] && ahead[row.slot / page_slots] > prompt_.keep_mass;
    if (dropped) survival_->depths[row.position] = layer() + 1;
    return dropped;
  });
  std::fill(survival_->kept.begin() + layer() + 1, survival_->kept.end(),
            prompt_.lead + live_.size());
  masses_.reset();
  next_ = 0;
}

void Stages::keep_pages(size_t count) {
  for (; pages_.size() > count; pages_.pop_back()) pool_.give_back(pages_.back());
}

double Stages::depth() const {
  const auto [begin, end] = later_layers();
  return begin + (masses_ ? 0 : static_cast<double>((end - begin) * next_) / live_.size());
}

}  // namespace sluice
