#pragma once

#include "cpu/cache.h"

namespace sluice::cpu {

// One sequence's rows in a recurrent layer.
struct RecurrentRows {
  struct Row {
    const float* input;
    const float* rates;  // these two for the delta rule
    const float* strengths;
    float* out;
  };

  const PageTable* state;
  bool starts;  // its state is whatever the pages held before
  std::vector<Row> rows;
};

// The ops of a recurrent layer. Threads share out the pieces of the state, and each piece takes its
// sequence's rows in order.
class Recurrence {
 public:
  Recurrence(const Cache& cache, const Kernels& kernels, ThreadPool& pool)
      : cache_(cache), kernels_(kernels), pool_(pool), delta_rows_(pool.threads()) {}

  void convolve(const RecurrentShape& shape, const float* weights,
                std::span<const RecurrentRows> sequences);
  void delta_rule(const RecurrentShape& shape, const float* log_rates, const float* rate_biases,
                  std::span<const RecurrentRows> sequences);

 private:
  float* piece(const RecurrentRows& sequence, size_t first_page, const StatePieces::Kind& kind,
               size_t index) const;
  void prepare(const RecurrentShape& shape, const float* log_rates, const float* rate_biases,
               const RecurrentRows::Row& row, float* prepared) const;

  const Cache& cache_;
  const Kernels& kernels_;
  ThreadPool& pool_;
  std::vector<float> zeros_;
  Buffer prepared_;
  std::vector<std::vector<DeltaRow>> delta_rows_;  // for each thread
};

}  // namespace sluice::cpu
