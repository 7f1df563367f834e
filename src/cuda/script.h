#pragma once

#include <algorithm>
#include <deque>
#include <list>
#include <vector>

#include "cuda/arena.h"

namespace sluice::cuda {

inline Copy::Piece floats_piece(const float* from, float* to, size_t count) {
  return {reinterpret_cast<const std::byte*>(from), reinterpret_cast<std::byte*>(to),
          count * sizeof(float)};
}

// What a GPU is to do in one step: launches, and a table of all that differs from step to step.
// Steps of decoding thus have the very same launches, and one that recurs is replayed as a graph.
class Script {
 public:
  static constexpr size_t usual_threads = 128;

  explicit Script(Gpu& gpu) : gpu_(gpu), table_(gpu), scratch_(gpu), results_(gpu) {}

  // Calls `write`, which must add the same whenever it is called, and then runs that. Only a step
  // that `may_recur` is worth remembering.
  void perform(const std::function<void()>& write, bool may_recur);

  // The rest is for `write`.
  void launch(const Kernel& kernel, Grid grid, size_t threads = usual_threads);

  void copy(const std::vector<Copy::Piece>& pieces) { launch(Copy{put(pieces)}, {pieces.size()}); }

  // The host does this after the launches so far.
  void pause_for(std::function<void()> work);

  // With room for a multiple of `unit`, so that what follows seldom moves as a list grows.
  template <class T>
  const T* put(const std::vector<T>& values, size_t unit = 1) {
    const size_t at = table_.used();
    const T* address = table_.take<T>(round_up(values.size(), unit));
    staged_.resize(table_.used());
    std::ranges::copy(std::as_bytes(std::span(values)), staged_.begin() + at);
    return address;
  }

  template <class T>
  T* scratch(size_t count) {
    return scratch_.take<T>(count);
  }
  void free_scratch() { scratch_.clear(); }

  float* result(size_t count) { return results_.take<float>(count); }

  // After the step, and until the next: the host's copy of a result.
  std::span<const float> fetched(const float* result, size_t count) const {
    return std::span(fetched_).subspan(result - reinterpret_cast<float*>(results_.base()), count);
  }

 private:
  struct Leg {
    std::vector<Launch> launches;
    std::function<void()> then;
  };

  struct Seen {
    std::vector<Launch> launches;
    std::function<void()> replay;
  };

  void run_recurring(std::vector<Launch> launches);

  Gpu& gpu_;
  Arena table_;
  Arena scratch_;
  Arena results_;
  std::vector<std::byte> staged_;
  std::vector<float> fetched_;
  std::deque<Leg> legs_;
  std::list<Seen> seen_;  // the last first
};

}  // namespace sluice::cuda
