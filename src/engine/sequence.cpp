#include "engine/sequence.h"

#include <numeric>

#include "base/sizes.h"

namespace sluice {

PageId PagePool::take() {
  if (returned_.empty()) {
    invariant(never_used_ < capacity_, "the cache has run out of pages");
    return never_used_++;
  }
  const PageId page = returned_.top();
  returned_.pop();
  return page;
}

RowGroup Sequence::extend(std::span<const Token> tokens, size_t logit_rows) {
  const size_t start = tokens_.size();
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  RowGroup group{.end = graph_.nodes.size(),
                 .positions = std::vector<uint32_t>(tokens.size()),
                 .tokens = {tokens.begin(), tokens.end()},
                 .logit_rows = logit_rows};
  std::iota(group.positions.begin(), group.positions.end(), start);
  for (size_t layer = 0; layer < tables_.size(); ++layer) {
    PageTable& table = tables_[layer];
    for (; table.first < graph_.layers[layer].cache.first_visible(start) / page_slots;
         ++table.first) {
      pool_.give_back(table.pages.front());
      table.pages.erase(table.pages.begin());
    }
    while (table.end() * page_slots < tokens_.size()) table.pages.push_back(pool_.take());
    group.layers.push_back({group.positions, table});
  }
  return group;
}

void Sequence::truncate(size_t length) {
  for (size_t layer = 0; layer < tables_.size(); ++layer) {
    if (graph_.layers[layer].cache.first_visible(length) / page_slots < tables_[layer].first)
      length = 0;
  }
  tokens_.resize(std::min(length, tokens_.size()));
  for (PageTable& table : tables_) {
    for (; !table.pages.empty() && table.end() > ceil_div(length, page_slots);
         table.pages.pop_back()) {
      pool_.give_back(table.pages.back());
    }
    if (length == 0) table.first = 0;
  }
}

}  // namespace sluice
