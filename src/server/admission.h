#pragma once

#include <algorithm>
#include <mutex>

#include "server/refusal.h"

namespace sluice::server {

// Bounds the answers that are being prepared, waiting or running.
class Admission {
 public:
  // A request's places, which it gives up when this is destroyed.
  class Ticket {
   public:
    explicit Ticket(Admission& admission) : admission_(admission) { resize(1); }
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;
    ~Ticket() { admission_.exchange(places_, 0); }

    // Like the constructor, it throws a Refusal if there is no room.
    void resize(size_t answers) {
      const size_t places = std::min(answers, admission_.width_);
      if (!admission_.exchange(places_, places)) {
        throw Refusal(
            429, "The server's queue is full. Try again soon, or start it with a longer --queue.",
            "", "queue_full");
      }
      places_ = places;
    }

    size_t places() const { return places_; }

   private:
    Admission& admission_;
    size_t places_ = 0;
  };

  // One request runs at most half of the answers at once, so that it never shuts others out.
  Admission(size_t parallel, size_t queue) : limit_(parallel + queue), width_((parallel + 1) / 2) {}

 private:
  bool exchange(size_t held, size_t wanted) {
    const std::lock_guard lock(mutex_);
    const size_t others = taken_ - held;
    if (others + wanted > limit_) return false;
    taken_ = others + wanted;
    return true;
  }

  std::mutex mutex_;
  size_t limit_;
  size_t width_;
  size_t taken_ = 0;
};

}  // namespace sluice::server
