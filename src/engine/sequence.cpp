#include "engine/sequence.h"

#include <numeric>

#include "base/sizes.h"

namespace sluice {

Sequence::~Sequence() { give_back_all(); }

void Sequence::give_back_all() {
  for (const PageTable& table : tables_) {
    for (const PageId page : table.pages) pool_.give_back(page);
  }
}

size_t Sequence::pages_to_extend(size_t rows) const {
  return tables_.size() * (ceil_div(tokens_.size() + rows, page_slots) - tables_[0].end());
}

RowGroup Sequence::extend(std::span<const Token> tokens, size_t logit_rows) {
  slide_windows();
  RowGroup group{.end = graph_.nodes.size(),
                 .positions = std::vector<uint32_t>(tokens.size()),
                 .tokens = {tokens.begin(), tokens.end()},
                 .logit_rows = logit_rows};
  std::iota(group.positions.begin(), group.positions.end(), tokens_.size());
  tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
  for (PageTable& table : tables_) {
    while (table.end() * page_slots < tokens_.size()) table.pages.push_back(pool_.take());
    group.layers.push_back({group.positions, table});
  }
  return group;
}

void Sequence::slide_windows() {
  for (size_t layer = 0; layer < tables_.size(); ++layer) {
    PageTable& table = tables_[layer];
    const size_t first = graph_.layers[layer].cache.first_visible(tokens_.size()) / page_slots;
    for (; table.first < first; ++table.first) {
      pool_.give_back(table.pages.front());
      table.pages.erase(table.pages.begin());
    }
  }
}

void Sequence::jump(std::span<const Token> tokens, std::vector<PageTable> tables) {
  for (const PageTable& table : tables) {
    for (const PageId page : table.pages) pool_.share(page);
  }
  give_back_all();
  tables_ = std::move(tables);
  tokens_.assign(tokens.begin(), tokens.end());
}

}  // namespace sluice
