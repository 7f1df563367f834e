// Compiled, never run. The runtime is linked statically, and looks for a driver only when it is
// first called.

#include <cuda_runtime.h>
#include <dlfcn.h>

#include "cuda/gpu.h"
#include "cuda/kernels/table.h"
#include "sluice/error.h"

namespace sluice::cuda {
namespace {

constexpr int least_capability = 8;

template <class Body, class Task>
__global__ void __launch_bounds__(Body::most_threads) enter(const __grid_constant__ Task task) {
  Body::run(task);
}

void check(cudaError_t status, const char* work) {
  if (status == cudaSuccess) return;
  throw Error(std::string("The GPU failed to ") + work + ": " + cudaGetErrorString(status) +
              ". Try --device cpu.");
}

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

class NvidiaGpu final : public Gpu {
 public:
  NvidiaGpu() {
    cudaDeviceProp properties{};
    if (const cudaError_t status = cudaGetDeviceProperties(&properties, 0); status != cudaSuccess) {
      throw Error("--device cuda needs an NVIDIA GPU and a driver for CUDA " +
                  std::to_string(CUDART_VERSION / 1000) + ", and found none (" +
                  cudaGetErrorString(status) + "). Check `nvidia-smi`, or use --device cpu.");
    }
    name_ = properties.name;
    if (properties.major < least_capability) {
      throw Error("The " + name_ + " is too old: --device cuda needs compute capability 8.0, as " +
                  "an RTX 30 has. Use --device cpu.");
    }
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "start");
    stream_.reset(stream);
  }

  std::string name() const override { return name_; }

  uint64_t free_bytes() const override {
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "count its memory");
    return free;
  }

  Memory allocate(size_t bytes) override {
    std::byte* address = nullptr;
    const cudaError_t status = cudaMalloc(&address, bytes);
    if (status == cudaErrorMemoryAllocation) return nullptr;
    check(status, "allocate memory");
    return {address, [](std::byte* own) { cudaFree(own); }};
  }

  Memory reach(std::span<std::byte> window) override {
    constexpr auto work = "reach the board's memory";
    check(cudaHostRegister(window.data(), window.size(),
                           cudaHostRegisterIoMemory | cudaHostRegisterMapped),
          work);
    const Memory mapped(window.data(), [](std::byte* own) { cudaHostUnregister(own); });
    void* address = nullptr;
    check(cudaHostGetDevicePointer(&address, window.data(), 0), work);
    return {mapped, static_cast<std::byte*>(address)};
  }

  void copy(void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()), "copy");
    check(cudaStreamSynchronize(stream_.get()), "finish its work");
  }

  void run(std::span<const Launch> launches) override { check(start(launches), "start a kernel"); }

  std::function<void()> record(std::span<const Launch> launches) override {
    constexpr auto work = "record a step";
    check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), work);
    const cudaError_t started = start(launches);
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream_.get(), &graph);
    const Owned<cudaGraph_t> owned(graph, cudaGraphDestroy);
    check(started, work);
    check(ended, work);
    cudaGraphExec_t ready = nullptr;
    check(cudaGraphInstantiateWithFlags(&ready, graph, 0), work);
    return [this, kept = std::shared_ptr<CUgraphExec_st>(ready, cudaGraphExecDestroy)] {
      check(cudaGraphLaunch(kept.get(), stream_.get()), "replay a step");
    };
  }

  std::unique_ptr<Ranks> connect(Ranks& hosts) override {
    void* library = dlopen("libsluice_nccl.so", RTLD_NOW);
    if (!library) {
      throw Error(std::string("Ranks on GPUs need NCCL: ") + dlerror() +
                  ". Install it, and build again.");
    }
    return std::unique_ptr<Ranks>(
        reinterpret_cast<OpenNccl*>(dlsym(library, "sluice_open_nccl"))(hosts, stream_.get()));
  }

 private:
  struct Starter {
    const Launch& launch;
    cudaStream_t stream;
    cudaError_t& status;

    template <class Body, class Task>
    void operator()(Body, Task task) const {
      void* arguments[] = {&task};
      status =
          cudaLaunchKernel(enter<Body, Task>, dim3(launch.grid.x, launch.grid.y, launch.grid.z),
                           dim3(launch.threads), arguments, 0, stream);
    }
  };

  cudaError_t start(std::span<const Launch> launches) {
    cudaError_t status = cudaSuccess;
    for (size_t i = 0; i < launches.size() && status == cudaSuccess; ++i)
      with_body(launches[i].kernel, Starter{launches[i], stream_.get(), status});
    return status;
  }

  std::string name_;
  Owned<cudaStream_t> stream_{nullptr, cudaStreamDestroy};
};

}  // namespace

std::shared_ptr<Gpu> open_gpu() { return std::make_shared<NvidiaGpu>(); }

}  // namespace sluice::cuda
