#include "retrieval/encoder.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "engine/generation.h"
#include "engine/sequence.h"

namespace sluice {
namespace {

constexpr size_t texts_together = 16;

}  // namespace

void normalise(std::span<float> vector) {
  const double length =
      std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
  for (float& value : vector) value = static_cast<float>(value / std::max(length, 1e-12));
}

ExecutorSettings Encoder::needs(const Graph& graph, size_t max_tokens) {
  return {.kv = Format::f32,
          .pages = graph.layers.size() * (max_tokens / page_slots + texts_together),
          .max_rows = max_tokens};
}

void Encoder::check_lengths(std::span<const std::string> texts,
                            std::optional<std::string_view> query, std::string_view remedy) const {
  constexpr size_t most_counted = size_t{1} << 17;
  const size_t beside = query ? tokenizer_.encode(*query, most_counted).size() + 3 : 2;
  for (size_t i = 0; i < texts.size(); ++i) {
    const size_t tokens = beside + tokenizer_.encode(texts[i], most_counted).size();
    if (tokens <= max_tokens()) continue;
    throw PromptTooLong(fmt::format(
        "The text at index {} has {} tokens{}, but {} reads at most {}. Split it, or {} to leave "
        "out its end.",
        i, tokens > most_counted ? "more than " + with_commas(most_counted) : with_commas(tokens),
        query ? " with the query" : "", name(), with_commas(max_tokens()), remedy));
  }
}

Encoder::Encoded Encoder::embed(std::span<const std::string> texts, size_t limit) {
  const size_t room = std::clamp<size_t>(limit, 3, max_tokens()) - 2;
  std::vector<Input> inputs;
  for (const std::string& text : texts) {
    Input& input = inputs.emplace_back(tokenizer_.encode(text, room));
    input.is_cut = input.tokens.size() > room;
    input.tokens.resize(std::min(room, input.tokens.size()));
    input.tokens.insert(input.tokens.begin(), tokenizer_.opening());
    input.tokens.push_back(tokenizer_.separator());
  }
  return run(inputs);
}

Encoder::Encoded Encoder::rate(std::string_view query, std::span<const std::string> texts,
                               size_t limit, size_t text_limit) {
  const size_t room = std::clamp<size_t>(limit, 5, max_tokens()) - 3;
  const std::vector<Token> first = tokenizer_.encode(query, room);
  std::vector<Input> inputs;
  for (const std::string& text : texts) {
    const std::vector<Token> second = tokenizer_.encode(text, room);
    size_t of_first = first.size();
    size_t of_second = std::min(second.size(), text_limit);
    while (of_first + of_second > room) --(of_first > of_second ? of_first : of_second);
    Input& input = inputs.emplace_back(Input{{tokenizer_.opening()},
                                             static_cast<uint32_t>(of_first + 2),
                                             first.size() + second.size() > of_first + of_second});
    for (const auto part : {std::span(first).first(of_first), std::span(second).first(of_second)}) {
      input.tokens.insert(input.tokens.end(), part.begin(), part.end());
      input.tokens.push_back(tokenizer_.separator());
    }
  }
  return run(inputs);
}

Encoder::Encoded Encoder::run(std::span<const Input> inputs) {
  Encoded result;
  while (!inputs.empty()) {
    size_t count = 0;
    for (size_t rows = 0; count < std::min(inputs.size(), texts_together); ++count) {
      rows += inputs[count].tokens.size();
      if (rows > max_tokens()) break;
    }
    run_together(inputs.first(count), result);
    inputs = inputs.subspan(count);
  }
  return result;
}

void Encoder::run_together(std::span<const Input> inputs, Encoded& result) {
  const std::lock_guard lock(mutex_);
  PagePool pool(*executor_, needs(*graph_, max_tokens()).pages);
  std::deque<Sequence> sequences;
  Batch batch;
  for (const Input& input : inputs) {
    const bool takes_first = settings_.takes_first || is_cross_encoder();
    RowGroup& group =
        batch.groups.emplace_back(sequences.emplace_back(*graph_, pool)
                                      .extend(input.tokens, takes_first ? 1 : input.tokens.size()));
    // A group's last rows give its outputs, and an encoder's rows may come in any order.
    std::ranges::rotate(group.tokens, group.tokens.begin() + 1);
    std::ranges::rotate(group.positions, group.positions.begin() + 1);
    group.second_text = input.second_text;
    result.tokens += input.tokens.size();
    result.cut_texts += input.is_cut ? 1 : 0;
  }
  std::span<const float> outputs = executor_->run(batch);
  check_logits(outputs);
  for (const RowGroup& group : batch.groups) {
    std::vector<float>& mean = result.vectors.emplace_back(graph_->vocabulary());
    for (size_t row = 0; row < group.logit_rows; ++row, outputs = outputs.subspan(mean.size())) {
      for (size_t i = 0; i < mean.size(); ++i)
        mean[i] += outputs[i] / static_cast<float>(group.logit_rows);
    }
    if (settings_.normalises) normalise(mean);
  }
}

}  // namespace sluice
