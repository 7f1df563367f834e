// Prints a GPU's bandwidth, and cuBLASLt's time for some products in f16. Compiled, never run.
//
//   sluice-gpu-limits ROWS OUTPUTS COLUMNS [OUTPUTS COLUMNS]...

#include <cublasLt.h>
#include <cuda_runtime_api.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/random.h"
#include "base/stopwatch.h"
#include "tensor/half.h"

namespace sluice {
namespace {

constexpr size_t buffer_bytes = size_t{512} << 20;  // far more than any cache
constexpr size_t workspace_bytes = size_t{32} << 20;

void check(cudaError_t status) {
  if (status != cudaSuccess) fail("CUDA failed: {}.", cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail("cuBLASLt failed: {}.", cublasLtGetStatusString(status));
}

// The process is short, so it frees nothing. Zeros would draw less power, and run faster.
void* seeded_halves() {
  std::vector<uint16_t> values(buffer_bytes / sizeof(uint16_t));
  for (size_t i = 0; i < values.size(); ++i) values[i] = to_f16(random_signed(1, i));
  void* address = nullptr;
  check(cudaMalloc(&address, buffer_bytes));
  check(cudaMemcpy(address, values.data(), buffer_bytes, cudaMemcpyHostToDevice));
  return address;
}

template <class Work>
double median_seconds(Work work) {
  constexpr size_t repeats = 20;
  std::vector<double> times(7);
  for (double& seconds : times) {
    const Stopwatch watch;
    for (size_t i = 0; i < repeats; ++i) work();
    check(cudaDeviceSynchronize());
    seconds = watch.seconds() / repeats;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

cublasLtMatrixLayout_t layout_of(size_t height, size_t width) {
  if (height * width * sizeof(uint16_t) > buffer_bytes) fail("A matrix may have 512 MiB.");
  cublasLtMatrixLayout_t layout = nullptr;
  check(
      cublasLtMatrixLayoutCreate(&layout, CUDA_R_16F, height, width, static_cast<int64_t>(height)));
  return layout;
}

void measure(const std::vector<size_t>& sizes) {
  void* workspace = nullptr;
  check(cudaMalloc(&workspace, workspace_bytes));
  void* const weights = seeded_halves();
  void* const input = seeded_halves();
  void* const out = seeded_halves();
  cublasLtHandle_t library = nullptr;
  check(cublasLtCreate(&library));
  cublasLtMatmulDesc_t product = nullptr;
  check(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const cublasOperation_t transposed = CUBLAS_OP_T;
  check(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                       sizeof transposed));

  std::vector<double> seconds;
  for (size_t i = 1; i + 1 < sizes.size(); i += 2) {
    auto* const of_weights = layout_of(sizes[i + 1], sizes[i]);
    auto* const of_input = layout_of(sizes[i + 1], sizes[0]);
    auto* const of_out = layout_of(sizes[i], sizes[0]);
    const float one = 1;
    const float zero = 0;
    seconds.push_back(median_seconds([&] {
      check(cublasLtMatmul(library, product, &one, weights, of_weights, input, of_input, &zero, out,
                           of_out, out, of_out, nullptr, workspace, workspace_bytes, nullptr));
    }));
  }
  // A copy reads each byte and writes it.
  const double copy = median_seconds(
      [&] { check(cudaMemcpyAsync(out, input, buffer_bytes, cudaMemcpyDeviceToDevice)); });
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  fmt::print("{{\"name\": \"{}\", \"bandwidth\": {}, \"seconds\": [{}]}}\n", properties.name,
             2 * buffer_bytes / copy, fmt::join(seconds, ", "));
}

}  // namespace
}  // namespace sluice

int main(int count, char** arguments) try {
  std::vector<size_t> sizes;
  for (int i = 1; i < count; ++i) sizes.push_back(std::stoul(arguments[i]));
  sluice::measure(sizes);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
