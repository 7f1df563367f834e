#include "dataflow/device/board_executor.h"

#include <utility>

#include "dataflow/device/design_executor.h"
#include "dataflow/device/driver.h"

namespace sluice::dataflow {
namespace {

class BoardExecutor final : public DesignExecutor {
 public:
  BoardExecutor(const std::filesystem::path& folder, const Manifest& manifest, const Graph& model,
                const WeightSource& weights, const CardSettings& settings)
      : DesignExecutor(model, weights, Format::f16),
        manifest_(manifest),
        on_work_(settings.on_work),
        board_(folder, manifest, settings) {}

  void export_page(PageId page, std::span<std::byte> into) const override {
    std::ranges::fill(into, std::byte{});
    for_each_run(page, into, [&](auto&&... run) { board_.read(run...); });
  }

  void import_page(PageId page, std::span<const std::byte> from) override {
    for_each_run(page, from, [&](auto&&... run) { board_.write(run...); });
  }

 private:
  // On the board, a slot's keys or values are one run of words for each pass of attention.
  template <class Byte, class Move>
  void for_each_run(PageId page, std::span<Byte> bytes, Move move) const {
    const size_t passes = manifest_.cache_passes;
    const size_t run_bytes = key_width() * sizeof(Short) / passes;
    for (size_t i = 0; i < page_slots * 2 * passes; ++i) {
      const Placement& place = i / passes % 2 == 0 ? manifest_.keys : manifest_.values;
      const size_t words = place.words / passes;
      move(place, i % passes * place.stride + (page * page_slots + i / passes / 2) * words, words,
           bytes.subspan(i * run_bytes, run_bytes));
    }
  }

  void send_pages(const RowGroup& group) {
    for (size_t layer = 0; layer < group.layers.size(); ++layer) {
      const PageTable& table = group.layers[layer].table;
      for (size_t entry = table.first; entry < table.end(); ++entry) {
        const PageId page = table.pages[entry - table.first];
        invariant(page < manifest_.pages, "the design has no such page");
        const auto [sent, is_new] = sent_pages_.try_emplace({layer, entry}, page);
        if (is_new || std::exchange(sent->second, page) != page)
          board_.set_page(layer, entry, page);
      }
    }
  }

  void append_logits(size_t row, std::vector<Fixed>& logits) const {
    const Placement& place = manifest_.logits;
    std::vector<uint64_t> padded(place.words * place.channels * place.fields);
    board_.read(place, row * place.stride, place.words, std::as_writable_bytes(std::span(padded)));
    std::ranges::transform(std::span(padded).first(graph().vocabulary()),
                           std::back_inserter(logits), wrapped);
  }

  std::vector<Fixed> run_layers(const RowGroup& group, std::vector<Fixed> rows) override {
    const size_t width = graph().residual_width();
    const size_t first_wanted = group.rows() - group.logit_rows;
    const uint64_t expected =
        group.rows() * manifest_.row_cycles + group.logit_rows * manifest_.head_cycles;
    uint64_t spent = 0;
    const auto report = [&](uint64_t cycles) {
      if (on_work_) on_work_(spent + cycles, std::max(expected, spent + cycles + 1));
    };
    send_pages(group);
    std::vector<Fixed> logits;
    for (size_t first = 0; first < group.rows(); first += launch_rows) {
      const size_t count = std::min(launch_rows, group.rows() - first);
      const size_t unwanted = std::clamp(first_wanted, first, first + count) - first;
      const Placement& place = manifest_.residual;
      for (size_t i = 0; i < count; ++i) {
        board_.write(place, i * place.stride, place.words,
                     std::as_bytes(std::span(rows).subspan((first + i) * width, width)));
      }
      spent += board_.launch(
          {graph().layers.size(), count, count - unwanted, group.positions[first]}, report);
      for (size_t i = unwanted; i < count; ++i) append_logits(i, logits);
    }
    if (on_work_) on_work_(spent, spent);
    return logits;
  }

  Manifest manifest_;
  decltype(CardSettings::on_work) on_work_;
  Driver board_;
  std::map<std::pair<size_t, size_t>, PageId> sent_pages_;  // by layer and entry
};

}  // namespace

std::unique_ptr<Executor> make_board_executor(const std::filesystem::path& folder,
                                              const Manifest& manifest, const Graph& graph,
                                              const WeightSource& weights,
                                              const CardSettings& settings) {
  return std::make_unique<BoardExecutor>(folder, manifest, graph, weights, settings);
}

}  // namespace sluice::dataflow
