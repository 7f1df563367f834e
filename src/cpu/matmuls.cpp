#include "cpu/matmuls.h"

#include "cpu/for_rows.h"

namespace sluice::cpu {
namespace {

size_t panels_of(const Matmul& job) { return ceil_div(job.outputs, lanes); }

// In bytes of weights for one row, the unit in which decoding pays.
size_t panel_cost(const Matmul& job) {
  return (job.main.panel_bytes + job.gate.panel_bytes) * ceil_div(job.rows, streamed_rows);
}

}  // namespace

Matmuls::Matmuls(const Kernels& kernels, ThreadPool& pool, size_t max_rows)
    : kernels_(kernels), pool_(pool) {
  for (size_t i = 0; i < pool.threads(); ++i)
    sums_.emplace_back(2 * memory_streams * max_rows * lanes * sizeof(float));
}

void Matmuls::run(std::vector<MatmulRequest>& requests) {
  prepared_in_use_ = 0;
  for (MatmulRequest& request : requests) {
    Matmul& job = request.job;
    job.rows = request.input.size();
    if (job.rows == 0) continue;
    job.main.input = prepare(request, job.main.format);
    if (job.gate.panels) job.gate.input = prepare(request, job.gate.format);
    job.residual = request.residual.empty() ? nullptr : request.residual.data();
    job.out = request.out.data();
  }
  share_out(requests);
  pool_.run(tasks_.size(), [&](size_t index, size_t thread) {
    const Task& task = tasks_[index];
    kernels_.matmul(*task.job, task.first_panel, task.end_panel, sums_[thread].floats());
  });
}

const std::byte* Matmuls::prepare(const MatmulRequest& request, Format format) {
  for (size_t i = 0; i < prepared_in_use_; ++i) {
    const Prepared& done = prepared_[i];
    if (done.format == format && done.request->input == request.input) return done.bytes.data();
  }
  if (prepared_in_use_ == prepared_.size()) prepared_.emplace_back();
  Prepared& fresh = prepared_[prepared_in_use_++];
  fresh.format = format;
  fresh.request = &request;
  const Matmul& job = request.job;
  fresh.bytes.reserve(kernels_.prepared_bytes(format, job.rows, job.columns));
  for_rows(pool_, job.rows, [&](size_t row) {
    kernels_.prepare_row(format, request.input[row], job.columns, row, job.rows,
                         fresh.bytes.data());
  });
  return fresh.bytes.data();
}

// Tasks start long, so that memory is read in long streams, and shrink so that threads end
// together.
void Matmuls::share_out(const std::vector<MatmulRequest>& requests) {
  constexpr size_t least_cost = size_t{32} << 10;
  size_t left = 0;
  for (const MatmulRequest& request : requests)
    left += panels_of(request.job) * panel_cost(request.job);
  tasks_.clear();
  for (const MatmulRequest& request : requests) {
    const Matmul& job = request.job;
    for (size_t panel = 0; job.rows > 0 && panel < panels_of(job);
         panel = tasks_.back().end_panel) {
      const size_t cost = std::max(least_cost, left / (2 * pool_.threads()));
      const size_t unit = job.rows <= streamed_rows ? memory_streams : 1;
      const size_t panels =
          std::min(round_up(ceil_div(cost, panel_cost(job)), unit), panels_of(job) - panel);
      tasks_.push_back({&job, panel, panel + panels});
      left -= panels * panel_cost(job);
    }
  }
}

}  // namespace sluice::cpu
