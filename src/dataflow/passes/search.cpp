#include "dataflow/passes/search.h"

#include <algorithm>

#include "base/error.h"
#include "dataflow/emit/resources.h"
#include "dataflow/printer.h"
#include "dataflow/timing.h"
#include "dataflow/verifier.h"

namespace sluice::dataflow {
namespace {

constexpr double budgets[] = {0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.02, 0};

// A larger design must be faster by this share to be worth it.
constexpr double least_gain = 0.005;

// Converters may take a quarter of the block RAM.
uint64_t usual_converter_bytes(const Resources& board) {
  constexpr double bram_bytes = 4608;
  return static_cast<uint64_t>(board.brams * bram_bytes / 4);
}

struct Shortage {
  const plan::ResourceKind* kind = nullptr;
  double share = 0;
};

Shortage scarcest(const Resources& used, const Resources& capacity) {
  Shortage worst;
  for (const plan::ResourceKind& kind : plan::resource_kinds) {
    const double share = used.*kind.member / std::max(capacity.*kind.member, 0.5);
    if (share > worst.share) worst = {&kind, share};
  }
  return worst;
}

class Search {
 public:
  Search(const Design& lowered, const SearchSettings& settings)
      : lowered_(lowered), settings_(settings) {}

  Searched run() {
    Candidate start{.tiling = {.span = std::min(settings_.slot + 1, lowered_.longest_span())},
                    .converter_bytes = settings_.converter_bytes.value_or(
                        usual_converter_bytes(lowered_.board.fabric.resources))};
    try_budgets(start);
    // Without converters, and with the least FIFOs, a design may yet fit.
    if (fitting_.empty()) {
      start.is_conservative = true;
      if (!settings_.converter_bytes) start.converter_bytes = 0;
      try_budgets(start);
    }
    if (fitting_.empty()) throw DoesNotFit(nearest_miss_.value());

    for (const Kernel& kernel : lowered_.kernels) {
      if (!kernel.as<Multiply>() || kernel.is_in_head) continue;
      Candidate flipped = pareto().back();
      flipped.tiling.outer_reducers.push_back(kernel.name);
      try_one(flipped);
    }
    try_budgets(pareto().back());
    Candidate resized = pareto().back();
    resized.is_conservative = !resized.is_conservative;
    try_one(resized);

    Searched result{.pareto = pareto()};
    try {
      result.design = build(result.pareto.back(), true);
    } catch (const DoesNotFit&) {
      fail("The design does not fit with these depths. Give --fifo smaller ones.");
    }
    return result;
  }

 private:
  Design build(const Candidate& candidate, bool is_chosen) const {
    Design design = lowered_;
    const auto check = [&] {
      verify(design);
      if (is_chosen && settings_.on_pass) settings_.on_pass(design);
    };
    check();
    tile(design, candidate.tiling);
    check();
    fuse(design, candidate.converter_bytes);
    check();
    make_movers(design);
    check();
    FifoSizing sizing{candidate.is_conservative, candidate.tiling.span};
    if (is_chosen) sizing.fixed = settings_.fifo_depths;
    size_fifos(design, sizing);
    check();
    allocate(design);
    check();
    check_fit(design);
    design.after = Pass::search;
    check();
    return design;
  }

  static void check_fit(const Design& design) {
    const Board& board = design.board;
    const auto check = [&](const Resources& used, const Resources& capacity, double limit,
                           const std::string& where) {
      const auto [kind, share] = scarcest(used, capacity);
      if (share <= limit) return;
      throw DoesNotFit(
          fmt::format(
              "This design needs {} {}, but {} has {}, of which a design may take {:.0f}%. Try a "
              "smaller --context, a smaller model or a larger board.",
              with_commas(static_cast<uint64_t>(used.*kind->member)), kind->name, where,
              with_commas(static_cast<uint64_t>(capacity.*kind->member)), 100 * limit),
          share / limit);
    };
    check(resources_of(design), board.fabric.resources, usable_share, "the " + board.name);
    for (const Resources& die : resources_by_die(design))
      check(die, board.fabric.resources * (1.0 / board.fabric.dies), 1,
            "a die of the " + board.name);
  }

  void try_budgets(Candidate candidate) {
    for (const double budget : budgets) {
      candidate.tiling.budget = budget;
      try_one(candidate);
    }
  }

  void try_one(Candidate candidate) {
    Design tiled = lowered_;
    tile(tiled, candidate.tiling);
    const std::string key = fmt::format("{} {} {}", candidate.converter_bytes,
                                        candidate.is_conservative, to_string(tiled));
    if (std::ranges::count(tried_, key) > 0) return;
    tried_.push_back(key);
    if (settings_.on_candidate) settings_.on_candidate(tried_.size());
    try {
      const Design design = build(candidate, false);
      candidate.resources = resources_of(design);
      candidate.fullness = scarcest(candidate.resources, design.board.fabric.resources).share;
      candidate.cycles = Stopclock(design.layers, predictor(design))
                             .cycles({design.layers.count(), 1, 1, settings_.slot});
      fitting_.push_back(std::move(candidate));
    } catch (const DoesNotFit& error) {
      if (!nearest_miss_ || error.excess < nearest_miss_->excess) nearest_miss_ = error;
    }
  }

  std::vector<Candidate> pareto() const {
    std::multimap<std::pair<double, uint64_t>, Candidate> by_size;
    for (const Candidate& candidate : fitting_)
      by_size.emplace(std::pair(candidate.fullness, candidate.cycles), candidate);
    std::vector<Candidate> kept;
    for (auto& [size, candidate] : by_size) {
      if (kept.empty() || candidate.cycles < (1 - least_gain) * kept.back().cycles)
        kept.push_back(std::move(candidate));
    }
    return kept;
  }

  const Design& lowered_;
  const SearchSettings& settings_;
  std::vector<std::string> tried_;
  std::vector<Candidate> fitting_;
  std::optional<DoesNotFit> nearest_miss_;
};

}  // namespace

Searched search(const Design& lowered, const SearchSettings& settings) {
  return Search(lowered, settings).run();
}

}  // namespace sluice::dataflow
