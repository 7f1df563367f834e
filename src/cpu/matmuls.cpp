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
  for (MatmulRequest& request : requests) {
    Matmul& job = request.job;
    job.rows = request.input.size();
    job.residual = request.residual.empty() ? nullptr : request.residual.data();
    job.out = request.out.data();
  }
  prepare_inputs(requests);
  share_out(requests);
  pool_.run(tasks_.size(), [&](size_t index, size_t thread) {
    const Task& task = tasks_[index];
    kernels_.matmul(*task.job, task.first_panel, task.end_panel, sums_[thread].floats());
  });
}

// Returns its offset in prepared_bytes_.
size_t Matmuls::place_input(const MatmulRequest& request, Format format) {
  for (const Prepared& placed : prepared_) {
    if (placed.format == format && placed.request->input == request.input) return placed.offset;
  }
  prepared_.push_back({format, &request, prepared_size_});
  prepared_size_ +=
      round_up(kernels_.prepared_bytes(format, request.job.rows, request.job.columns), 64);
  return prepared_.back().offset;
}

void Matmuls::prepare_inputs(std::vector<MatmulRequest>& requests) {
  prepared_.clear();
  prepared_size_ = 0;
  std::vector<std::pair<Product*, size_t>> offsets;
  for (MatmulRequest& request : requests) {
    for (Product* product : {&request.job.main, &request.job.gate}) {
      if (product->panels) offsets.emplace_back(product, place_input(request, product->format));
    }
  }
  prepared_bytes_.reserve(prepared_size_);
  for (const auto& [product, offset] : offsets) product->input = prepared_bytes_.data() + offset;

  std::vector<std::pair<const Prepared*, size_t>> rows;
  for (const Prepared& prepared : prepared_) {
    for (size_t row = 0; row < prepared.request->job.rows; ++row) rows.emplace_back(&prepared, row);
  }
  for_rows(pool_, rows.size(), [&](size_t i) {
    const auto [prepared, row] = rows[i];
    const Matmul& job = prepared->request->job;
    kernels_.prepare_row(prepared->format, prepared->request->input[row], job.columns, row,
                         job.rows, prepared_bytes_.data() + prepared->offset);
  });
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
