#include <gmock/gmock.h>

#include "base/machine.h"
#include "base/random.h"
#include "dataflow/emit/folder.h"
#include "dataflow/selector/selectors.h"
#include "retrieval/bm25.h"
#include "support/files.h"
#include "support/plain_selector.h"

namespace sluice::dataflow {
namespace {

// The chip holds only the start of these tests' indices, and the last has several tiles.
const SelectorShape shapes[] = {{{"pages", 64, 3, false, false, 12}, 2, 256, 128, 1 << 16},
                                {{"indexer", 24, 4, true, true, 20}, 2, 128, 64, 1 << 16},
                                {{"segments", 70, 1, true, false, 8}, 1, 64, 256, 1 << 16},
                                {{"bm25", 0, 0, false, false, 10}, 2, 128, 64, 2048, 64}};

struct Compiled {
  explicit Compiled(const SelectorShape& shape, unsigned stalls = 0)
      : settings{.cache = cache_folder() / "simulators", .stalls = stalls} {
    // Its memory can give more than a word a cycle.
    const Board board{
        "test",
        {.channels = shape.lanes, .port_bits = shape.port_bits, .peak_bandwidth = 1e12},
        0,
        250e6};
    DesignFolder out(folder.path());
    out.write(shape, board, "test");
    out.commit();
    manifest = read_manifest(folder.path());
  }

  uint64_t cycles(const plan::SearchWork& work) const {
    return simulated_cycles(folder.path(), manifest, settings, work);
  }

  TemporaryFolder folder;
  CardSettings settings;
  Manifest manifest;
};

class Draws {
 public:
  size_t below(size_t bound) { return random_bits(1, count_++) % bound; }

  // Few values make ties, and the extremes would overflow what is too narrow.
  std::vector<int8_t> codes(size_t count, bool is_signed, size_t style) {
    std::vector<int8_t> drawn(count);
    for (int8_t& code : drawn) {
      const int size = style == 0 ? below(128) : style == 1 ? below(16) == 0 : 127;
      code = static_cast<int8_t>(
          is_signed && (style == 3 || below(style == 2 ? 50 : 2) == 0) ? -size : size);
    }
    return drawn;
  }

 private:
  uint64_t count_ = 0;
};

class EntryKernel : public testing::TestWithParam<SelectorShape> {};

INSTANTIATE_TEST_SUITE_P(, EntryKernel, testing::ValuesIn(shapes, shapes + 3),
                         [](const auto& test) { return test.param.needs.method; });

TEST_P(EntryKernel, PicksWhatTheCpuDoesUnderStallsAndTakesAWordACycle) {
  const SelectorNeeds& needs = GetParam().needs;
  for (const unsigned stalls : {0, 40}) {
    const Compiled compiled(GetParam(), stalls);
    const auto board =
        open_entry_selector(compiled.folder.path(), compiled.manifest, compiled.settings);
    PlainSelector plain(needs.width, 3);
    std::vector<size_t> sizes(3);
    for (size_t list = 0; list < sizes.size(); ++list)
      ASSERT_EQ(board->open_list(), plain.open_list());
    Draws draws;
    for (size_t round = 0; round < 40; ++round) {
      std::vector<EntrySelector::Search> searches;
      for (size_t list = 0; list < sizes.size(); ++list) {
        const size_t style = (round / 5 + list) % 4;
        // Some entries are written again, after the chip has taken its copy of them.
        const size_t first = round % 5 == 0 ? 0 : draws.below(sizes[list] + 1);
        sizes[list] = first + 1 + draws.below(round % 2 ? 5 : 200);
        ASSERT_TRUE(board->reserve(list, sizes[list]) && plain.reserve(list, sizes[list]));
        for (size_t entry = first; entry < sizes[list]; ++entry) {
          const std::vector<int8_t> codes = draws.codes(needs.width, true, style);
          const auto step = static_cast<uint16_t>(
              round % 7 == 0 ? 0x0A00 + draws.below(0x7200)
                             : 0x3F80 + draws.below(3) * (style == 1 ? 128 : 1));
          for (const EntrySelector::Place& place :
               {board->place(list, entry), plain.place(list, entry)}) {
            std::memcpy(place.codes, codes.data(), codes.size());
            std::memcpy(place.step, &step, sizeof step);
          }
        }
        searches.push_back(
            {list, draws.below(3) == 0 ? draws.below(sizes[list]) : 0, sizes[list],
             1 + draws.below(needs.picks),
             draws.codes(needs.vectors * needs.width, needs.is_signed,
                         style == 3 ? draws.below(4) : style),
             draws.codes(needs.rectifies ? needs.vectors : 0, true, draws.below(4))});
      }
      // The second time reads the chip's copy.
      for (size_t time = 0; time < 2; ++time)
        ASSERT_EQ(board->best(searches), plain.best(searches)) << round;
    }
  }

  const Compiled compiled(GetParam());
  const SelectorShape& shape = GetParam();
  const plan::SearchWork shorter{1, 250 * shape.chunk_entries()};
  const plan::SearchWork longer{1, 1000 * shape.chunk_entries()};
  const double words = 750.0 * shape.chunk_tokens() * shape.parts();
  EXPECT_NEAR(compiled.cycles(longer) - compiled.cycles(shorter), words, 0.01 * words);
  for (const plan::SearchWork& work : {plan::SearchWork{4, 100}, shorter}) {
    const double cycles = compiled.cycles(work);
    EXPECT_NEAR(shape.predicted_cycles(work, compiled.manifest.timing), cycles, 0.15 * cycles);
  }
}

TEST(PostingKernel, PicksWhatTheCpuDoesUnderStalls) {
  Draws draws;
  // Passages of three lengths, and counts of one or two, make many ties.
  std::vector<uint32_t> lengths(1700);
  for (uint32_t& length : lengths) length = 10 + draws.below(3);
  Bm25 bm25(lengths);
  std::vector<Bm25::Impacts> words;
  while (words.size() < 120) {
    const size_t one_in = size_t{1} << words.size() % 12;
    std::vector<Posting> postings;
    for (uint32_t passage = 0; passage < lengths.size(); ++passage) {
      if (draws.below(one_in) == 0)
        postings.push_back({passage, 1 + static_cast<uint32_t>(draws.below(2))});
    }
    words.push_back(bm25.impacts_of(postings));
  }
  const auto pairs = [](const std::vector<Hit>& hits) {
    std::vector<std::pair<uint32_t, double>> all(hits.size());
    std::ranges::transform(hits, all.begin(),
                           [](const Hit& hit) { return std::pair(hit.passage, hit.score); });
    return all;
  };
  for (const unsigned stalls : {0, 40}) {
    const Compiled compiled(shapes[3], stalls);
    const auto board =
        open_passage_selector(compiled.folder.path(), compiled.manifest, compiled.settings);
    // The board has room for under half of the words.
    for (size_t query = 0; query < 80; ++query) {
      std::vector<Bm25::Term> terms;
      for (size_t i = draws.below(words.size()), left = draws.below(7); left-- > 0;
           i += 1 + draws.below(9))
        terms.push_back(
            {&words[i % words.size()], query % 9 == 0 ? 32768 - left : 1 + draws.below(2)});
      const size_t count = 1 + draws.below(16);
      ASSERT_EQ(pairs(bm25.best_on(*board, terms, count, nullptr)),
                pairs(bm25.best(terms, count, nullptr)))
          << query;
    }
  }
}

TEST(PostingKernel, TakesAWordACycleBetweenSweeps) {
  SelectorShape shape = shapes[3];
  shape.index_tokens = 1 << 16;
  const Compiled compiled(shape);
  // Every passage has every term.
  const auto work = [](size_t terms) { return plan::SearchWork{1, 4096, terms, terms * 4096}; };
  const double words = 20.0 * 4096 / shape.banks() * shape.parts();
  EXPECT_NEAR(compiled.cycles(work(25)) - compiled.cycles(work(5)), words, 0.01 * words);
  const plan::SearchWork usual{1, 50000, 10, 25000};
  const double cycles = compiled.cycles(usual);
  EXPECT_NEAR(shape.predicted_cycles(usual, compiled.manifest.timing), cycles, 0.15 * cycles);
}

}  // namespace
}  // namespace sluice::dataflow
