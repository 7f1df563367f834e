#include "parallel/orders.h"

namespace sluice::parallel {
namespace {

struct Header {
  uint64_t order;
  uint64_t size;
};

void add(Ranks::Outgoing& outgoing, size_t rank, const Header& header, std::string_view bytes) {
  outgoing.push_back({rank, std::as_bytes(std::span(&header, 1))});
  outgoing.push_back({rank, std::as_bytes(std::span(bytes))});
}

Message receive(Ranks& ranks, size_t rank) {
  Header header{};
  ranks.exchange({}, {{rank, std::as_writable_bytes(std::span(&header, 1))}});
  Message message{static_cast<Order>(header.order), std::string(header.size, 0)};
  ranks.exchange({}, {{rank, std::as_writable_bytes(std::span(message.bytes))}});
  return message;
}

}  // namespace

void give_order(Ranks& ranks, Order order, std::string_view bytes) {
  give_orders(ranks, order, std::vector(ranks.count(), bytes));
}

void give_orders(Ranks& ranks, Order order, std::span<const std::string_view> bytes) {
  std::vector<Header> headers(ranks.count());
  Ranks::Outgoing outgoing;
  for (size_t rank = 1; rank < ranks.count(); ++rank) {
    headers[rank] = {static_cast<uint64_t>(order), bytes[rank].size()};
    add(outgoing, rank, headers[rank], bytes[rank]);
  }
  ranks.exchange(outgoing, {});
}

Message await_order(Ranks& ranks) { return receive(ranks, 0); }

void answer(Ranks& ranks, std::string_view text) {
  const Header header{.size = text.size()};
  Ranks::Outgoing outgoing;
  add(outgoing, 0, header, text);
  ranks.exchange(outgoing, {});
}

std::vector<std::string> collect_answers(Ranks& ranks, std::string own) {
  std::vector<std::string> answers = {std::move(own)};
  for (size_t rank = 1; rank < ranks.count(); ++rank) answers.push_back(receive(ranks, rank).bytes);
  return answers;
}

}  // namespace sluice::parallel
