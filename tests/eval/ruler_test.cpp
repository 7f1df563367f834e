#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "eval/ruler/tasks.h"
#include "eval/ruler/words.h"
#include "eval/statistics.h"

namespace sluice::ruler {
namespace {

Sample sample_of(std::string_view task, uint64_t seed, size_t bytes = 20000) {
  return make_sample(task, seed, {}, [&](const Sample& s) { return s.message.size() <= bytes; });
}

size_t copies(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; ++at) ++count;
  return count;
}

TEST(Tasks, AreSeededFillTheirLengthAndHoldTheirAnswers) {
  EXPECT_EQ(std::ranges::count(task_names(), true, &TaskName::is_ruler), 11);
  for (const TaskName& task : task_names()) {
    SCOPED_TRACE(task.name);
    const Sample sample = sample_of(task.name, 1);
    EXPECT_EQ(sample.message, sample_of(task.name, 1).message);
    EXPECT_NE(sample.message, sample_of(task.name, 2).message);
    EXPECT_GT(sample.message.size(), 19500);
    EXPECT_EQ(score(sample, sample.message), 1);
    EXPECT_EQ(score(sample, sample.answer_start), 0);
    if (task.name.starts_with("niah")) {
      EXPECT_EQ(copies(sample.message, sample.expected[0]), 1);
    }
  }
}

TEST(Tasks, ExpectTheWordsThatAreMostFrequent) {
  for (const char* task : {"cwe", "fwe"}) {
    for (const size_t bytes : {900, 3000, 400000}) {
      const Sample sample = sample_of(task, 3, bytes);
      const size_t list = sample.message.find('\n');
      std::istringstream words(sample.message.substr(list, sample.message.rfind('\n') - list));
      std::map<std::string, size_t> counts;
      for (std::string word; words >> word;) ++counts[word];
      size_t least = SIZE_MAX;
      for (const std::string& word : sample.expected)
        least = std::min(least, counts.extract(word).mapped());
      counts.erase("...");
      for (const auto& [word, count] : counts) ASSERT_LT(count, least) << task << ", " << word;
    }
  }
}

TEST(Tasks, GivePartOfAPointInEitherCase) {
  EXPECT_EQ(score({.expected = {"ABC", "def", "ghi", "jkl"}}, "abc, DEF and ghi"), 0.75);
}

TEST(Prose, IsCutAfterSentences) {
  EXPECT_THAT(sentences_of(" One\n two. Three?\tFour"),
              testing::ElementsAre("One two.", "Three?", "Four"));
}

// The share of 1,000 seeded experiments in which the interval holds the truth.
TEST(Intervals, CoverTheTruthNineteenTimesInTwenty) {
  size_t scores = 0;
  size_t differences = 0;
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Draws draws(seed);
    std::vector<double> a;
    std::vector<double> gains;
    for (size_t i = 0; i < 110; ++i) {
      a.push_back(draws.unit() < 0.8 ? 1 : 0);
      gains.push_back((draws.unit() < 0.7 ? 1 : 0) - a.back());
    }
    const auto holds = [](Interval range, double truth) {
      return range.low <= truth && truth <= range.high ? 1 : 0;
    };
    scores += holds(score_interval(a), 0.8);
    differences += holds(difference_interval(gains), -0.1);
  }
  EXPECT_NEAR(scores, 950, 25);
  EXPECT_NEAR(differences, 950, 25);
}

}  // namespace
}  // namespace sluice::ruler
