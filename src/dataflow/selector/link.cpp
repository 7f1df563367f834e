#include "dataflow/selector/link.h"

#include <cstring>

namespace sluice::dataflow {

static_assert(sizeof(Order) == token_bytes);

void SelectorLink::send(size_t address, size_t tokens, size_t lanes) {
  for (size_t lane = 0; lane < lanes; ++lane)
    card().send(lane, address * token_bytes, tokens * token_bytes);
}

Order SelectorLink::reading(size_t address, size_t tokens, size_t& kept) const {
  Order order{.address = static_cast<uint32_t>(address),
              .tokens = static_cast<uint32_t>(tokens),
              .flags = tokens <= kept                          ? Order::inside
                       : address + tokens <= shape.chip_tokens ? Order::keeps
                                                               : 0};
  if (order.flags == Order::keeps) kept = tokens;
  return order;
}

std::vector<std::vector<uint32_t>> SelectorLink::run(std::span<const Order> orders,
                                                     std::span<const size_t> counts) {
  invariant(orders.size() <= most_orders && counts.size() <= most_searches, "a launch is too long");
  std::memcpy(token(0, shape.orders_at()), orders.data(), orders.size_bytes());
  send(shape.orders_at(), orders.size(), 1);
  driver_.launch({.layers = 1, .rows = counts.size(), .first_slot = orders.size()}, {});
  card().fetch(0, shape.picks_at(0) * token_bytes,
               (shape.picks_at(counts.size()) - shape.picks_at(0)) * token_bytes);
  std::vector<std::vector<uint32_t>> all;
  for (const size_t count : counts) {
    invariant(count <= shape.kept(), "a selector keeps too few picks");
    std::vector<uint32_t> picks(shape.kept());
    std::memcpy(picks.data(), token(0, shape.picks_at(all.size())),
                picks.size() * sizeof(uint32_t));
    std::erase(all.emplace_back(picks.rbegin(), picks.rbegin() + count), no_pick);
  }
  return all;
}

}  // namespace sluice::dataflow
