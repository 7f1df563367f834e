#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

// The synthetic tasks of RULER (arXiv 2404.06654), in our own words, and a summary.
namespace sluice::ruler {

struct Sample {
  std::string message;
  std::string answer_start;  // put in the model's mouth, so that a small one answers at all
  std::vector<std::string> expected;
  size_t answer_tokens;
};

constexpr size_t max_answer_tokens = 128;

struct TaskName {
  std::string_view name;
  bool uses_prose;
  bool is_ruler;
};
std::vector<TaskName> task_names();

// The longest sample whose message and start `fits`. Without `prose`, sentences are made up.
Sample make_sample(std::string_view task, uint64_t seed, std::span<const std::string> prose,
                   const std::function<bool(const Sample&)>& fits);

// The share of the expected strings that the answer has, in either case.
double score(const Sample& sample, std::string_view answer);

}  // namespace sluice::ruler
