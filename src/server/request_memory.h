#pragma once

#include <cstdint>
#include <mutex>

#include "server/refusal.h"

namespace sluice::server {

// Bounds the memory that requests take beside the KV cache. Large ones never take all of it, so a
// short request does not wait behind them. Threads may share it.
class RequestMemory {
 public:
  // One request's part, which it gives up when this is destroyed. One thread uses it at a time.
  class Claim {
   public:
    // One that `lasts` is never expected to be given up.
    explicit Claim(RequestMemory& memory, bool lasts = false) : memory_(memory), lasts_(lasts) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { shrink(0); }

    uint64_t bytes() const { return bytes_; }
    // False if others hold too much for now. Throws a Refusal if there could never be room.
    bool try_resize(uint64_t bytes);
    // Throws a Refusal in both cases.
    void resize(uint64_t bytes);
    // The same, after a wait for others to make room.
    void await(uint64_t bytes);
    // For work whose size cannot be known beforehand. Throws a Refusal near the process's limit.
    void check_resident() const;

   private:
    void shrink(uint64_t bytes) noexcept;

    RequestMemory& memory_;
    bool lasts_;
    uint64_t bytes_ = 0;
  };

  // `patience` is in seconds.
  RequestMemory(uint64_t bytes, uint64_t most_resident, double patience);

  // The copies that are made of a body, on its way to tokens or to an index.
  static constexpr uint64_t bytes_a_body_byte = 12;

  static Refusal busy();

 private:
  uint64_t bytes_;
  uint64_t most_resident_;
  double patience_;
  std::mutex mutex_;
  uint64_t taken_ = 0;
  uint64_t lasting_ = 0;  // of those
};

}  // namespace sluice::server
