#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "dataflow/selector/link.h"
#include "dataflow/selector/selectors.h"

namespace sluice::dataflow {
namespace {

// A list is a chain of chunks, whose entries are dealt to the lanes in turn. The lowest free chunk
// is taken first, so an index fills the chip before it spills into external memory alone.
class BoardEntries final : public EntrySelector {
 public:
  BoardEntries(const std::filesystem::path& folder, const Manifest& manifest,
               const CardSettings& settings)
      : link_(folder, manifest, settings), shape_(link_.shape), is_peer_(settings.is_peer) {}

  ListId open_list() override {
    const std::lock_guard lock(link_.mutex);
    return lists_.try_emplace(next_list_++).first->first;
  }

  void close_list(ListId list) override {
    const std::lock_guard lock(link_.mutex);
    for (const Chunk& chunk : lists_.at(list)) freed_.insert(chunk.address);
    lists_.erase(list);
  }

  bool reserve(ListId list, size_t entries) override {
    const std::lock_guard lock(link_.mutex);
    if (entries > no_pick) return false;
    for (std::vector<Chunk>& chunks = lists_.at(list);
         chunks.size() * shape_.chunk_entries() < entries;) {
      if (!freed_.empty()) {
        chunks.push_back({freed_.extract(freed_.begin()).value()});
      } else if (used_ + shape_.chunk_tokens() <= shape_.index_tokens) {
        chunks.push_back({std::exchange(used_, used_ + shape_.chunk_tokens())});
      } else {
        return false;
      }
    }
    return true;
  }

  Place place(ListId list, size_t entry) override {
    const std::lock_guard lock(link_.mutex);
    Chunk& chunk = lists_.at(list).at(entry / shape_.chunk_entries());
    chunk = {chunk.address};
    const size_t lane = entry % shape_.lanes;
    const size_t row = entry / shape_.lanes % chunk_rows;
    return {link_.token(lane, chunk.address + 1 + row * shape_.entry_tokens()),
            link_.token(lane, chunk.address) + row * sizeof(uint16_t)};
  }

  std::vector<std::span<std::byte>> peer_windows() override {
    std::vector<std::span<std::byte>> windows;
    for (size_t lane = 0; is_peer_ && lane < shape_.lanes; ++lane)
      windows.push_back(link_.card().memory(lane));
    return windows;
  }

  std::vector<std::vector<uint32_t>> best(std::span<const Search> searches) override {
    const std::lock_guard lock(link_.mutex);
    std::vector<std::vector<uint32_t>> all;
    while (all.size() < searches.size()) {
      std::vector<Order> orders;
      std::vector<size_t> counts;
      for (const Search& search : searches.subspan(all.size())) {
        const size_t most = orders.size() + lists_.at(search.list).size() + 2;
        if (counts.size() == most_searches || (most > most_orders && !counts.empty())) break;
        orders.push_back(loading(search, counts.size()));
        add_reads(search, orders);
        orders.emplace_back();
        counts.push_back(search.count);
      }
      std::ranges::move(link_.run(orders, counts), std::back_inserter(all));
    }
    return all;
  }

 private:
  struct Chunk {
    size_t address;
    size_t kept = 0;
    bool is_sent = false;
  };

  Order loading(const Search& search, size_t number) {
    const SelectorNeeds& needs = shape_.needs;
    invariant(search.codes.size() == needs.vectors * needs.width &&
                  search.weights.size() == (needs.rectifies ? needs.vectors : 0),
              "a query does not suit its selector");
    const size_t each = (shape_.entry_tokens() + 1) * token_bytes;
    std::vector<int8_t> bytes(needs.vectors * each);
    for (size_t v = 0; v < needs.vectors; ++v) {
      std::copy_n(&search.codes[v * needs.width], needs.width, &bytes[v * each]);
      if (needs.rectifies) bytes[(v + 1) * each - token_bytes] = search.weights[v];
    }
    const size_t address = shape_.queries_at(number);
    std::memcpy(link_.token(0, address), bytes.data(), bytes.size());
    link_.send(address, shape_.query_tokens(), 1);
    return {.address = static_cast<uint32_t>(address),
            .tokens = static_cast<uint32_t>(shape_.query_tokens()),
            .flags = Order::special};
  }

  void add_reads(const Search& search, std::vector<Order>& orders) {
    const size_t each = shape_.chunk_entries();
    for (size_t first = search.begin / each * each; first < search.end; first += each) {
      Chunk& chunk = lists_.at(search.list).at(first / each);
      if (!std::exchange(chunk.is_sent, true))
        link_.send(chunk.address, shape_.chunk_tokens(), shape_.lanes);
      const size_t rows = std::min(chunk_rows, ceil_div(search.end - first, shape_.lanes));
      Order order = link_.reading(chunk.address, 1 + rows * shape_.entry_tokens(), chunk.kept);
      if (Order& last = orders.back();
          last.flags == order.flags && last.address + last.tokens == order.address) {
        last.tokens += order.tokens;
        continue;
      }
      order.first = first;
      order.begin = search.begin;
      order.end = search.end;
      orders.push_back(order);
    }
  }

  SelectorLink link_;
  const SelectorShape& shape_;
  bool is_peer_;
  std::map<ListId, std::vector<Chunk>> lists_;
  ListId next_list_ = 0;
  size_t used_ = 0;
  std::set<size_t> freed_;
};

}  // namespace

std::unique_ptr<EntrySelector> open_entry_selector(const std::filesystem::path& folder,
                                                   const Manifest& manifest,
                                                   const CardSettings& settings) {
  return std::make_unique<BoardEntries>(folder, manifest, settings);
}

}  // namespace sluice::dataflow
