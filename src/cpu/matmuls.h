#pragma once

#include <vector>

#include "base/buffer.h"
#include "base/thread_pool.h"
#include "cpu/kernels/kernels.h"

namespace sluice::cpu {

// A Matmul that has its rows' addresses but no prepared input yet.
struct MatmulRequest {
  Matmul job;
  std::vector<const float*> input;
  std::vector<const float*> residual;
  std::vector<float*> out;
};

// Runs several products at once: prepares each distinct input once, then shares out the panels.
class Matmuls {
 public:
  Matmuls(const Kernels& kernels, ThreadPool& pool, size_t max_rows);

  void run(std::vector<MatmulRequest>& requests);

 private:
  struct Prepared {
    Format format;
    const MatmulRequest* request;
    size_t offset;
  };
  struct Task {
    const Matmul* job;
    size_t first_panel;
    size_t end_panel;
  };

  size_t place_input(const MatmulRequest& request, Format format);
  void prepare_inputs(std::vector<MatmulRequest>& requests);
  void share_out(const std::vector<MatmulRequest>& requests);

  const Kernels& kernels_;
  ThreadPool& pool_;
  std::vector<Buffer> sums_;  // for each thread
  std::vector<Prepared> prepared_;
  size_t prepared_size_ = 0;
  Buffer prepared_bytes_;
  std::vector<Task> tasks_;
};

}  // namespace sluice::cpu
