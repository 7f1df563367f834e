#pragma once

#include <mutex>
#include <optional>

#include "runtime/executor.h"
#include "text/word_piece.h"

namespace sluice {

// Runs a BERT graph: an embedder, or a cross-encoder. Threads may share one, and take turns.
class Encoder {
 public:
  struct Settings {
    std::string name;
    size_t max_tokens;         // of a text, or of a query with its text
    bool takes_first = false;  // of the tokens' vectors, and not their mean
    bool normalises = false;
  };

  // A vector for each text. A cross-encoder's has one value, the logit of its relevance.
  struct Encoded {
    std::vector<std::vector<float>> vectors;
    size_t tokens = 0;
    size_t cut_texts = 0;
  };

  // What the executor must have room for.
  static ExecutorSettings needs(const Graph& graph, size_t max_tokens);

  Encoder(std::unique_ptr<const Graph> graph, std::unique_ptr<Executor> executor,
          WordPiece tokenizer, Settings settings)
      : graph_(std::move(graph)),
        executor_(std::move(executor)),
        tokenizer_(std::move(tokenizer)),
        settings_(std::move(settings)) {}

  const std::string& name() const { return settings_.name; }
  size_t max_tokens() const { return settings_.max_tokens; }
  size_t width() const { return graph_->vocabulary(); }
  bool is_cross_encoder() const { return width() == 1; }

  // In these two, what has over `limit` tokens, or over max_tokens(), loses its end.
  Encoded embed(std::span<const std::string> texts, size_t limit = SIZE_MAX);
  // `text_limit` is for a text alone, without the query.
  Encoded rate(std::string_view query, std::span<const std::string> texts, size_t limit = SIZE_MAX,
               size_t text_limit = SIZE_MAX);

  // Fails, with both lengths and then `remedy`, for a text that would lose its end.
  void check_lengths(std::span<const std::string> texts, std::optional<std::string_view> query,
                     std::string_view remedy) const;

 private:
  struct Input {
    std::vector<Token> tokens;
    uint32_t second_text = UINT32_MAX;
    bool is_cut = false;
  };

  Encoded run(std::span<const Input> inputs);
  void run_together(std::span<const Input> inputs, Encoded& result);

  std::unique_ptr<const Graph> graph_;
  std::unique_ptr<Executor> executor_;
  WordPiece tokenizer_;
  Settings settings_;
  std::mutex mutex_;
};

// To length 1.
void normalise(std::span<float> vector);

}  // namespace sluice
