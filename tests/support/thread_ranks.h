#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "parallel/leader.h"

namespace sluice {

// Ranks as threads of one process, in place of MPI.
class ThreadRanks {
 public:
  using MakeExecutor = std::function<std::unique_ptr<Executor>(const Graph&, Ranks&)>;

  ThreadRanks(const Graph& graph, size_t count, const MakeExecutor& make) {
    std::vector<std::unique_ptr<parallel::Member>> members;
    std::vector<PageLayout> layouts;
    for (size_t rank = 0; rank < count; ++rank) {
      auto& member = *members.emplace_back(
          std::make_unique<parallel::Member>(graph, seats_.emplace_back(*this, rank, count)));
      member.executor = make(member.share.graph, member.world);
      layouts.push_back(member.executor->layout());
    }
    leader_ = make_leader(std::move(members[0]), layouts);
    for (size_t rank = 1; rank < count; ++rank) {
      followers_.emplace_back([member = std::move(members[rank])] {
        for (auto message = await_order(member->world); message.order != parallel::Order::stop;
             message = await_order(member->world))
          obey(*member, message);
      });
    }
  }
  ThreadRanks(const ThreadRanks&) = delete;
  ThreadRanks& operator=(const ThreadRanks&) = delete;
  ~ThreadRanks() { give_order(seats_[0], parallel::Order::stop); }

  Executor& executor() { return *leader_; }

 private:
  class Seat final : public parallel::World {
   public:
    Seat(ThreadRanks& all, size_t own, size_t count) : all_(all), own_(own), count_(count) {}

    size_t own() const override { return own_; }
    size_t count() const override { return count_; }
    std::string name(size_t rank) const override { return std::to_string(rank); }
    void abandon(const std::string& reason) override { throw std::logic_error(reason); }
    void finish() override {}

    void exchange(const Outgoing& outgoing, const Incoming& incoming) override {
      std::unique_lock lock(all_.mutex_);
      for (const auto& [rank, bytes] : outgoing) {
        if (!bytes.empty()) all_.mail_[{own_, rank}].emplace_back(bytes.begin(), bytes.end());
      }
      all_.has_mail_.notify_all();
      for (const auto& [rank, bytes] : incoming) {
        if (bytes.empty()) continue;
        auto& queue = all_.mail_[{rank, own_}];
        all_.has_mail_.wait(lock, [&] { return !queue.empty(); });
        invariant(queue.front().size() == bytes.size(), "a rank expects another size");
        std::ranges::copy(queue.front(), bytes.begin());
        queue.pop_front();
      }
    }

   private:
    ThreadRanks& all_;
    size_t own_;
    size_t count_;
  };

  std::mutex mutex_;
  std::condition_variable has_mail_;
  std::map<std::pair<size_t, size_t>, std::deque<std::vector<std::byte>>> mail_;
  std::deque<Seat> seats_;
  std::unique_ptr<Executor> leader_;
  std::vector<std::jthread> followers_;
};

}  // namespace sluice
