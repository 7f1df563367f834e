#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

/// What is left unset comes from the machine and the model.
struct ModelOptions {
  /// f32, f16, bf16, q8_0, q4_0 or q4_k_m. Unset: q8_0, or a GGUF file's own types.
  std::optional<std::string> quant;
  /// The cache's format: f32, f16 or q8_0.
  std::string kv = "f16";
  std::optional<size_t> threads;
  /// Prompt rows a step.
  std::optional<size_t> chunk;
  /// The most tokens that a prompt and its answer may have together.
  std::optional<size_t> context;
  /// Bytes that the model may take.
  std::optional<uint64_t> memory_limit;
  /// How a long prompt is read: dense, sparse or auto.
  std::string prefill = "dense";
  /// The share of attention that survives each drop layer of a sparse prompt, above 0 and up to 1.
  std::optional<double> keep_mass;
  /// Layers that attend to the whole prompt, counted from 0. Empty: the family's.
  std::vector<size_t> drop_layers;
  /// Use seeded weights in place of the model's own, to time its shape.
  bool random_weights = false;
  /// A folder in which what has been read of prompts outlives the process.
  std::optional<std::string> cache_dir;
  /// Bytes that the folder may hold.
  uint64_t cache_size = uint64_t{8} << 30;

  /// Told of things that a person might want to know, such as the size of a download.
  std::function<void(std::string_view note)> on_note;
  std::function<void(std::string_view file, uint64_t bytes, uint64_t total)> on_download;
};

/// What is left unset comes from the model's generation_config.json and its chat template.
struct AnswerOptions {
  /// Unset: until the model stops or the context is full.
  std::optional<size_t> max_tokens;
  /// 0 is greedy.
  std::optional<double> temperature;
  std::optional<size_t> top_k;
  std::optional<double> top_p;
  std::optional<double> min_p;
  std::optional<double> repetition_penalty;
  /// Unset: a new one each time.
  std::optional<uint64_t> seed;
  /// The answer ends before the first of these.
  std::vector<std::string> stop;
  std::optional<bool> think;
  /// Thinking is ended after so many tokens.
  std::optional<size_t> thinking_budget;
  /// Unset: as in ModelOptions.
  std::optional<std::string> prefill;
  std::optional<double> keep_mass;

  /// Gets the answer as it is written, in whole characters.
  std::function<void(std::string_view text)> on_text;
  /// Called after every step with the prompt tokens read so far. Return false to end the answer.
  std::function<bool(size_t read, size_t total)> on_step;
};

struct Message {
  std::string role;
  std::string content;
};

enum class FinishReason : uint8_t { stop, length, cancelled };

struct Answer {
  std::string text;
  /// The generated ids, including the one that ended the turn.
  std::vector<int32_t> tokens;
  /// For each token, the log-softmax before any sampling setting.
  std::vector<double> logprobs;
  size_t prompt_tokens = 0;
  /// Those of the prompt that did not have to be read.
  size_t cached_tokens = 0;
  /// Whether the prompt was read sparsely, and for each layer the tokens of it that entered.
  bool was_sparse = false;
  std::vector<size_t> kept;
  FinishReason finish_reason = FinishReason::cancelled;
  /// From the start of reading the prompt.
  double ttft_ms = 0;
  double decode_tokens_per_s = 0;
};

}  // namespace sluice
