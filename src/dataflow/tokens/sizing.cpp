#include "dataflow/tokens/sizing.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/sizes.h"
#include "dataflow/program.h"
#include "dataflow/tokens/simulation.h"

namespace sluice::dataflow {
namespace {

// One end of a link, in the firings of its actor.
struct End {
  ActorId actor = 0;
  double tokens = 0;
  double first = 0;
  double interval = 1;
};

End end_of(const Network& network, ActorId id, const Tap& tap, size_t span) {
  const size_t firings = network.actors[id].firings.at(span);
  const size_t period = tap.period.at(span);
  const size_t begin = tap.begin.at(span);
  const size_t end = tap.end.at(span);
  const auto uses_before = [&](size_t at) {
    return ceil_div(std::clamp(at, begin, end) - begin, tap.stride);
  };
  const size_t tokens = firings / period * uses_before(period) + uses_before(firings % period);
  const size_t last = firings % period > 0
                          ? firings - 1
                          : firings - period + begin + (uses_before(period) - 1) * tap.stride;
  return {id, static_cast<double>(tokens), static_cast<double>(begin),
          tokens > 1 ? static_cast<double>(last - begin) / (tokens - 1) : 1};
}

class LinearModel {
 public:
  LinearModel(const Network& network, size_t span, bool is_conservative)
      : network_(network), from_(network.links.size()), to_(network.links.size()) {
    std::vector<double> firings;
    for (ActorId id = 0; id < network.actors.size(); ++id) {
      const Actor& actor = network.actors[id];
      for (const Tap& tap : actor.gives) from_[tap.link] = end_of(network, id, tap, span);
      // An actor goes no faster than its inputs come.
      double pace = 1;
      for (const Tap& tap : actor.takes) {
        const End& own = to_[tap.link] = end_of(network, id, tap, span);
        if (own.tokens > 1 && is_forward(tap.link))
          pace = std::max(pace, interval(from_[tap.link]) / own.interval);
      }
      paces_.push_back(pace);
      firings.push_back(static_cast<double>(actor.firings.at(span)));
    }
    for (ActorId id = 0; id < paces_.size(); ++id) {
      if (is_conservative) paces_[id] = std::ranges::max(firings) / firings[id];
      durations_.push_back(paces_[id] * firings[id]);
    }
    starts_ = best_starts();
  }

  Flow flow(LinkId link) const {
    const End& from = from_[link];
    const End& to = to_[link];
    return {from.tokens, first_given(link), interval(from), interval(to),
            starts_[to.actor] + first_taken(link) - starts_[from.actor]};
  }

 private:
  bool is_forward(LinkId link) const { return network_.links[link].initial == 0; }
  double interval(const End& end) const { return paces_[end.actor] * end.interval; }
  double first_taken(LinkId link) const { return paces_[to_[link].actor] * to_[link].first; }

  double first_given(LinkId link) const {
    const End& from = from_[link];
    return paces_[from.actor] * from.first +
           static_cast<double>(network_.actors[from.actor].latency + network_.links[link].latency);
  }

  std::vector<double> best_starts() const {
    Program program;
    for (size_t i = 0; i < paces_.size(); ++i) program.add_variable();
    const auto keep_apart = [&](ActorId earlier, ActorId later, double cycles) {
      program.require_at_least({{later, 1}, {earlier, -1}}, cycles);
      program.add_cost({{later, 1}, {earlier, -1}});
    };
    for (LinkId link = 0; link < from_.size(); ++link) {
      if (is_forward(link))
        keep_apart(from_[link].actor, to_[link].actor, first_given(link) - first_taken(link));
    }
    for (ActorId id = 0; id < paces_.size(); ++id) {
      const auto& transfer = network_.actors[id].transfer;
      if (!transfer || !transfer->writer || *transfer->writer > id) continue;
      keep_apart(*transfer->writer, id,
                 durations_[*transfer->writer] + 2.0 * network_.memory.latency);
    }
    return program.minimise().value();
  }

  const Network& network_;
  std::vector<End> from_;
  std::vector<End> to_;
  std::vector<double> paces_;  // cycles a firing
  std::vector<double> durations_;
  std::vector<double> starts_;
};

}  // namespace

size_t depth_for(const Flow& flow) {
  const double last = flow.first + (flow.tokens - 1) * flow.producer_interval;
  const double depth = flow.producer_interval < flow.consumer_interval
                           ? flow.tokens - std::floor((last - flow.delay) / flow.consumer_interval)
                           : std::ceil((flow.delay - flow.first) / flow.producer_interval);
  return static_cast<size_t>(std::max(2.0, std::min(flow.tokens, depth)));
}

// A RAM's depth is a power of two in any case.
void size_links(Network& network, size_t span, bool is_conservative) {
  const LinearModel model(network, span, is_conservative);
  for (LinkId id = 0; id < network.links.size(); ++id) {
    Link& link = network.links[id];
    if (link.can_be_sized) link.depth = std::bit_ceil(depth_for(model.flow(id)));
  }
}

void remove_deadlocks(Network& network, size_t span) {
  for (;;) {
    Link* shallowest = nullptr;
    const std::vector<Wait> deadlock = deadlock_at(network, span);
    if (deadlock.empty()) return;
    for (const Wait& wait : deadlock) {
      if (!wait.link || !wait.is_full) continue;
      Link& link = network.links[*wait.link];
      if (link.can_be_sized && (!shallowest || link.depth < shallowest->depth)) shallowest = &link;
    }
    if (!shallowest) throw std::logic_error("no FIFO can end this: " + describe(network, deadlock));
    shallowest->depth *= 2;
  }
}

}  // namespace sluice::dataflow
