#include <cstring>
#include <map>
#include <utility>

#include "dataflow/selector/link.h"
#include "dataflow/selector/selectors.h"

namespace sluice::dataflow {
namespace {

// Passages are dealt to the banks in turn, and scored a tile at a time: as many as the banks have
// rows for. A term's postings go to the board when a query first has it, and stay until that is
// full.
class BoardPostings final : public PassageSelector {
 public:
  BoardPostings(const std::filesystem::path& folder, const Manifest& manifest,
                const CardSettings& settings)
      : link_(folder, manifest, settings),
        shape_(link_.shape),
        tile_passages_(shape_.banks() * shape_.sum_rows) {
    // The sums hold anything at first.
    const std::array orders = {sweep(0, tile_passages_, 0), Order()};
    link_.run(orders, std::array<size_t, 1>{});
  }

  size_t most_picks() const override { return shape_.kept(); }

  std::vector<uint32_t> best(std::span<const Term> terms, size_t passages, size_t count) override {
    const size_t tiles = ceil_div(passages, tile_passages_);
    if (passages > no_pick || tiles * (terms.size() + 1) >= most_orders) {
      fail("The board cannot search {} passages for {} words. Leave out --offload.",
           with_commas(passages), with_commas(terms.size()));
    }
    const std::lock_guard lock(link_.mutex);
    const auto store_all = [&] {
      return std::ranges::all_of(terms, [&](const Term& term) { return store(term, tiles); });
    };
    if (!store_all()) {
      stored_.clear();
      used_ = 0;
      if (!store_all()) fail("This query's postings do not fit on the board. Leave out --offload.");
    }
    std::vector<Order> orders;
    for (size_t tile = 0; tile < tiles; ++tile) {
      const size_t before = orders.size();
      for (const Term& term : terms) {
        Run& run = stored_.at(term.id)[tile];
        if (run.tokens == 0) continue;
        orders.push_back(link_.reading(run.address, run.tokens, run.kept));
        orders.back().repeats = term.repeats;
      }
      const size_t first = tile * tile_passages_;
      if (orders.size() > before)
        orders.push_back(sweep(first, std::min(tile_passages_, passages - first), passages));
    }
    orders.emplace_back();
    return link_.run(orders, {&count, 1})[0];
  }

 private:
  // One term's postings in one tile.
  struct Run {
    size_t address = 0;
    size_t tokens = 0;
    size_t kept = 0;
  };

  Order sweep(size_t first, size_t passages, size_t end) const {
    return {.tokens = static_cast<uint32_t>(ceil_div(passages, shape_.banks())),
            .first = static_cast<uint32_t>(first),
            .end = static_cast<uint32_t>(end),
            .flags = Order::inside | Order::special};
  }

  // False if the board is full.
  bool store(const Term& term, size_t tiles) {
    if (stored_.contains(term.id)) return true;
    const auto passage_of = [&](size_t i) -> size_t {
      return term.passages.empty() ? i : term.passages[i];
    };
    std::vector<Run> runs(tiles);
    for (size_t tile = 0, i = 0; tile < tiles; ++tile) {
      std::vector<std::vector<uint64_t>> banks(shape_.banks());
      for (; i < term.impacts.size() && passage_of(i) / tile_passages_ == tile; ++i) {
        const uint64_t row = passage_of(i) % tile_passages_ / banks.size();
        if (term.impacts[i] > 0)
          banks[passage_of(i) % banks.size()].push_back(row << 32 | term.impacts[i]);
      }
      const size_t tokens = std::ranges::max(banks, {}, &std::vector<uint64_t>::size).size();
      if (used_ + tokens > shape_.index_tokens) return false;
      for (size_t bank = 0; bank < banks.size(); ++bank) {
        // An impact of zero adds nothing.
        banks[bank].resize(tokens);
        for (size_t t = 0; t < tokens; ++t) {
          std::memcpy(link_.token(bank / postings_a_token, used_ + t) +
                          bank % postings_a_token * sizeof(uint64_t),
                      &banks[bank][t], sizeof(uint64_t));
        }
      }
      if (tokens > 0) link_.send(used_, tokens, shape_.lanes);
      runs[tile] = {std::exchange(used_, used_ + tokens), tokens};
    }
    stored_[term.id] = std::move(runs);
    return true;
  }

  SelectorLink link_;
  const SelectorShape& shape_;
  size_t tile_passages_;
  std::map<uint64_t, std::vector<Run>> stored_;
  size_t used_ = 0;
};

}  // namespace

std::unique_ptr<PassageSelector> open_passage_selector(const std::filesystem::path& folder,
                                                       const Manifest& manifest,
                                                       const CardSettings& settings) {
  return std::make_unique<BoardPostings>(folder, manifest, settings);
}

}  // namespace sluice::dataflow
