#include "cpu/picker.h"

#include <algorithm>
#include <cmath>

#include "memory/picking.h"
#include "memory/select.h"

namespace sluice::cpu {
namespace {

using Scorer = Pick::Scorer;

// The scores of so many rows are held at once.
constexpr size_t rows_together = 16;
constexpr size_t pages_a_task = 32;

}  // namespace

Picker::Picker(const Pick& op, size_t query_width, const PageIndex& index, const Kernels& kernels,
               ThreadPool& pool)
    : op_(op),
      index_(index),
      kernels_(kernels),
      pool_(pool),
      head_width_(query_width / index.shape.heads),
      vectors_(vector_count(op, index.shape, query_width)),
      signs_(op.scorer == Scorer::bound ? 1 : 2) {}

size_t Picker::scored_pages(const PickRow& row) const {
  return ceil_div(entries_of(row) - op_.last_kept, index_.layout.entries);
}

Picker::Query Picker::query(const PickRow& row, size_t head) const {
  const size_t width = index_.shape.width;
  Query query{
      .values = query_vectors(op_, index_.shape, {row.queries + head * head_width_, head_width_}),
      .scores = std::vector<double>(entries_of(row) - op_.last_kept)};
  if (row.weights) query.weights.assign(row.weights, row.weights + vectors_);
  if (index_.in_floats) return query;

  std::vector<int8_t> codes(query.values.size());
  query.step = encode_entry(query.values, Rounding::nearest, codes.data());
  const size_t stride = index_.layout.entry_bytes;
  query.codes.resize(signs_ * vectors_ * stride);
  for (size_t v = 0; v < signs_ * vectors_; ++v) {
    const int sign = v < vectors_ ? 1 : -1;
    for (size_t i = 0; i < width; ++i)
      query.codes[v * stride + i] =
          static_cast<int8_t>(std::max(sign * codes[v % vectors_ * width + i], 0));
  }
  if (row.weights) {
    query.step *= encode_entry({row.weights, vectors_}, Rounding::nearest, codes.data());
    query.weights.assign(codes.begin(), codes.begin() + vectors_);
  }
  return query;
}

// Leaves products[entry * vectors_ + vector], without the query's step.
void Picker::multiply(const Query& query, const std::byte* page, const std::byte* next, size_t head,
                      size_t entries, double* products) const {
  const size_t stride = index_.layout.entry_bytes;
  const size_t width = index_.shape.width;
  const size_t offset = index_.layout.entries_of(head);
  if (index_.in_floats) {
    for (size_t i = 0; i < entries * vectors_; ++i) {
      products[i] =
          kernels_.dot(reinterpret_cast<const float*>(page + offset + i / vectors_ * stride),
                       &query.values[i % vectors_ * width], width);
    }
    return;
  }
  const size_t count = signs_ * vectors_;
  __builtin_prefetch(next + index_.layout.steps_of(head));
  kernels_.score_codes({page + offset, entries},
                       {reinterpret_cast<const std::byte*>(query.codes.data()), count}, stride,
                       next + offset, products);
  const auto* steps = reinterpret_cast<const float*>(page + index_.layout.steps_of(head));
  for (size_t e = 0; e < entries; ++e) {
    for (size_t v = 0; v < vectors_; ++v) {
      const double negative = signs_ > 1 ? products[e * count + vectors_ + v] : 0;
      products[e * vectors_ + v] = (products[e * count + v] - negative) * steps[e];
    }
  }
}

// Most of the scoring in a long context is this case, so one kernel does all of it.
void Picker::score_bounds(const Query& query, const std::byte* page, const std::byte* next,
                          size_t head, std::span<double> scores) const {
  const size_t entries = index_.layout.entries_of(head);
  const size_t steps = index_.layout.steps_of(head);
  __builtin_prefetch(next + steps);
  kernels_.score_bounds({page + entries, scores.size()},
                        reinterpret_cast<const float*>(page + steps),
                        {reinterpret_cast<const std::byte*>(query.codes.data()), vectors_},
                        index_.layout.entry_bytes, next + entries, scores.data());
}

// A page's entries lie together, so it takes every head of one page before the next.
void Picker::score(const PickRow& row, size_t first_page, size_t end_page,
                   std::span<Query> heads) const {
  const std::vector<PageId>& pages = row.table->pages;
  std::vector<double> products(index_.layout.entries * signs_ * vectors_);
  for (size_t page = first_page; page < end_page; ++page) {
    const size_t first = page * index_.layout.entries;
    const size_t count = std::min(index_.layout.entries, heads[0].scores.size() - first);
    const std::byte* bytes = index_.page(pages[page]);
    const std::byte* next = index_.page(pages[std::min(page + 1, end_page - 1)]);
    for (size_t head = 0; head < heads.size(); ++head) {
      Query& query = heads[head];
      if (op_.scorer == Scorer::bound && !index_.in_floats) {
        score_bounds(query, bytes, next, head, std::span(query.scores).subspan(first, count));
        continue;
      }
      multiply(query, bytes, next, head, count, products.data());
      for (size_t e = 0; e < count; ++e) {
        const auto of_entry = std::span(products).subspan(e * vectors_, vectors_);
        double& total = query.scores[first + e];
        if (op_.scorer != Scorer::rectified) {
          total = std::ranges::max(of_entry);
          continue;
        }
        for (size_t v = 0; v < vectors_; ++v)
          total += query.weights[v] * std::max(of_entry[v], 0.0);
      }
    }
  }
}

std::vector<double> Picker::scores(const PickRow& row) const {
  Query first = query(row, 0);
  score(row, 0, scored_pages(row), {&first, 1});
  for (double& value : first.scores) value *= first.step;
  return first.scores;
}

std::vector<uint32_t> Picker::select(const PickRow& row, const Query& query) const {
  const auto open = std::span(query.scores).subspan(op_.first_kept);
  std::vector<uint32_t> picked =
      op_.threshold
          ? at_least(softmax(open, query.step / std::sqrt(index_.shape.width)), *op_.threshold)
          : top_k(open, op_.budget / index_.shape.entry_slots - op_.first_kept - op_.last_kept);
  for (uint32_t& entry : picked) entry += op_.first_kept;
  return with_kept(op_, std::move(picked), entries_of(row));
}

void Picker::run_together(std::span<const PickRow* const> rows, Profile* profile) const {
  const size_t heads = index_.shape.heads;
  std::vector<Query> queries(rows.size() * heads);
  {
    Timed timed(profile, MemoryStep::score, "score_index");
    pool_.run(queries.size(),
              [&](size_t i, size_t) { queries[i] = query(*rows[i / heads], i % heads); });
    std::vector<std::pair<size_t, size_t>> tasks;
    for (size_t r = 0; r < rows.size(); ++r) {
      const size_t pages = scored_pages(*rows[r]);
      for (size_t page = 0; page < pages; page += pages_a_task) tasks.emplace_back(r, page);
      const double entries = pages * heads * index_.layout.entries;
      timed.flops += 2 * entries * vectors_ * index_.shape.width;
      timed.bytes += entries * (index_.layout.entry_bytes + sizeof(float));
    }
    pool_.run(tasks.size(), [&](size_t task, size_t) {
      const auto [r, first] = tasks[task];
      score(*rows[r], first, std::min(first + pages_a_task, scored_pages(*rows[r])),
            std::span(queries).subspan(r * heads, heads));
    });
  }
  Timed timed(profile, MemoryStep::select, op_.threshold ? "threshold" : "top_k");
  for (const PickRow* row : rows)
    *row->picks = {index_.shape.entry_slots, std::vector<std::vector<uint32_t>>(heads)};
  for (const Query& query : queries) timed.flops += query.scores.size();
  timed.bytes = timed.flops * sizeof(double);
  pool_.run(queries.size(), [&](size_t i, size_t) {
    rows[i / heads]->picks->heads[i % heads] = select(*rows[i / heads], queries[i]);
  });
}

void Picker::run(std::span<const PickRow> rows, Profile* profile) const {
  std::vector<const PickRow*> picking;
  for (const PickRow& row : rows) {
    if (must_pick(op_, index_.shape, row.slot)) picking.push_back(&row);
  }
  for (size_t i = 0; i < picking.size(); i += rows_together)
    run_together(std::span(picking).subspan(i, std::min(rows_together, picking.size() - i)),
                 profile);
}

}  // namespace sluice::cpu
