#pragma once

#include <string>

#include "runtime/ranks.h"

// How rank 0 tells the others what to do.
namespace sluice::parallel {

// Ranks of different versions must get as far as comparing those, so `describe` stays first.
enum class Order : uint8_t {
  describe,
  open,
  load,
  run,
  copy_page,
  release_pages,
  fill_page,
  export_page,
  import_page,
  measure,
  stop
};

struct Message {
  Order order;
  std::string bytes;
};

void give_order(Ranks& ranks, Order order, std::string_view bytes = {});

// With other bytes for each rank. Rank 0's are not sent.
void give_orders(Ranks& ranks, Order order, std::span<const std::string_view> bytes);

Message await_order(Ranks& ranks);

void answer(Ranks& ranks, std::string_view text);

// For each rank.
std::vector<std::string> collect_answers(Ranks& ranks, std::string own);

}  // namespace sluice::parallel
