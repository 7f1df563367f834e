#include <cstring>

#include "base/random.h"
#include "dataflow/selector/selectors.h"

namespace sluice::dataflow {
namespace {

void search_entries(EntrySelector& selector, const SelectorNeeds& needs,
                    const plan::SearchWork& work) {
  uint64_t draws = 0;
  const auto codes = [&](size_t count, bool is_signed) {
    std::vector<int8_t> drawn(count);
    for (int8_t& code : drawn) {
      const float value = 127 * random_signed(1, draws++);
      code = static_cast<int8_t>(is_signed ? value : std::abs(value));
    }
    return drawn;
  };
  std::vector<EntrySelector::Search> searches;
  while (searches.size() < work.searches) {
    const EntrySelector::ListId list = selector.open_list();
    if (!selector.reserve(list, work.candidates))
      fail("So large an index does not fit on the board.");
    for (size_t entry = 0; entry < work.candidates; ++entry) {
      constexpr uint16_t one = 0x3F80;
      const EntrySelector::Place place = selector.place(list, entry);
      std::memcpy(place.codes, codes(needs.width, true).data(), needs.width);
      std::memcpy(place.step, &one, sizeof one);
    }
    searches.push_back({list, 0, work.candidates, needs.picks,
                        codes(needs.vectors * needs.width, needs.is_signed),
                        codes(needs.rectifies ? needs.vectors : 0, true)});
  }
  selector.best(searches);
}

void search_passages(PassageSelector& selector, size_t picks, const plan::SearchWork& work) {
  const double share = static_cast<double>(work.postings) / (work.terms * work.candidates);
  std::vector<std::vector<uint32_t>> passages(work.terms);
  std::vector<std::vector<uint32_t>> impacts(work.terms);
  std::vector<PassageSelector::Term> terms;
  for (size_t term = 0; term < work.terms; ++term) {
    for (uint32_t passage = 0; passage < work.candidates; ++passage) {
      if (random_unit(2 * term, passage) >= share) continue;
      passages[term].push_back(passage);
      impacts[term].push_back(1 + (random_bits(2 * term + 1, passage) >> 38));
    }
    terms.push_back({term, passages[term], impacts[term], 1});
  }
  selector.best(terms, work.candidates, picks);
}

}  // namespace

uint64_t simulated_cycles(const std::filesystem::path& folder, const Manifest& manifest,
                          CardSettings settings, const plan::SearchWork& work) {
  const SelectorNeeds& needs = manifest.selector.value().needs;
  settings.cycles = std::make_shared<std::atomic<uint64_t>>();
  if (needs.has_postings()) {
    const auto selector = open_passage_selector(folder, manifest, settings);
    *settings.cycles = 0;
    search_passages(*selector, needs.picks, work);
  } else {
    search_entries(*open_entry_selector(folder, manifest, settings), needs, work);
  }
  return *settings.cycles;
}

}  // namespace sluice::dataflow
