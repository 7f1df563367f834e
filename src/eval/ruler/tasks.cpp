#include "eval/ruler/tasks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "eval/ruler/words.h"

namespace sluice::ruler {
namespace {

// What a task is made from. The draws that decide the answer come first, so `units`, the size of
// the haystack, does not change it.
struct Material {
  Draws draws;
  size_t units;
  std::span<const std::string> prose;
};

using Lines = std::vector<std::string>;

Lines noise(Material& material) {
  return Lines(
      material.units,
      "The tide comes in. The tide goes out. The wind is mild. The day goes on. So it is.");
}

Lines essay(Material& material) {
  const std::span<const std::string> prose = material.prose;
  const size_t first = prose.empty() ? 0 : material.draws.below(prose.size());
  Lines lines;
  for (size_t i = 0; i < material.units; ++i)
    lines.push_back(prose.empty() ? material.draws.sentence() : prose[(first + i) % prose.size()]);
  return lines;
}

std::vector<double> rising_depths(Draws& draws, size_t count) {
  std::vector<double> depths(count);
  for (double& depth : depths) depth = draws.unit();
  std::ranges::sort(depths);
  return depths;
}

std::string hide(const Lines& needles, const std::vector<double>& depths, Lines lines,
                 std::string_view separator) {
  const size_t size = lines.size();
  for (size_t i = needles.size(); i-- > 0;)
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(depths[i] * size), needles[i]);
  return fmt::to_string(fmt::join(lines, separator));
}

struct Needles {
  Lines (*haystack)(Material&) = essay;  // null for one of other needles
  std::string (Draws::*key)() = &Draws::key;
  std::string (Draws::*value)() = &Draws::number;
  size_t keys = 1;
  size_t values = 1;  // of each key
  size_t asked = 1;
};

Sample needles(Material& material, const Needles& kind) {
  Draws& draws = material.draws;
  const std::string_view thing = kind.value == &Draws::uuid ? "code" : "number";
  const auto needle = [&](const std::string& key, const std::string& value) {
    return fmt::format("One of the secret {}s for {} is: {}.", thing, key, value);
  };
  Sample sample;
  Lines hidden;
  Lines asked;
  for (size_t k = 0; k < kind.keys; ++k) {
    const std::string key = (draws.*kind.key)();
    if (k < kind.asked) asked.push_back(key);
    for (size_t v = 0; v < kind.values; ++v) {
      const std::string value = (draws.*kind.value)();
      hidden.push_back(needle(key, value));
      if (k < kind.asked) sample.expected.push_back(value);
    }
  }
  draws.shuffle(hidden);
  const std::vector<double> depths = rising_depths(draws, hidden.size());
  Lines lines = kind.haystack ? kind.haystack(material) : Lines();
  while (lines.size() < material.units) {
    const std::string key = (draws.*kind.key)();
    lines.push_back(needle(key, (draws.*kind.value)()));
  }

  const bool several = sample.expected.size() > 1;
  const std::string subject =
      fmt::format("secret {}{} for {}", thing, several ? "s" : "", fmt::join(asked, " and "));
  sample.message = fmt::format(
      "Secret {}s are hidden in the text below. Remember them, because a question follows.\n{}\n"
      "According to the text, what {} the {}?",
      thing, hide(hidden, depths, std::move(lines), kind.haystack == essay ? " " : "\n"),
      several ? "are all" : "is", subject);
  sample.answer_start = fmt::format("The {} {}", subject, several ? "are" : "is");
  sample.answer_tokens = several ? max_answer_tokens : 64;
  return sample;
}

Sample variables(Material& material) {
  constexpr size_t chain = 5;
  Draws& draws = material.draws;
  const std::string value = draws.number().substr(0, 5);
  Sample sample{.answer_tokens = 64};
  Lines steps;
  for (size_t i = 0; i < chain; ++i) {
    const std::string source = i == 0 ? value : "VAR " + sample.expected.back();
    steps.push_back(
        fmt::format("VAR {} = {}", sample.expected.emplace_back(draws.letters('A', 5)), source));
  }
  const std::vector<double> depths = rising_depths(draws, chain);
  sample.message = fmt::format(
      "Follow the assignments of variables that are hidden in the text below.\n{}\n"
      "Which variables end up with the value {}?",
      hide(steps, depths, noise(material), "\n"), value);
  sample.answer_start = fmt::format("The {} variables with the value {} are:", chain, value);
  return sample;
}

Sample common_words(Material& material) {
  constexpr size_t common = 10;
  Sample sample{.answer_start = "The 10 words that appear most often are:",
                .answer_tokens = max_answer_tokens};
  Lines words;
  // A short list has no room for RULER's 30 and 3.
  const size_t often = std::clamp<size_t>(material.units / 4, 4, 30);
  for (size_t i = 0; i < common; ++i)
    words.insert(words.end(), often, sample.expected.emplace_back(material.draws.word()));
  for (size_t i = 0; i < material.units;) {
    const std::string word = material.draws.word();
    const auto is_in = [&](const std::string& part) { return word.find(part) != word.npos; };
    if (std::ranges::any_of(sample.expected, is_in)) continue;
    words.insert(words.end(), often < 30 ? 1 : 3, word);
    ++i;
  }
  material.draws.shuffle(words);
  sample.message = "Some words appear more often than others in the numbered list below.\n";
  for (size_t i = 0; i < words.size(); ++i)
    sample.message += fmt::format("{}. {} ", i + 1, words[i]);
  sample.message += "\nWhich 10 words appear most often in the list?";
  return sample;
}

// The word of rank k is 1/k^2 as frequent as the first, which is only dots.
Sample frequent_words(Material& material) {
  Sample sample{.answer_start = "The three most frequent coded words are:", .answer_tokens = 64};
  const size_t top = 25 + material.units;
  Lines words(top, "...");
  for (size_t rank = 2; rank * rank <= top; ++rank) {
    const std::string word = material.draws.letters('a', 6);
    if (rank <= 4) sample.expected.push_back(word);
    words.insert(words.end(), top / (rank * rank) + (rank <= 4 ? 5 - rank : 0), word);
  }
  material.draws.shuffle(words);
  sample.message = fmt::format(
      "Count how often each coded word appears in the text below, and ignore the dots.\n{}\n"
      "Which three coded words are the most frequent?",
      fmt::join(words, " "));
  return sample;
}

// For each part of the text, the long word that is most its own.
Lines topics(const Lines& lines) {
  constexpr size_t parts = 8;
  std::map<std::string, std::array<double, parts + 1>> counts;
  for (size_t i = 0; i < lines.size(); ++i) {
    std::string word;
    for (const char c : lower_case(lines[i]) + " ") {
      if (c >= 'a' && c <= 'z') {
        word += c;
        continue;
      }
      if (word.size() >= 6) {
        ++counts[word][i * parts / lines.size()];
        ++counts[word][parts];
      }
      word.clear();
    }
  }
  Lines chosen;
  for (size_t part = 0; part < parts && !counts.empty(); ++part) {
    const auto best = std::ranges::max_element(counts, {}, [&](const auto& entry) {
      return entry.second[part] * entry.second[part] / std::sqrt(entry.second[parts]);
    });
    chosen.push_back(best->first);
    counts.erase(best);
  }
  return chosen;
}

Sample summary(Material& material) {
  const Lines lines = essay(material);
  return {fmt::format(
              "Read the text below.\n{}\nSummarise the whole text, from its beginning to its end.",
              fmt::join(lines, " ")),
          "The text covers these topics:", topics(lines), max_answer_tokens};
}

struct Task {
  TaskName name;
  Sample (*make)(Material&);
};

template <const Needles& kind>
Sample with(Material& material) {
  return needles(material, kind);
}

constexpr Needles in_noise{.haystack = noise};
constexpr Needles in_prose;
constexpr Needles code_in_prose{.value = &Draws::uuid};
constexpr Needles among_four{.keys = 4};
constexpr Needles among_needles{.haystack = nullptr};
constexpr Needles among_codes{.haystack = nullptr, .key = &Draws::uuid, .value = &Draws::uuid};
constexpr Needles four_values{.values = 4};
constexpr Needles four_questions{.keys = 4, .asked = 4};

constexpr Task tasks[] = {
    {{"niah_single_1", false, true}, with<in_noise>},
    {{"niah_single_2", true, true}, with<in_prose>},
    {{"niah_single_3", true, true}, with<code_in_prose>},
    {{"niah_multikey_1", true, true}, with<among_four>},
    {{"niah_multikey_2", false, true}, with<among_needles>},
    {{"niah_multikey_3", false, true}, with<among_codes>},
    {{"niah_multivalue", true, true}, with<four_values>},
    {{"niah_multiquery", true, true}, with<four_questions>},
    {{"vt", false, true}, variables},
    {{"cwe", false, true}, common_words},
    {{"fwe", false, true}, frequent_words},
    {{"summary", true, false}, summary},
};

}  // namespace

std::vector<TaskName> task_names() {
  std::vector<TaskName> names;
  for (const Task& task : tasks) names.push_back(task.name);
  return names;
}

Sample make_sample(std::string_view task, uint64_t seed, std::span<const std::string> prose,
                   const std::function<bool(const Sample&)>& fits) {
  const Task* found = std::ranges::find(tasks, task, [](const Task& t) { return t.name.name; });
  invariant(found != std::end(tasks), "there is no such task");
  for (const char letter : task) seed = random_bits(seed, letter);
  const auto of_size = [&](size_t units) {
    Material material{Draws(seed), units, prose};
    return found->make(material);
  };
  if (!fits(of_size(1))) fail("--length is too short for the task {}. Raise it.", task);
  size_t least = 1;
  size_t beyond = 2;
  for (; fits(of_size(beyond)); beyond *= 2) least = beyond;
  while (least + 1 < beyond) {
    const size_t middle = (least + beyond) / 2;
    (fits(of_size(middle)) ? least : beyond) = middle;
  }
  return of_size(least);
}

double score(const Sample& sample, std::string_view answer) {
  const std::string lowered = lower_case(answer);
  const auto found = std::ranges::count_if(sample.expected, [&](const std::string& text) {
    return lowered.find(lower_case(text)) != std::string::npos;
  });
  return static_cast<double>(found) / std::max<size_t>(1, sample.expected.size());
}

}  // namespace sluice::ruler
