#include "support/emulated_block.h"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <span>

#include "base/error.h"
#include "cuda/kernels/simt.h"

namespace sluice {
namespace {

using boost::context::fiber;
using cuda::warp_lanes;

constexpr size_t stack_bytes = size_t{256} << 10;

struct Thread;
using Warp = std::span<Thread, warp_lanes>;

struct Thread {
  fiber own;
  fiber scheduler;
  bool is_done = true;
  void (*together)(Warp) = nullptr;  // what it waits to do with its warp; null at a barrier
  const uint32_t* a = nullptr;
  const uint32_t* b = nullptr;
  void* c = nullptr;
};

struct Block {
  std::array<Thread, cuda::most_block_warps * warp_lanes> threads;
  cuda::Grid place;
  uint32_t size = 0;
  uint32_t current = 0;
  const std::function<void()>* code = nullptr;
};

// Never destroyed, since that would unwind the fibers.
Block& block = *new Block;

void pause(Thread& thread) { thread.scheduler = std::move(thread.scheduler).resume(); }

void resume(uint32_t index) {
  Thread& thread = block.threads[index];
  block.current = index;
  if (!thread.own) {
    thread.own = fiber(std::allocator_arg, boost::context::protected_fixedsize_stack(stack_bytes),
                       [&thread](fiber&& scheduler) -> fiber {
                         thread.scheduler = std::move(scheduler);
                         for (;; pause(thread)) {
                           (*block.code)();
                           thread.is_done = true;
                           thread.together = nullptr;
                         }
                       });
  }
  thread.own = std::move(thread.own).resume();
}

void wait_for(void (*together)(Warp), const uint32_t* a = nullptr, const uint32_t* b = nullptr,
              void* c = nullptr) {
  Thread& thread = block.threads[block.current];
  thread.together = together;
  thread.a = a;
  thread.b = b;
  thread.c = c;
  pause(thread);
}

// Up to its next barrier, or its end.
void run_warp(uint32_t first, bool backwards) {
  const Warp warp(&block.threads[first], warp_lanes);
  do {
    for (uint32_t i = 0; i < warp_lanes; ++i) {
      const uint32_t lane = backwards ? warp_lanes - 1 - i : i;
      if (!warp[lane].is_done) resume(first + lane);
    }
    invariant(std::ranges::count(warp, warp[0].together, &Thread::together) == warp_lanes,
              "only part of a warp has come to a warp's instruction");
    if (warp[0].together) warp[0].together(warp);
  } while (warp[0].together);
}

void exchange(Warp warp) {
  for (uint32_t lane = 0; lane < warp_lanes; ++lane)
    *static_cast<uint32_t*>(warp[lane].c) = *warp[lane ^ *warp[lane].b].a;
}

// As the PTX manual's "Matrix fragments" has it for these three shapes: with so many elements to a
// register, a lane's quad gives the row of a and the column of b, and its place in the quad and the
// register give the run of k.
template <class Sum, uint32_t each, auto element>
void multiply(Warp warp) {
  constexpr uint32_t depth = 8 * each;
  Sum a[16][depth];
  Sum b[8][depth];
  for (uint32_t lane = 0; lane < warp_lanes; ++lane) {
    for (uint32_t i = 0; i < 2 * each; ++i) {
      const uint32_t k = i / each * 4 * each + lane % 4 * each + i % each;
      a[lane / 4][k] = element(warp[lane].a[i / each * 2], i % each);
      a[lane / 4 + 8][k] = element(warp[lane].a[i / each * 2 + 1], i % each);
      b[lane / 4][k] = element(warp[lane].b[i / each], i % each);
    }
  }
  for (uint32_t lane = 0; lane < warp_lanes; ++lane) {
    for (uint32_t i = 0; i < 4; ++i) {
      Sum sum = 0;
      for (uint32_t k = 0; k < depth; ++k)
        sum += a[lane / 4 + i / 2 * 8][k] * b[lane % 4 * 2 + i % 2][k];
      static_cast<Sum*>(warp[lane].c)[i] += sum;
    }
  }
}

int byte_of(uint32_t word, uint32_t index) {
  return static_cast<int>(word << (24 - 8 * index)) >> 24;
}
float half_of(uint32_t word, uint32_t index) { return from_f16(word >> 16 * index); }
float tf32_of(uint32_t word, uint32_t) { return std::bit_cast<float>(word & 0xFFFFE000); }

}  // namespace

void run_block(cuda::Grid place, size_t threads, bool backwards,
               const std::function<void()>& thread) {
  block.place = place;
  block.size = threads;
  block.code = &thread;
  const auto all = std::span(block.threads).first(threads);
  for (Thread& one : all) one.is_done = false;
  for (size_t done = 0; done < threads;) {
    for (size_t i = 0; i < threads; i += warp_lanes)
      run_warp(backwards ? threads - warp_lanes - i : i, backwards);
    done = std::ranges::count_if(all, &Thread::is_done);
    invariant(done == 0 || done == threads, "only part of a block has come to a barrier");
  }
}

namespace cuda {

uint32_t thread_index() { return block.current; }
uint32_t block_threads() { return block.size; }
uint32_t block_x() { return block.place.x; }
uint32_t block_y() { return block.place.y; }
uint32_t block_z() { return block.place.z; }
void sync_block() { wait_for(nullptr); }
void count_up(uint32_t& counter) { ++counter; }

int dot_bytes(int a, int b, int sum) {
  for (uint32_t i = 0; i < 4; ++i) sum += byte_of(a, i) * byte_of(b, i);
  return sum;
}

uint32_t exchange_word(uint32_t word, uint32_t lane_mask) {
  uint32_t other = 0;
  wait_for(exchange, &word, &lane_mask, &other);
  return other;
}

void multiply_bytes(const uint32_t* a, const uint32_t* b, int* c) {
  wait_for(multiply<int, 4, byte_of>, a, b, c);
}
void multiply_halves(const uint32_t* a, const uint32_t* b, float* c) {
  wait_for(multiply<float, 2, half_of>, a, b, c);
}
void multiply_tf32(const uint32_t* a, const uint32_t* b, float* c) {
  wait_for(multiply<float, 1, tf32_of>, a, b, c);
}

}  // namespace cuda
}  // namespace sluice
