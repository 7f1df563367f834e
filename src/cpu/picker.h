#pragma once

#include "cpu/page_index.h"
#include "memory/profile.h"

namespace sluice::cpu {

struct PickRow {
  const float* queries;
  const float* weights;  // for Scorer::rectified
  const PageTable* table;
  size_t slot;
  Picks* picks;  // left without heads if the budget covers every slot
};

// Runs a Pick node: the score step, and then the select step.
class Picker {
 public:
  // A row has `query_width` values in its queries.
  Picker(const Pick& op, size_t query_width, const PageIndex& index, const Kernels& kernels,
         ThreadPool& pool);

  void run(std::span<const PickRow> rows, Profile* profile) const;

  // Of the first index head, for each entry up to those that are always kept.
  std::vector<double> scores(const PickRow& row) const;

 private:
  // One index head's part in a row.
  struct Query {
    std::vector<float> values;
    std::vector<int8_t> codes;  // from 0 to 127: a signed vector is two, for its two signs
    double step = 1;
    std::vector<double> weights;
    std::vector<double> scores;
  };

  size_t entries_of(const PickRow& row) const { return row.slot / index_.shape.entry_slots + 1; }
  size_t scored_pages(const PickRow& row) const;
  Query query(const PickRow& row, size_t head) const;
  void multiply(const Query& query, const std::byte* page, const std::byte* next, size_t head,
                size_t entries, double* products) const;
  void score_bounds(const Query& query, const std::byte* page, const std::byte* next, size_t head,
                    std::span<double> scores) const;
  void score(const PickRow& row, size_t first_page, size_t end_page, std::span<Query> heads) const;
  std::vector<uint32_t> select(const PickRow& row, const Query& query) const;
  void run_together(std::span<const PickRow* const> rows, Profile* profile) const;

  const Pick& op_;
  const PageIndex& index_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  size_t head_width_;  // of a row's queries
  size_t vectors_;     // in a Query
  size_t signs_;       // the vectors of codes that each takes
};

}  // namespace sluice::cpu
