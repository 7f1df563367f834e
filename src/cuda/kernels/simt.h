#pragma once

#include <cmath>
#include <cstring>

#include "cuda/layout.h"
#include "tensor/half.h"

// All that the kernels ask of a GPU. For a compiler other than nvcc these are only declared, and
// tests/support/emulated_block.cpp defines what each means.
#ifdef __CUDACC__
#include <cuda_fp16.h>
#define SLUICE_DEVICE __device__ __forceinline__
#define SLUICE_SHARED __shared__
#define SLUICE_PRAGMA(words) _Pragma(#words)
#else
#define SLUICE_DEVICE inline
#define SLUICE_SHARED static
#define SLUICE_PRAGMA(words)
#endif
#define SLUICE_UNROLL SLUICE_PRAGMA(unroll)

namespace sluice::cuda {

template <class T, uint32_t count>
struct alignas(sizeof(T) * count < 16 ? sizeof(T) * count : 16) Pack {
  T at[count];
};

template <class To, class From>
SLUICE_HOST_DEVICE To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The address must be aligned for T.
template <class T>
SLUICE_HOST_DEVICE T load(const std::byte* address) {
  return *reinterpret_cast<const T*>(address);
}

template <class T>
SLUICE_HOST_DEVICE T least(T a, T b) {
  return b < a ? b : a;
}

SLUICE_HOST_DEVICE float widen(uint32_t half) {
#ifdef __CUDA_ARCH__
  return __half2float(__ushort_as_half(static_cast<uint16_t>(half)));
#else
  return from_f16(static_cast<uint16_t>(half));
#endif
}

SLUICE_HOST_DEVICE uint32_t narrow(float value) {
#ifdef __CUDA_ARCH__
  return __half_as_ushort(__float2half_rn(value));
#else
  return to_f16(value);
#endif
}

// The three products add a, of 16 rows, times b, of 8 columns, to c. A whole warp takes part, and
// the operands lie across its lanes as PTX's `mma` has them.
#ifdef __CUDACC__

SLUICE_DEVICE uint32_t thread_index() { return threadIdx.x; }
SLUICE_DEVICE uint32_t block_threads() { return blockDim.x; }
SLUICE_DEVICE uint32_t block_x() { return blockIdx.x; }
SLUICE_DEVICE uint32_t block_y() { return blockIdx.y; }
SLUICE_DEVICE uint32_t block_z() { return blockIdx.z; }
SLUICE_DEVICE void sync_block() { __syncthreads(); }
SLUICE_DEVICE void count_up(uint32_t& counter) { atomicAdd(&counter, 1U); }
SLUICE_DEVICE int dot_bytes(int a, int b, int sum) { return __dp4a(a, b, sum); }

SLUICE_DEVICE uint32_t exchange_word(uint32_t word, uint32_t lane_mask) {
  return __shfl_xor_sync(0xFFFFFFFFU, word, lane_mask);
}

#define SLUICE_MMA(shape, sum)                              \
  asm volatile("mma.sync.aligned." shape                    \
               " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "   \
               "{%0,%1,%2,%3};"                             \
               : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3]) \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]))

SLUICE_DEVICE void multiply_bytes(const uint32_t* a, const uint32_t* b, int* c) {
  SLUICE_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r");
}
SLUICE_DEVICE void multiply_halves(const uint32_t* a, const uint32_t* b, float* c) {
  SLUICE_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f");
}
SLUICE_DEVICE void multiply_tf32(const uint32_t* a, const uint32_t* b, float* c) {
  SLUICE_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f");
}

#else

uint32_t thread_index();
uint32_t block_threads();
uint32_t block_x();
uint32_t block_y();
uint32_t block_z();
void sync_block();
void count_up(uint32_t& counter);
int dot_bytes(int a, int b, int sum);
uint32_t exchange_word(uint32_t word, uint32_t lane_mask);
void multiply_bytes(const uint32_t* a, const uint32_t* b, int* c);
void multiply_halves(const uint32_t* a, const uint32_t* b, float* c);
void multiply_tf32(const uint32_t* a, const uint32_t* b, float* c);

#endif

SLUICE_DEVICE uint32_t lane_index() { return thread_index() % warp_lanes; }
SLUICE_DEVICE uint32_t warp_index() { return thread_index() / warp_lanes; }
SLUICE_DEVICE uint32_t block_warps() { return block_threads() / warp_lanes; }

}  // namespace sluice::cuda
