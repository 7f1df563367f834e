#pragma once

#include <map>
#include <nlohmann/json.hpp>

#include "engine/engine.h"
#include "support/tiny_model.h"

// The models of tests/data/memory, and ways to get their answers.
namespace sluice {

inline const Json& memory_golden() {
  static const Json json = read_json(test_data("memory/expected.json"));
  return json;
}

inline std::vector<Token> golden_tokens() { return memory_golden()["tokens"]; }

// As tests/golden/make_memory.py has it.
inline TinyModel model_with(const std::string& method, const std::string& quant) {
  ModelOptions options{.memory = method == "gate-threshold" ? "gate" : method};
  if (method == "pages") options.budget = 320;
  if (method.starts_with("gate") || method == "fast-weights")
    options.memory_weights = test_data("memory/" + method);
  return TinyModel(method == "indexer" ? "../memory/deepseek_v32" : "../memory/base", quant,
                   options);
}

// The logits of the answer's rows, run so many at a time.
inline std::vector<float> answer_logits(const TinyModel& model, Executor& executor, size_t chunk,
                                        bool picks = true) {
  const std::vector<Token> tokens = golden_tokens();
  const size_t prompt = memory_golden()["prompt_tokens"];
  PagePool pool(executor, test_pages);
  Sequence sequence(model.graph, pool);
  executor.run({{sequence.extend(std::span(tokens).first(prompt), 0)}});
  std::vector<float> all;
  for (size_t at = prompt; at < tokens.size(); at += chunk) {
    const auto rows = std::span(tokens).subspan(at, std::min(chunk, tokens.size() - at));
    std::ranges::copy(executor.run({{sequence.answer(rows, picks)}}), std::back_inserter(all));
  }
  return all;
}

inline std::vector<double> following(const std::vector<float>& logits, size_t vocabulary) {
  const std::vector<Token> tokens = golden_tokens();
  std::vector<double> logprobs(logits.size() / vocabulary - 1);
  for (size_t i = 0; i < logprobs.size(); ++i) {
    const auto row = std::span(logits).subspan(i * vocabulary, vocabulary);
    logprobs[i] = row[tokens[tokens.size() - logprobs.size() + i]] - log_normaliser(row);
  }
  return logprobs;
}

using Reply = std::vector<ScoredToken>;

inline std::vector<Reply> replies_to(Engine& engine, const std::vector<Request>& requests) {
  std::map<RequestId, Reply> replies;
  for (const Request& request : requests) engine.submit(request);
  while (!engine.idle()) {
    for (const Event& event : engine.step()) {
      if (event.output) replies[event.id].push_back(event.output->chosen);
    }
  }
  std::vector<Reply> all;
  all.reserve(replies.size());
  for (const auto& [id, reply] : replies) all.push_back(reply);
  return all;
}

}  // namespace sluice
