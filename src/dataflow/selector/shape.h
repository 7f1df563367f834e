#pragma once

#include <string>

#include "base/sizes.h"
#include "dataflow/memory_timing.h"
#include "plan/search_work.h"

// A selector is the fused kernel that scores an index and keeps the best. Each of its lanes reads
// one channel, in tokens of 32 bytes, and addresses count those.
namespace sluice::dataflow {

constexpr size_t token_bytes = 32;
constexpr size_t index_bits = 25;
constexpr uint32_t no_pick = (1U << index_bits) - 1;
constexpr size_t chunk_rows = 16;  // entries of a lane, that follow one token of steps
constexpr size_t postings_a_token = 4;
constexpr size_t most_orders = 65535;  // these two in a launch
constexpr size_t most_searches = 32;

// What a method asks of one.
struct SelectorNeeds {
  std::string method;
  size_t width = 0;  // of an entry; zero for postings
  size_t vectors = 0;
  bool is_signed = false;  // a query's codes may be below zero
  bool rectifies = false;
  size_t picks = 0;

  bool has_postings() const { return width == 0; }
};

struct SelectorShape {
  SelectorNeeds needs;
  size_t lanes = 1;
  size_t port_bits = 0;
  size_t chip_tokens = 0;   // the first of the index, which the chip keeps too
  size_t index_tokens = 0;  // after which come the orders, the queries and the picks
  size_t sum_rows = 0;      // in each bank of sums, for postings

  size_t parts() const { return 8 * token_bytes / port_bits; }
  size_t entry_tokens() const { return ceil_div(needs.width, token_bytes); }
  size_t chunk_entries() const { return chunk_rows * lanes; }
  size_t chunk_tokens() const { return 1 + chunk_rows * entry_tokens(); }
  size_t banks() const { return postings_a_token * lanes; }

  size_t query_tokens() const { return needs.vectors * (entry_tokens() + 1); }
  size_t pick_tokens() const { return ceil_div(needs.picks * sizeof(uint32_t), token_bytes); }
  size_t kept() const { return pick_tokens() * token_bytes / sizeof(uint32_t); }

  size_t orders_at() const { return index_tokens; }
  size_t queries_at(size_t search) const {
    return orders_at() + most_orders + 1 + search * query_tokens();
  }
  size_t picks_at(size_t search) const;

  uint64_t index_bytes() const { return lanes * index_tokens * token_bytes; }
  uint64_t channel_bytes() const { return round_up(picks_at(most_searches) * token_bytes, 4096); }

  // Of one launch, with the index in external memory and its scores in no order.
  double predicted_cycles(const plan::SearchWork& work, const MemoryTiming& timing) const;
};

}  // namespace sluice::dataflow
