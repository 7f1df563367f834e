#include "plan/cost.h"

#include <algorithm>
#include <numeric>

namespace sluice::plan {
namespace {

// Memory or arithmetic alone, when fully busy, draws this share of the power above idle.
constexpr double power_share = 0.8;

double bytes_a_value(Format format) {
  return static_cast<double>(traits(format).block_bytes) / traits(format).block_values;
}

// The shorter of reading and arithmetic goes on, in part, during the longer.
void overlap(Cost& cost, double share) {
  const double reading = cost.seconds(Cause::bandwidth);
  const bool hides_reading = reading < cost.seconds() - reading;
  for (double& seconds : cost.seconds_by_cause) seconds *= hides_reading ? 1 : 1 - share;
  cost.seconds(Cause::bandwidth) = reading * (hides_reading ? 1 - share : 1);
}

}  // namespace

double Cost::seconds() const {
  return std::reduce(seconds_by_cause.begin(), seconds_by_cause.end());
}

std::string_view Cost::bound() const {
  const double memory = seconds(Cause::bandwidth);
  const double overhead = seconds(Cause::op_overhead);
  const double network = seconds(Cause::network);
  const double compute = seconds() - memory - overhead - network;
  if (network > std::max({memory, compute, overhead})) return "network";
  return overhead > std::max(memory, compute) ? "overhead"
         : memory > compute                   ? "memory"
                                              : "compute";
}

void Cost::add(const Cost& other, double times) {
  flops += times * other.flops;
  bytes += times * other.bytes;
  busy_seconds += times * other.busy_seconds;
  for (size_t i = 0; i < seconds_by_cause.size(); ++i)
    seconds_by_cause[i] += times * other.seconds_by_cause[i];
}

Cost cost_of(const RowWork& work, const Rows& rows, Format kv, const Hardware& hardware) {
  const double count = rows.each * rows.sequences;
  Cost cost;
  const auto compute = [&](Cause cause, double flops, double rate) {
    cost.flops += flops;
    cost.seconds(cause) += flops / rate;
  };
  const auto read = [&](double values, Format format, double unpack_rate) {
    cost.bytes += values * bytes_a_value(format);
    cost.seconds(Cause::unpack) += values / unpack_rate;
  };
  for (const auto& [format, weights] : work.matrices) {
    read(work.read_share(count) * weights, format, hardware.unpack[format]);
    compute(Cause::compute, 2 * count * work.used_share * weights, hardware.compute[format]);
  }
  const bool picks = work.budget && (rows.are_answers || work.picks_in_prompts);
  const double slots = picks ? std::min(rows.slots, *work.budget) : rows.slots;
  if (work.index_format) {
    read(rows.sequences * slots * work.cached_values_a_slot, *work.index_format, unbounded);
    compute(Cause::attention, count * slots * work.flops_a_slot,
            hardware.compute[*work.index_format]);
  } else {
    read(rows.sequences * slots * work.cached_values_a_slot, kv, hardware.attention_unpack[kv]);
    compute(Cause::attention, count * slots * work.flops_a_slot, hardware.attention[kv]);
  }
  read(rows.sequences * work.state_values, Format::f32, unbounded);
  compute(Cause::recurrence, count * work.recurrent_flops, hardware.recurrence);
  cost.seconds(Cause::bandwidth) = cost.bytes / hardware.bandwidth;

  cost.busy_seconds = cost.seconds();
  overlap(cost, hardware.overlap);
  cost.seconds(Cause::elementwise) = count * work.values / hardware.elementwise;
  cost.busy_seconds += cost.seconds(Cause::elementwise);
  cost.seconds(Cause::op_overhead) = hardware.op_overhead;
  return cost;
}

double mean_visible_slots(const Graph& graph, const Node& node, size_t begin, size_t end) {
  if (!node.layer || begin >= end) return 0;
  const size_t window = graph.layers[*node.layer].cache.window.value_or(end);
  const auto seen_before = [&](size_t slot) {
    const double growing = std::min(slot, window);
    return growing * (growing + 1) / 2 + (slot - growing) * window;
  };
  return (seen_before(end) - seen_before(begin)) / (end - begin);
}

double joules_of(const Cost& cost, const Hardware& hardware) {
  return hardware.idle_power * cost.seconds() +
         (hardware.load_power - hardware.idle_power) *
             std::min(cost.seconds(), power_share * cost.busy_seconds);
}

}  // namespace sluice::plan
