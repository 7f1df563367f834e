#include "dataflow/connect.h"

#include <algorithm>
#include <numeric>

#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

// Routes one output to its consumers.
class Router {
 public:
  Router(Design& design, KernelId producer) : design_(design), origin_(design.kernels[producer]) {}

  void route(Port source, const std::vector<Port>& consumers) {
    struct Demand {
      Itensor type;
      std::vector<Port> consumers;
    };
    std::vector<Demand> demands;
    for (const Port consumer : consumers) {
      const Itensor type =
          signature(design_, design_.kernels[consumer.kernel]).inputs[consumer.index];
      const auto same = std::ranges::find_if(
          demands, [&](const Demand& demand) { return is_same_stream(demand.type, type); });
      (same == demands.end() ? demands.emplace_back(Demand{type}) : *same)
          .consumers.push_back(consumer);
    }
    const std::vector<Port> branches = forked(source, demands.size());
    for (size_t i = 0; i < demands.size(); ++i) {
      const auto& [type, sharers] = demands[i];
      const std::vector<Port> copies = forked(converted(branches[i], type), sharers.size());
      for (size_t j = 0; j < sharers.size(); ++j)
        design_.kernels[sharers[j].kernel].inputs[sharers[j].index].from = copies[j];
    }
  }

 private:
  Port append(const char* role, KernelOp op, const Itensor& out, Port input) {
    return {design_.add({origin_.name + role,
                         std::move(op),
                         out.values(),
                         {{input}},
                         origin_.is_in_head,
                         out.lanes(),
                         origin_.group})};
  }

  std::vector<Port> forked(Port source, size_t count) {
    if (count == 1) return {source};
    const Itensor type = type_at(design_, source);
    std::vector ports(count, append("_fork", Fork{type, count}, type, source));
    for (size_t i = 0; i < count; ++i) ports[i].index = i;
    return ports;
  }

  Port reordered(Port source, const Itensor& from, const Itensor& to) {
    return append("_convert", Convert{from, to}, to, source);
  }

  // For a plain stream.
  Port resized(Port source, size_t lanes) {
    const Itensor given = type_at(design_, source);
    size_t now = given.lanes();
    for (const size_t next : {std::gcd(now, lanes), lanes}) {
      if (next == now) continue;
      const Itensor to = plain(given.element, {given.values()}, next);
      source = append(next < now ? "_scatter" : "_gather",
                      Convert{plain(given.element, {given.values()}, now), to}, to, source);
      now = next;
    }
    return source;
  }

  Port converted(Port source, const Itensor& wanted) {
    const Itensor given = type_at(design_, source);
    if (is_same_stream(given, wanted)) return source;
    if (!given.is_plain())
      source = reordered(source, given, plain(given.element, given.shape, given.lanes()));
    source = resized(source, wanted.lanes());
    if (wanted.is_plain()) return source;
    return reordered(source, plain(wanted.element, wanted.shape, wanted.lanes()), wanted);
  }

  Design& design_;
  Kernel origin_;  // a copy, since adding kernels moves them
};

}  // namespace

void connect(Design& design) {
  const bool has_movers = design.after >= Pass::movers;
  const size_t count = design.kernels.size();
  for (KernelId id = 0; id < count; ++id) {
    if (design.kernels[id].as<Load>() && !has_movers) continue;
    const size_t outputs = signature(design, design.kernels[id]).outputs.size();
    for (size_t index = 0; index < outputs; ++index) {
      std::vector<Port> consumers = design.consumers({id, index});
      std::erase_if(consumers, [&](Port consumer) {
        return design.kernels[consumer.kernel].as<Store>() && !has_movers;
      });
      if (!consumers.empty()) Router(design, id).route({id, index}, consumers);
    }
  }
  design.sort();
}

}  // namespace sluice::dataflow
