#pragma once

#include <memory>
#include <optional>

#include "formats/checkpoint.h"
#include "runtime/weight_source.h"
#include "sluice/options.h"
#include "text/chat_template.h"
#include "text/tokenizer.h"
#include "text/word_piece.h"

namespace sluice {

// A config.json under any name, and not a model's folder or GGUF file.
bool is_bare_config(const std::filesystem::path& path);

// A model's parts, from whichever kind of file holds them. Each is read, and downloaded, only when
// it is asked for.
class ModelFiles {
 public:
  // With `refresh`, the Hub is asked for a newer version of a model that is already cached.
  ModelFiles(const std::string& name, const ModelOptions& options, bool refresh = false);

  const std::string& name() const { return name_; }

  // With the formats that `quant` asks for, and checked against the weights' headers.
  Graph graph(const std::optional<std::string>& quant);
  std::unique_ptr<WeightSource> weights(const Graph& graph);

  // From the config or the GGUF header alone. Only the second says what formats the weights have.
  Graph stored_shape();
  bool is_gguf() const { return gguf_.has_value(); }
  const Config& config();

  // Random weights that come without these get stand-ins.
  Tokenizer tokenizer();
  std::optional<ChatTemplate> chat_template();

  WordPiece word_piece();

  // Nothing if the model has no such file.
  std::optional<Json> json(const std::string& file);

  // The contents of generation_config.json, or their like. A chat model that has none gets its
  // makers' settings.
  Config generation_config();
  // The ends that its configs and its tokenizer name, and the token that closes a turn.
  std::vector<Token> stop_tokens(const Tokenizer& tokenizer);

  // Brings every file that running the graph would read. Returns the folder or the GGUF file.
  std::filesystem::path pull(const Graph& graph);

 private:
  const Tensors& tensors();
  void check_against_tensors(const Graph& graph);
  bool is_bare_shape();
  std::optional<ChatTemplate> readable_template();
  std::filesystem::path required(const std::string& file);
  std::vector<std::string> files_to_fetch(const Graph& graph);

  std::string name_;
  bool random_weights_;
  std::string config_file_ = "config.json";
  std::unique_ptr<Repository> repository_;
  std::optional<GgufHeader> gguf_;
  std::optional<Config> config_;
  std::optional<Tensors> tensors_;
};

}  // namespace sluice
