#include "dataflow/device/handover.h"

#include <algorithm>
#include <set>

namespace sluice::dataflow {
namespace {

// A group's rows from `begin` to `end`.
RowGroup part_of(RowGroup group, size_t begin, size_t end) {
  const auto cut = [&](auto& list) {
    list.resize(end);
    list.erase(list.begin(), list.begin() + begin);
  };
  const size_t first_wanted = group.rows() - group.logit_rows;
  group.logit_rows = end - std::clamp(first_wanted, begin, end);
  group.picking_rows = 0;
  cut(group.positions);
  cut(group.tokens);
  for (LayerRows& layer : group.layers) cut(layer.slots);
  return group;
}

class Handover final : public Executor {
 public:
  Handover(const Graph& graph, std::unique_ptr<HostExecutor> host, std::unique_ptr<Executor> design)
      : graph_(graph), host_(std::move(host)), design_(std::move(design)) {}

  std::span<const float> run(const Batch& batch) override {
    Batch prompts;
    Batch answers;
    for (const RowGroup& group : batch.groups) {
      const size_t first = group.rows() - group.picking_rows;
      if (first > 0) prompts.groups.push_back(part_of(group, 0, first));
      if (first < group.rows()) answers.groups.push_back(part_of(group, first, group.rows()));
    }
    std::span<const float> read =
        prompts.groups.empty() ? std::span<const float>() : host_->run(prompts);
    for (const RowGroup& group : prompts.groups) {
      for (const auto& [slots, table] : group.layers) {
        for (const uint32_t slot : slots) unsent_.insert(table.page_of(slot));
      }
    }
    for (const RowGroup& group : answers.groups) hand_over(group);
    std::span<const float> written = design_->run(answers);

    logits_.clear();
    for (const RowGroup& group : batch.groups) {
      const size_t answered = std::min(group.logit_rows, group.picking_rows);
      for (const auto& [from, rows] :
           {std::pair(&read, group.logit_rows - answered), {&written, answered}}) {
        std::ranges::copy(from->first(rows * graph_.vocabulary()), std::back_inserter(logits_));
        *from = from->subspan(rows * graph_.vocabulary());
      }
    }
    return logits_;
  }

  std::span<const float> attention_shares() const override { return {}; }
  std::span<const std::vector<float>> glimpses() const override { return {}; }
  const PageLayout& layout() const override { return host_->layout(); }

  void fill_page(size_t layer, PageId page, std::span<const float> slots) override {
    host_->fill_page(layer, page, slots);
    unsent_.insert(page);
  }

  void export_page(PageId page, std::span<std::byte> into) const override {
    host_->export_page(page, into);
  }

  void import_page(PageId page, std::span<const std::byte> from) override {
    host_->import_page(page, from);
    unsent_.insert(page);
  }

 private:
  void hand_over(const RowGroup& group) {
    for (size_t layer = 0; layer < group.layers.size(); ++layer) {
      const auto& [slots, table] = group.layers[layer];
      const KvShape& shape = graph_.layers[layer].cache;
      const size_t width = 2 * shape.heads * shape.head_dim;
      for (size_t i = table.first; i < table.end(); ++i) {
        const PageId page = table.pages[i - table.first];
        if (unsent_.erase(page) == 0 || i * page_slots >= slots[0]) continue;
        std::vector<float> values(page_slots * width);
        const size_t filled = std::min(page_slots, slots[0] - i * page_slots);
        host_->read_page(layer, page, std::span(values).first(filled * width));
        design_->fill_page(layer, page, values);
      }
    }
  }

  const Graph& graph_;
  std::unique_ptr<HostExecutor> host_;
  std::unique_ptr<Executor> design_;
  std::set<PageId> unsent_;
  std::vector<float> logits_;
};

}  // namespace

std::unique_ptr<Executor> make_handover(const Graph& graph, std::unique_ptr<HostExecutor> host,
                                        std::unique_ptr<Executor> design) {
  return std::make_unique<Handover>(graph, std::move(host), std::move(design));
}

}  // namespace sluice::dataflow
