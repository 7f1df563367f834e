#include "dataflow/tokens/simulation.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <span>

#include "base/error.h"

// Tokens carry the cycle at which they arrive, so actors need not run in step. Only the channels
// are shared: when no other actor can go on, the earliest burst is the next that a channel would
// see.
namespace sluice::dataflow {
namespace {

// Cycles in the registers of the movers and ports.
constexpr double start_cycles = 6;
constexpr double burst_cycles = 3;
constexpr double port_cycles = 3;

struct Queue {
  size_t depth;
  double latency;
  // For each place: when its token arrives, or when it was last emptied.
  std::vector<double> times;
  size_t given = 0;
  size_t taken = 0;
  ActorId producer = 0;
  ActorId consumer = 0;

  double& time_of(size_t token) { return times[token & (times.size() - 1)]; }
  size_t held() const { return given - taken; }
  double room_for(size_t tokens) { return time_of(given + tokens - 1 - depth); }
};

// A tap, for one row.
struct Cursor {
  Cursor(const Tap& tap, size_t span)
      : link(tap.link),
        period(tap.period.at(span)),
        first(tap.begin.at(span)),
        end(tap.end.at(span)),
        stride(tap.stride),
        next(first) {}

  bool is_due() const { return at == next; }

  void advance() {
    if (is_due() && next + stride < end) next += stride;
    if (++at < period) return;
    at = 0;
    next = first;
  }

  LinkId link;
  size_t period, first, end, stride, next, at = 0;
};

struct Progress {
  size_t rows = 0;  // of all layers
  size_t row = 0;
  size_t firings = 0;  // of this row
  size_t fired = 0;
  double free_at = 0;
  std::vector<Cursor> takes;
  std::vector<Cursor> gives;
  std::vector<double> written_at;  // for each row of a writer
  Wait wait{};
  bool is_queued = false;

  bool is_done() const { return row == rows; }
};

class Simulation {
 public:
  Simulation(const Network& network, const Launch& launch)
      : network_(network),
        launch_(launch),
        word_cycles_(std::max(1.0, 1 / network.memory.words_a_cycle)),
        actors_(network.actors.size()) {
    for (const Link& link : network.links) {
      queues_.push_back({link.depth, static_cast<double>(link.latency),
                         std::vector<double>(std::bit_ceil(link.depth)), link.initial});
    }
    for (ActorId id = 0; id < actors_.size(); ++id) {
      const Actor& actor = network.actors[id];
      for (const Tap& tap : actor.takes) queues_[tap.link].consumer = id;
      for (const Tap& tap : actor.gives) queues_[tap.link].producer = id;
      actors_[id].rows = actor.is_in_head ? launch.logit_rows : launch.layers * launch.rows;
      actors_[id].free_at = start_cycles;
      begin_row(id);
      wake(id);
      if (!actor.transfer) continue;
      movers_.push_back(id);
      channels_.resize(
          std::max(channels_.size(), actor.transfer->first_channel + actor.transfer->channels));
    }
    std::ranges::sort(movers_, {}, [&](ActorId id) { return transfer_of(id).priority; });
  }

  Outcome run() {
    do {
      while (!awake_.empty()) {
        const ActorId id = awake_.back();
        awake_.pop_back();
        while (!actors_[id].is_done() && fire(id)) {
        }
        actors_[id].is_queued = false;
      }
    } while (move_a_burst());
    return {static_cast<uint64_t>(std::ranges::max(actors_, {}, &Progress::free_at).free_at),
            deadlock()};
  }

 private:
  const Transfer& transfer_of(ActorId id) const { return network_.actors[id].transfer.value(); }

  void wake(ActorId id) {
    if (actors_[id].is_queued || network_.actors[id].transfer) return;
    actors_[id].is_queued = true;
    awake_.push_back(id);
  }

  void begin_row(ActorId id) {
    const Actor& actor = network_.actors[id];
    Progress& own = actors_[id];
    if (own.is_done()) return;
    const size_t span =
        network_.layers.span(own.row / launch_.rows, launch_.first_slot + own.row % launch_.rows);
    own.firings = actor.firings.at(span);
    own.fired = 0;
    own.takes.clear();
    own.gives.clear();
    for (const Tap& tap : actor.takes) own.takes.emplace_back(tap, span);
    for (const Tap& tap : actor.gives) own.gives.emplace_back(tap, span);
  }

  void count(ActorId id, size_t firings) {
    Progress& own = actors_[id];
    own.fired += firings;
    if (own.fired < own.firings) return;
    ++own.row;
    begin_row(id);
  }

  void take(LinkId link, double now) {
    Queue& queue = queues_[link];
    queue.time_of(queue.taken++) = now;
    wake(queue.producer);
  }

  void give(LinkId link, double now) {
    Queue& queue = queues_[link];
    queue.time_of(queue.given++) = now + queue.latency;
    wake(queue.consumer);
  }

  bool fire(ActorId id) {
    Progress& own = actors_[id];
    const auto latency = static_cast<double>(network_.actors[id].latency);
    double now = own.free_at;
    for (const Cursor& tap : own.takes) {
      if (!tap.is_due()) continue;
      Queue& queue = queues_[tap.link];
      if (queue.held() == 0) return own.wait = {id, tap.link}, false;
      now = std::max(now, queue.time_of(queue.taken));
    }
    for (const Cursor& tap : own.gives) {
      if (!tap.is_due()) continue;
      Queue& queue = queues_[tap.link];
      if (queue.held() == queue.depth) return own.wait = {id, tap.link, true}, false;
      // A pipeline needs the room only when the token reaches its end.
      now = std::max(now, queue.room_for(1) - latency);
    }
    for (Cursor& tap : own.takes) {
      if (tap.is_due()) take(tap.link, now);
      tap.advance();
    }
    for (Cursor& tap : own.gives) {
      if (tap.is_due()) give(tap.link, now + latency);
      tap.advance();
    }
    own.free_at = now + 1;
    count(id, 1);
    return true;
  }

  size_t burst_of(ActorId id) const {
    const Progress& own = actors_[id];
    const size_t run = own.firings / transfer_of(id).runs;
    return std::min(burst_words, run - own.fired % run);
  }

  // The rows that the writer must have finished before this reader's next.
  size_t rows_awaited(ActorId reader, ActorId writer) const {
    const size_t row = actors_[reader].row;
    if (network_.actors[reader].is_in_head != network_.actors[writer].is_in_head)
      return actors_[writer].rows;
    // A later writer closes the loop from one layer to the next.
    return writer < reader ? row + 1 : row + 1 - std::min(row + 1, launch_.rows);
  }

  std::span<double> channels_of(ActorId id) {
    return std::span(channels_).subspan(transfer_of(id).first_channel, transfer_of(id).channels);
  }

  std::optional<double> next_burst_at(ActorId id) {
    Progress& own = actors_[id];
    if (!own.takes.empty()) {
      Queue& queue = queues_[own.takes[0].link];
      own.wait = {id, own.takes[0].link};
      if (queue.held() < burst_of(id)) return std::nullopt;
      return std::max(own.free_at, queue.time_of(queue.taken + burst_of(id) - 1));
    }
    Queue& queue = queues_[own.gives[0].link];
    own.wait = {id, own.gives[0].link, true};
    if (queue.held() + burst_words > queue.depth) return std::nullopt;
    double now = std::max(own.free_at, queue.room_for(burst_words) + 1);
    if (const auto writer = transfer_of(id).writer) {
      const size_t awaited = rows_awaited(id, *writer);
      const std::vector<double>& written = actors_[*writer].written_at;
      own.wait = {id};
      if (written.size() < awaited) return std::nullopt;
      if (awaited > 0) now = std::max(now, written[awaited - 1] + start_cycles);
    }
    return std::max(now,
                    std::ranges::max(channels_of(id)) - MemoryTiming::queued_words * word_cycles_);
  }

  void read_burst(ActorId id, double now, size_t words) {
    double first = 0;
    for (double& free_at : channels_of(id)) {
      free_at = std::max(free_at, now + port_cycles + network_.memory.latency);
      first = std::max(first, free_at);
      free_at += words * word_cycles_;
    }
    for (size_t i = 0; i < words; ++i) give(actors_[id].gives[0].link, first + i * word_cycles_);
    actors_[id].free_at = now + burst_cycles;
  }

  void write_burst(ActorId id, double now, size_t words) {
    Progress& own = actors_[id];
    // Reading goes on beside it, at the rate that is left.
    const double lost = std::clamp(2 - network_.memory.words_a_cycle, 0.0, 1.0) * word_cycles_;
    for (double& free_at : channels_of(id)) free_at += free_at > now ? words * lost : 0;
    for (size_t i = 0; i < words; ++i)
      take(own.takes[0].link, now + port_cycles + i * word_cycles_);
    own.free_at = now + std::max(words * word_cycles_ + 1, burst_cycles);
    if (own.fired + words < own.firings) return;
    own.free_at += port_cycles + network_.memory.latency;
    own.written_at.push_back(own.free_at);
  }

  bool move_a_burst() {
    std::optional<std::pair<double, ActorId>> earliest;
    for (const ActorId id : movers_) {
      const auto at = actors_[id].is_done() ? std::nullopt : next_burst_at(id);
      if (at && (!earliest || *at < earliest->first)) earliest = {*at, id};
    }
    if (!earliest) return false;
    const auto [now, id] = *earliest;
    const size_t words = burst_of(id);
    actors_[id].takes.empty() ? read_burst(id, now, words) : write_burst(id, now, words);
    count(id, words);
    return true;
  }

  std::vector<Wait> deadlock() const {
    const auto stuck = std::ranges::find(actors_, false, &Progress::is_done);
    if (stuck == actors_.end()) return {};
    std::vector<Wait> chain;
    for (ActorId id = stuck - actors_.begin();;) {
      const auto again = std::ranges::find(chain, id, &Wait::actor);
      if (again != chain.end()) return {again, chain.end()};
      invariant(!actors_[id].is_done(), "two actors disagree on a link's tokens");
      const auto& [actor, link, is_full] = chain.emplace_back(actors_[id].wait);
      id = !link     ? transfer_of(id).writer.value()
           : is_full ? queues_[*link].consumer
                     : queues_[*link].producer;
    }
  }

  const Network& network_;
  Launch launch_;
  double word_cycles_;
  std::vector<Progress> actors_;
  std::vector<Queue> queues_;
  std::vector<ActorId> movers_;   // by priority
  std::vector<double> channels_;  // when each has read all that it owes
  std::vector<ActorId> awake_;
};

}  // namespace

Outcome simulate(const Network& network, const Launch& launch) {
  return Simulation(network, launch).run();
}

std::vector<Wait> deadlock_at(Network network, size_t span) {
  network.layers.is_local = {false};
  return simulate(network, {1, 1, 1, span - 1}).deadlock;
}

std::string describe(const Network& network, const std::vector<Wait>& deadlock) {
  std::vector<std::string> full;
  std::vector<std::string_view> names;
  for (const auto& [actor, link, is_full] : deadlock) {
    const std::string& name = network.actors[actor].name;
    if (names.empty() || names.back() != name) names.push_back(name);
    if (link && is_full && network.links[*link].can_be_sized)
      full.push_back(fmt::format("{}={}", network.links[*link].name, network.links[*link].depth));
  }
  return fmt::format("each of {} -> {} waits for the next, and these FIFOs are full: {}",
                     fmt::join(names, " -> "), names.front(), fmt::join(full, ", "));
}

}  // namespace sluice::dataflow
