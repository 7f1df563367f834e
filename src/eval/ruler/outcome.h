#pragma once

#include "eval/ruler/attempt.h"
#include "eval/ruler/tasks.h"
#include "eval/statistics.h"

namespace sluice::ruler {

struct Question {
  std::string task;
  uint64_t seed;
  std::vector<std::string> expected;
  std::vector<Token> prompt;
};

// One setting's attempts, a score from 0 to 1 for each question.
struct Series {
  std::string label;
  std::optional<double> keep_mass;  // if it is sparse
  std::vector<Attempt> attempts;
  std::vector<double> scores;
};

struct Outcome {
  std::vector<std::string> tasks;
  std::vector<Question> questions;
  std::vector<Series> settings;  // the one that was asked for comes first
  std::optional<Series> baseline;
};

// Scores are from 0 to 100, and times are medians.
struct Figures {
  struct Comparison {
    double difference;
    Interval interval;
    double net;  // samples won less samples lost
    double speedup;
    double kl;
  };

  size_t samples;
  double score;
  Interval interval;
  double ttft_ms;
  double scoring_share;  // of all prefill time
  double cache_bytes;
  std::vector<double> kept;
  std::optional<Comparison> against_baseline;
};

// Over one task, or over all if that is empty.
Figures figures(const Outcome& outcome, const Series& series, std::string_view task = {});

// The first row has the headings.
using Table = std::vector<std::vector<std::string>>;
Table table_of_tasks(const Outcome& outcome);
Table table_of_settings(const Outcome& outcome);

// A line that names the tasks on which the comparison shows nothing, if there are any.
std::string caveat(const Outcome& outcome);

}  // namespace sluice::ruler
