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
  /// cpu, cuda, or a folder of `sluice compile`: sim:DIR runs its RTL in Verilator, and emulate:DIR
  /// gives the same bits in software.
  std::string device = "cpu";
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
  /// What the model remembers: full, auto, pages, gate, indexer, bm25, hybrid, notes, segments or
  /// fast-weights.
  std::string memory = "full";
  /// Tokens that the method may select. Unset: its own default.
  std::optional<size_t> budget;
  /// A folder or Hub name with the weights of gate, segments or fast-weights. Unset: the model's.
  std::optional<std::string> memory_weights;
  /// A folder of `sluice compile --memory`, as sim:DIR or xrt:DIR, for part of the method's work.
  /// With auto: before it, only where the planner expects that to be faster.
  std::optional<std::string> offload;
  /// A file from `sluice index`, for bm25, hybrid and auto.
  std::optional<std::string> index;
  /// When passages are sought: once, sentence, flare or dragin.
  std::string retrieve = "once";
  /// For flare a probability, and for dragin entropy times attention.
  std::optional<double> retrieve_threshold;
  /// The encoders of hybrid. Unset: the index's embedder, or else MiniLM models from the Hub.
  std::optional<std::string> embedder;
  std::optional<std::string> reranker;
  /// Guess the next tokens from n-grams and check several in one step. The answer is the same.
  bool speculate = false;
  /// A small model with the same tokenizer, which guesses where n-grams do not. Implies
  /// `speculate`.
  std::optional<std::string> draft;
  /// Use seeded weights in place of the model's own, to time its shape.
  bool random_weights = false;
  /// A folder in which what has been read of prompts outlives the process.
  std::optional<std::string> cache_dir;
  /// Bytes that the folder may hold. It remembers any size but this default, which applies only to
  /// a new folder unless `sets_cache_size`.
  uint64_t cache_size = uint64_t{8} << 30;

  /// Told of things that a person might want to know, such as the size of a download.
  std::function<void(std::string_view note)> on_note;
  std::function<void(std::string_view file, uint64_t bytes, uint64_t total)> on_download;
  /// While the weights are read, on the thread that makes the model. It may throw, to give up.
  std::function<void(uint64_t bytes, uint64_t total)> on_load;
  /// For sim:DIR, the cycles of the current step. The two are equal when it ends.
  std::function<void(uint64_t cycles, uint64_t expected)> on_simulation;

  bool sets_cache_size = false;
};

/// What is left unset comes from the model's generation_config.json and its chat template.
struct AnswerOptions {
  /// Unset: until the model stops, falls into an exact loop or fills the context.
  std::optional<size_t> max_tokens;
  /// 0 is greedy.
  std::optional<double> temperature;
  std::optional<size_t> top_k;
  std::optional<double> top_p;
  std::optional<double> min_p;
  std::optional<double> repetition_penalty;
  /// Unset: a new one each time.
  std::optional<uint64_t> seed;
  /// The answer ends before the first of these. A chat's thinking may hold them.
  std::vector<std::string> stop;
  std::optional<bool> think;
  /// Thinking is ended after so many tokens.
  std::optional<size_t> thinking_budget;
  /// Unset: as in ModelOptions.
  std::optional<std::string> prefill;
  std::optional<double> keep_mass;
  /// Files and folders that come before the first question: text, HTML and PDF.
  std::vector<std::string> files;

  /// Gets the answer as it is written, in whole characters.
  std::function<void(std::string_view text)> on_text;
  /// Called after every step with the prompt tokens read so far. Return false to end the answer.
  /// Both counts are 0 while a memory method does work of its own.
  std::function<bool(size_t read, size_t total)> on_step;
};

struct Message {
  std::string role;
  std::string content;
};

/// A part of a document. Lines and pages count from 1.
struct Passage {
  std::string path;
  /// Of a PDF, the lines are those of its text, and otherwise the page is 0.
  size_t start_line = 0;
  size_t end_line = 0;
  size_t page = 0;
  std::string text;
  double score = 0;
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
  /// The method that answered, which for auto is its choice, and the passages that it gave the
  /// model.
  std::string memory;
  std::vector<Passage> sources;
  /// With `speculate`: the tokens that were guessed, and those of them that were right.
  size_t drafted_tokens = 0;
  size_t accepted_tokens = 0;
  /// That the design of `offload` spent on it.
  uint64_t offload_cycles = 0;
  FinishReason finish_reason = FinishReason::cancelled;
  /// From the start of reading the prompt.
  double ttft_ms = 0;
  double decode_tokens_per_s = 0;
  /// It was ended, for `length`, because it had fallen into an exact loop.
  bool looped = false;
};

}  // namespace sluice
