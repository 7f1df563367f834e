#pragma once

#include <cstdlib>

#include "cuda/cuda_executor.h"
#include "cuda/layout.h"
#include "support/emulated_gpu.h"
#include "support/tiny_model.h"

namespace sluice {

inline const auto every_device = testing::Values<std::string>("cpu", "emulated", "gpu");

// Its tests run on each executor. Without a GPU, those for it skip, unless SLUICE_NEEDS_GPU is set.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "emulated") gpu_ = std::make_shared<EmulatedGpu>();
    try {
      if (GetParam() == "gpu") gpu_ = cuda::open_gpu();
    } catch (const Error& error) {
      if (std::getenv("SLUICE_NEEDS_GPU")) throw;
      GTEST_SKIP() << error.what();
    }
  }

  bool is_cpu() const { return !gpu_; }
  bool runs(std::string_view model) const {
    return is_cpu() || !(model.starts_with("gemma4") || model.starts_with("gpt_oss"));
  }

  std::span<const Format> formats() const {
    return is_cpu() ? std::span<const Format>(all_formats) : cuda::tiled_formats;
  }

  std::unique_ptr<HostExecutor> load(const Graph& graph, const WeightSource& weights,
                                     const ExecutorSettings& settings) const {
    return gpu_ ? cuda::make_executor(graph, weights, settings, gpu_)
                : cpu::make_executor(graph, weights, settings, *cpu::chosen_isa().kernels);
  }

  std::unique_ptr<HostExecutor> load(const TinyModel& model, Format kv = Format::f32,
                                     EntrySelector* selector = nullptr) const {
    return load(
        model.graph, *model.weights,
        {.kv = kv, .pages = test_pages, .max_rows = 1024, .threads = 2, .selector = selector});
  }

 private:
  std::shared_ptr<cuda::Gpu> gpu_;
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument names a class
#define SLUICE_ON_EVERY_DEVICE(Suite) \
  class Suite : public OnDevice {};   \
  INSTANTIATE_TEST_SUITE_P(, Suite, every_device, [](const auto& test) { return test.param; })
// NOLINTEND(bugprone-macro-parentheses)

// Whatever an earlier sequence left in a page must not matter.
inline void poison(Executor& executor) {
  const std::vector<std::byte> nans(executor.layout().bytes, std::byte{0xFF});
  for (PageId page = 0; page < test_pages; ++page) executor.import_page(page, nans);
}

}  // namespace sluice
