#include "runtime/index_mirror.h"

#include <algorithm>
#include <utility>

#include "memory/entries.h"
#include "memory/picking.h"

namespace sluice {
namespace {

// A sequence that goes on changes no more than so many of its last pages.
constexpr size_t changing_pages = 3;
constexpr size_t most_copies_a_layer = 64;

std::vector<int8_t> encoded(std::span<const float> values) {
  std::vector<int8_t> codes(values.size());
  encode_entry(values, Rounding::nearest, codes.data());
  return codes;
}

}  // namespace

IndexMirror::IndexMirror(const Graph& graph, const ExecutorSettings& settings, Sender send)
    : graph_(graph),
      kv_(settings.kv),
      selector_(*settings.selector),
      send_(std::move(send)),
      stamps_(settings.pages) {}

IndexMirror::~IndexMirror() {
  while (!copies_.empty()) drop_oldest();
}

void IndexMirror::begin_step(const Batch& batch) {
  for (const RowGroup& group : batch.groups) {
    for (size_t layer = 0; layer < group.layers.size(); ++layer) {
      const std::optional<IndexShape>& index = graph_.layers[layer].index;
      for (const uint32_t slot : group.layers[layer].slots) {
        if (index && (slot + 1) % index->entry_slots == 0)
          touch(group.layers[layer].table.page_of(slot));
      }
    }
  }
}

void IndexMirror::drop_oldest() {
  for (const EntrySelector::ListId list : copies_.back().heads) selector_.close_list(list);
  copies_.pop_back();
}

IndexMirror::Copy& IndexMirror::copy_for(size_t layer, const PageTable& table) {
  const auto matching_pages = [&](const Copy& copy) {
    const size_t same = std::ranges::mismatch(copy.pages, table.pages, {}, &SentPage::stamp,
                                              [&](PageId page) { return stamps_[page]; })
                            .in1 -
                        copy.pages.begin();
    return copy.layer == layer && same + changing_pages >= copy.pages.size() ? same + 1 : 0;
  };
  if (const auto best = std::ranges::max_element(copies_, {}, matching_pages);
      best != copies_.end() && matching_pages(*best) > 0) {
    copies_.splice(copies_.begin(), copies_, best);
    return copies_.front();
  }
  if (copies_.size() == most_copies_a_layer * graph_.layers.size()) drop_oldest();
  Copy& copy = copies_.emplace_front(Copy{layer});
  while (copy.heads.size() < graph_.layers[layer].index->heads)
    copy.heads.push_back(selector_.open_list());
  return copy;
}

void IndexMirror::update(Copy& copy, const PageTable& table, size_t entries) {
  const IndexShape& shape = graph_.layers[copy.layer].index.value();
  for (const EntrySelector::ListId list : copy.heads) {
    while (!selector_.reserve(list, entries)) {
      if (copies_.size() == 1) {
        fail("The index of {} tokens does not fit on the board. Leave out --offload.",
             with_commas(entries * shape.entry_slots));
      }
      drop_oldest();
    }
  }
  const IndexLayout layout(graph_, copy.layer, kv_);
  std::vector<SentPage> pages = std::exchange(copy.pages, {});
  pages.resize(ceil_div(entries, layout.entries));
  std::vector<Transfer> transfers;
  for (size_t i = 0; i < pages.size(); ++i) {
    const PageId page = table.pages[i];
    if (pages[i].stamp != stamps_[page]) pages[i] = {stamps_[page]};
    for (size_t& e = pages[i].entries; e < std::min(layout.entries, entries - i * layout.entries);
         ++e) {
      for (size_t head = 0; head < shape.heads; ++head) {
        const auto [codes, step] = selector_.place(copy.heads[head], i * layout.entries + e);
        transfers.push_back({page, layout.entries_of(head) + e * layout.entry_bytes, codes,
                             round_up(shape.width, 4)});
        transfers.push_back({page, layout.steps_of(head) + e * sizeof(float) + 2, step, 2});
      }
    }
  }
  if (!transfers.empty()) send_(transfers);
  copy.pages = std::move(pages);
}

std::vector<std::vector<uint32_t>> IndexMirror::pick(NodeId id, const BatchRow& row,
                                                     const float* queries, const float* weights) {
  const Node& node = graph_.nodes[id];
  const Pick& op = std::get<Pick>(node.op);
  const size_t layer = node.layer.value();
  const IndexShape& shape = graph_.layers[layer].index.value();
  const size_t entries = row.slot(layer) / shape.entry_slots + 1;
  Copy& copy = copy_for(layer, row.table(layer));
  update(copy, row.table(layer), entries - op.last_kept);

  const size_t width = graph_.nodes[node.inputs[0]].width / shape.heads;
  std::vector<EntrySelector::Search> searches;
  for (size_t head = 0; head < shape.heads; ++head) {
    searches.push_back({copy.heads[head], op.first_kept, entries - op.last_kept,
                        op.budget / shape.entry_slots - op.first_kept - op.last_kept,
                        encoded(query_vectors(op, shape, {queries + head * width, width}))});
    if (weights) searches.back().weights = encoded({weights, width / shape.width});
  }
  std::vector<std::vector<uint32_t>> picks = selector_.best(searches);
  for (std::vector<uint32_t>& head : picks) head = with_kept(op, std::move(head), entries);
  return picks;
}

}  // namespace sluice
