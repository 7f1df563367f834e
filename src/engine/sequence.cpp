#include "engine/sequence.h"

#include <algorithm>
#include <numeric>

namespace sluice {
namespace {

std::vector<uint32_t> counting(size_t first, size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

}  // namespace

bool absorbs_rows(const Graph& graph) {
  return std::ranges::any_of(graph.layers, [](const Layer& layer) {
    return layer.recurrent || (layer.index && layer.index->pooled > 0);
  });
}

size_t Sequence::pages_to_extend(LayerRange layers, size_t rows) const {
  size_t pages = 0;
  for (size_t layer = layers.begin; rows > 0 && layer < layers.end; ++layer) {
    const Track& track = tracks_[layer];
    const size_t end = graph_.layers[layer].recurrent ? pool_.layout().state_pages
                                                      : ceil_div(track.slots + rows, page_slots);
    pages += end - track.table.end();
  }
  return pages;
}

size_t Sequence::pages_to_hold(size_t rows) const {
  return pool_.layout().held_pages_a_block() *
         (ceil_div(tokens_.size() + rows, page_slots) - ceil_div(tokens_.size(), page_slots));
}

void Sequence::place(RowGroup& group, LayerRange layers) {
  group.layers.resize(graph_.layers.size());
  for (size_t layer = layers.begin; layer < layers.end; ++layer) {
    Track& track = tracks_[layer];
    for (size_t pages = pages_to_extend({layer, layer + 1}, group.rows()); pages > 0; --pages)
      track.table.pages.push_back(pool_.take());
    group.layers[layer] = {counting(track.slots, group.rows()), track.table};
    track.slots += group.rows();
  }
}

RowGroup Sequence::rows_for(std::span<const Token> tokens) {
  slide_windows();
  RowGroup group{.positions = counting(tokens_.size(), tokens.size()),
                 .tokens = {tokens.begin(), tokens.end()}};
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  return group;
}

RowGroup Sequence::extend(std::span<const Token> tokens, size_t logit_rows) {
  const bool stays_exact = exact_ == tokens_.size();
  RowGroup group = rows_for(tokens);
  group.end = graph_.nodes.size();
  group.logit_rows = logit_rows;
  place(group, {0, graph_.layers.size()});
  if (stays_exact) exact_ = tokens_.size();
  return group;
}

RowGroup Sequence::answer(std::span<const Token> tokens, bool picks) {
  RowGroup group = extend(tokens, tokens.size());
  group.picking_rows = picks ? tokens.size() : 0;
  return group;
}

RowGroup Sequence::extend_to_cut(std::span<const Token> tokens) {
  const size_t cut = graph_.first_drop_layer().value();
  invariant(exact_ % page_slots == 0, "rows are held from the middle of a block");
  RowGroup group = rows_for(tokens);
  group.end = graph_.layers[cut].after_store;
  place(group, {0, cut + 1});
  for (Track& track : held_tracks()) {
    while (track.table.end() * page_slots < tokens_.size())
      track.table.pages.push_back(pool_.take());
  }
  for (const uint32_t position : group.positions) group.held_out.push_back(held(position));
  return group;
}

HeldRow Sequence::held(size_t position) const {
  const size_t a_page = pool_.layout().held_rows;
  const size_t in_block = position % page_slots;
  return {table(graph_.layers.size() + in_block / a_page).page_of(position),
          static_cast<uint32_t>(in_block % a_page)};
}

RowGroup Sequence::catch_up(size_t rows) {
  const size_t cut = graph_.first_drop_layer().value();
  slide_windows();
  RowGroup group{.begin = graph_.layers[cut].after_store,
                 .end = graph_.nodes.size(),
                 .positions = counting(exact_, rows),
                 .tokens = {&tokens_[exact_], &tokens_[exact_] + rows}};
  for (const uint32_t position : group.positions) group.held_in.push_back(held(position));
  place(group, {cut + 1, graph_.layers.size()});
  group.layers[cut] = {group.positions, table(cut)};
  exact_ += rows;
  return group;
}

void Sequence::slide(Track& track, size_t first_block) {
  PageTable& table = track.table;
  for (; table.first < first_block && !table.pages.empty(); ++table.first) {
    pool_.give_back(table.pages.front());
    table.pages.erase(table.pages.begin());
  }
  table.first = first_block;
}

void Sequence::slide_windows() {
  for (size_t layer = 0; layer < graph_.layers.size(); ++layer)
    slide(tracks_[layer], graph_.layers[layer].cache.first_visible(slots(layer)) / page_slots);
  for (Track& track : held_tracks()) slide(track, exact_ / page_slots);
}

void Sequence::release(Track& track) {
  for (const PageId page : track.table.pages) pool_.give_back(page);
  track = {};
}

void Sequence::release_held() {
  for (Track& track : held_tracks()) release(track);
}

void Sequence::jump(std::span<const Token> tokens, std::vector<std::optional<PageTable>> tables,
                    bool is_exact) {
  for (size_t i = 0; i < tables.size(); ++i) {
    if (!tables[i]) continue;
    for (const PageId page : tables[i]->pages) pool_.share(page);
    release(tracks_[i]);
    tracks_[i] = {std::move(*tables[i]), tokens.size()};
  }
  tokens_.assign(tokens.begin(), tokens.end());
  if (!is_exact) return;
  exact_ = tokens.size();
  release_held();
}

bool Sequence::is_being_written(size_t layer, size_t index) const {
  return graph_.layers[layer].recurrent || table(layer).first + index == slots(layer) / page_slots;
}

void Sequence::fork(const Sequence& other) {
  clear();
  tokens_ = other.tokens_;
  exact_ = other.exact_;
  for (size_t layer = 0; layer < graph_.layers.size(); ++layer) {
    std::vector<PageId>& pages = (tracks_[layer] = other.tracks_[layer]).table.pages;
    for (size_t i = 0; i < pages.size(); ++i) {
      if (is_being_written(layer, i)) {
        pages[i] = pool_.take_copy(pages[i]);
      } else {
        pool_.share(pages[i]);
      }
    }
  }
}

size_t Sequence::pages_to_fork() const {
  size_t pages = 0;
  for (size_t layer = 0; layer < graph_.layers.size(); ++layer) {
    for (size_t i = 0; i < table(layer).pages.size(); ++i) pages += is_being_written(layer, i);
  }
  return pages;
}

void Sequence::swap(Sequence& other) noexcept {
  std::swap(tokens_, other.tokens_);
  std::swap(exact_, other.exact_);
  std::swap(tracks_, other.tracks_);
}

bool Sequence::drop_last(size_t count) {
  if (count == 0) return true;
  if (absorbs_rows(graph_)) return false;
  for (size_t layer = 0; layer < graph_.layers.size(); ++layer) {
    const size_t first = graph_.layers[layer].cache.first_visible(slots(layer) - count);
    if (first / page_slots < table(layer).first) return false;
  }
  for (auto& [table, slots] : std::span(tracks_).first(graph_.layers.size())) {
    slots -= count;
    for (; table.end() > ceil_div(slots, page_slots); table.pages.pop_back())
      pool_.give_back(table.pages.back());
  }
  tokens_.resize(tokens_.size() - count);
  exact_ = std::min(exact_, tokens_.size());
  return true;
}

void Sequence::clear() {
  for (Track& track : tracks_) release(track);
  tokens_.clear();
  exact_ = 0;
}

}  // namespace sluice
