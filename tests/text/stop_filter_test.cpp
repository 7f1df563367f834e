#include "text/stop_filter.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace sluice {
namespace {

TEST(StopFilter, SendsNoPartOfAStopThatArrivesInPieces) {
  StopFilter filter({"END"});
  EXPECT_EQ(filter.push("the E"), "the ");
  EXPECT_EQ(filter.push("N"), "");
  EXPECT_FALSE(filter.stopped());
  EXPECT_EQ(filter.push("D!"), "");
  EXPECT_TRUE(filter.stopped());
  EXPECT_EQ(filter.found(), "END");
  EXPECT_EQ(filter.push("more"), "");
  EXPECT_EQ(filter.finish(), "");
}

TEST(StopFilter, SendsHeldTextThatTurnsOutNotToBeAStop) {
  StopFilter filter({"cat!", ""});
  EXPECT_EQ(filter.push("a cat"), "a ");
  EXPECT_EQ(filter.push(", a cat"), "cat, a ");
  EXPECT_EQ(filter.finish(), "cat");
  EXPECT_FALSE(filter.stopped());
}

std::string before_first_stop(const std::string& text, const std::vector<std::string>& stops) {
  for (size_t end = 1; end <= text.size(); ++end) {
    for (size_t begin = 0; begin < end; ++begin) {
      if (std::ranges::count(stops, text.substr(begin, end - begin))) return text.substr(0, begin);
    }
  }
  return text;
}

RC_GTEST_PROP(StopFilter, GivesTheSameTextForAnySplit, ()) {
  const auto word = rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::element('a', 'b')));
  const auto stops = *rc::gen::container<std::vector<std::string>>(3, word);
  StopFilter filter(stops);
  std::string text;
  std::string sent;
  for (const std::string& piece : *rc::gen::container<std::vector<std::string>>(6, word)) {
    text += piece;
    sent += filter.push(piece);
  }
  sent += filter.finish();
  RC_ASSERT(sent == before_first_stop(text, stops));
  RC_ASSERT(filter.stopped() == (sent != text));
}

}  // namespace
}  // namespace sluice
