#pragma once

#include <cstddef>
#include <cstdint>

namespace sluice::jinja {

constexpr size_t max_source_bytes = size_t{1} << 20;
constexpr size_t max_string_bytes = size_t{256} << 20;  // the output too
constexpr size_t max_range_items = 100'000;             // as in Jinja's sandbox

// These three bound the stack, that of the destructors included.
constexpr size_t max_syntax_depth = 200;
constexpr size_t max_value_depth = 200;
constexpr size_t max_evaluation_depth = 800;

struct Work {
  uint64_t steps;
  uint64_t bytes;  // all that is allocated, whether or not it is freed again
};

// The allowance grows with the request, so that a runaway template stops at once on a short chat
// while one that looks back over all messages for each message can still render a long one.
constexpr Work base_work{.steps = 4'000'000, .bytes = 128 << 20};
constexpr Work work_per_request_value{.steps = 20'000, .bytes = 128 << 10};
constexpr Work work_per_request_byte{.steps = 16, .bytes = 64};
constexpr Work max_work{.steps = 1'000'000'000, .bytes = uint64_t{4} << 30};

// Meters the rendering on this thread for as long as it lives. Like an allocator it is reached
// from every operation on a string or a list, so it is not passed as an argument.
class Budget {
 public:
  Budget(size_t request_values, size_t request_bytes);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();
};

void spend_steps(uint64_t steps);
void spend_bytes(uint64_t bytes);

// Pays for reading bytes that are already there.
inline void spend_scan(uint64_t bytes) { spend_steps(1 + bytes / 16); }

// One level of a recursion.
class Nesting {
 public:
  Nesting(size_t& depth, size_t limit);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  size_t& depth_;
};

void check_depth(size_t depth, size_t limit);

}  // namespace sluice::jinja
