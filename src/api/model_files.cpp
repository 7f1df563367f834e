#include "api/model_files.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/sizing.h"
#include "base/error.h"
#include "formats/hub/hub.h"
#include "models/families.h"
#include "models/fused_tensors.h"
#include "models/quantisation.h"

namespace sluice {
namespace {

constexpr auto stand_in_template =
    "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:";
constexpr auto generation_file = "generation_config.json";

// A GGUF file often names only one of the tokens that end a turn.
constexpr std::string_view turn_endings[] = {"<|im_end|>", "<|endoftext|>",   "<|eot_id|>",
                                             "<|eom_id|>", "<|end_of_text|>", "<end_of_turn>"};

}  // namespace

bool is_bare_config(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path) || path.extension() == ".gguf") return false;
  const File file(path);
  const std::string start = file.read(0, std::min<uint64_t>(file.size(), 64));
  const size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  return first != std::string::npos && start[first] == '{';
}

ModelFiles::ModelFiles(const std::string& name, const ModelOptions& options, bool refresh)
    : name_(name), random_weights_(options.random_weights) {
  check_options(options);
  if (is_bare_config(name)) {
    if (!random_weights_)
      fail("{} has no weights. Name the model's folder, or add --random-weights to time its shape.",
           name);
    const std::filesystem::path path = std::filesystem::absolute(name);
    config_file_ = path.filename();
    repository_ = open_local(path.parent_path());
    return;
  }
  repository_ = open_repository(
      name, {.refresh = refresh, .note = options.on_note, .progress = options.on_download});
  if (const auto file = repository_->gguf_file()) gguf_.emplace(*repository_, *file);
}

std::filesystem::path ModelFiles::required(const std::string& file) {
  if (!repository_->has(file))
    fail_missing(*repository_, file, "Name a model's folder that has one, or a GGUF file.");
  return repository_->path(file);
}

const Config& ModelFiles::config() {
  if (!config_)
    config_ = gguf_ ? gguf_config(*repository_, *gguf_, tensors())
                    : read_model_config(required(config_file_));
  // DeepSeek's own files are fp8, which changes no shape.
  const Config stored_as = config_->section("quantization_config");
  if (random_weights_ && stored_as.has("quant_method") && stored_as.text("quant_method") == "fp8")
    config_ = config_->without("quantization_config");
  return *config_;
}

const Tensors& ModelFiles::tensors() {
  if (!tensors_)
    tensors_ =
        gguf_ ? gguf_tensors(*repository_, *gguf_) : safetensors_tensors(*repository_, config());
  return *tensors_;
}

void ModelFiles::check_against_tensors(const Graph& graph) {
  tensors_ = with_fused_tensors_split(tensors(), graph);
  check_tensors(graph, tensors(), name_);
}

Graph ModelFiles::stored_shape() {
  Graph graph = build_graph(config());
  if (!gguf_) return graph;
  graph = with_every_expert(std::move(graph));
  check_against_tensors(graph);
  return with_stored_formats(std::move(graph), tensors());
}

Graph ModelFiles::graph(const std::optional<std::string>& quant) {
  Graph graph = with_every_expert(build_graph(config()));
  if (!random_weights_) {
    // As in `transformers`, a head that was trained apart from the embedding wins over the config.
    if (!gguf_ && config().flag("tie_word_embeddings", true) &&
        has_own_head(*repository_, tensors())) {
      graph = with_every_expert(
          build_graph(config().overlaid({Json{{"tie_word_embeddings", false}}, name_})));
    }
    check_against_tensors(graph);
    if (gguf_ && !quant) return with_stored_formats(std::move(graph), tensors());
  }
  return quantised(std::move(graph), quant.value_or(default_quantisation));
}

std::unique_ptr<WeightSource> ModelFiles::weights(const Graph& graph) {
  if (random_weights_) return std::make_unique<RandomWeights>();
  repository_->fetch(files_to_fetch(graph));
  return std::make_unique<CheckpointWeights>(*repository_, tensors(), graph);
}

// The first part of a split GGUF may hold no tensor at all.
std::vector<std::string> ModelFiles::files_to_fetch(const Graph& graph) {
  std::vector<std::string> files = weight_files(tensors(), graph);
  if (gguf_ && std::ranges::count(files, gguf_->file()) == 0) files.push_back(gguf_->file());
  return files;
}

bool ModelFiles::is_bare_shape() {
  if (!random_weights_) return false;
  return gguf_ ? gguf_->strings("tokenizer.ggml.tokens").empty()
               : !repository_->has("tokenizer.json");
}

WordPiece ModelFiles::word_piece() { return WordPiece(required("tokenizer.json")); }

Tokenizer ModelFiles::tokenizer() {
  if (is_bare_shape()) return Tokenizer::stand_in(build_graph(config()).vocabulary());
  return gguf_ ? Tokenizer::from_gguf(*gguf_) : Tokenizer::from_json(required("tokenizer.json"));
}

std::optional<ChatTemplate> ModelFiles::chat_template() {
  if (is_bare_shape()) return ChatTemplate(stand_in_template);
  return gguf_ ? ChatTemplate::from_gguf(*gguf_) : ChatTemplate::from_repository(*repository_);
}

std::optional<Json> ModelFiles::json(const std::string& file) {
  return repository_->has(file) ? std::optional(read_json(repository_->path(file))) : std::nullopt;
}

Config ModelFiles::generation_config() {
  if (gguf_) return gguf_generation_config(*gguf_);
  return {json(generation_file).value_or(Json::object()), generation_file};
}

std::vector<Token> ModelFiles::stop_tokens(const Tokenizer& tokenizer) {
  std::vector<Token> tokens = generation_config().tokens("eos_token_id");
  for (const Token token : config().tokens("eos_token_id")) tokens.push_back(token);
  for (const std::string_view ending : turn_endings) {
    const std::optional<Token> token = tokenizer.find(ending);
    if (gguf_ && token && tokenizer.is_control(*token)) tokens.push_back(*token);
  }
  for (const std::string_view ending : tokenizer.markup().turn_endings) {
    if (const std::optional<Token> token = tokenizer.find(ending)) tokens.push_back(*token);
  }
  return tokens;
}

std::filesystem::path ModelFiles::pull(const Graph& graph) {
  if (!gguf_) {
    required("tokenizer.json");
    chat_template();
    generation_config();
  }
  repository_->fetch(files_to_fetch(graph));
  return gguf_ ? repository_->path(gguf_->file()) : repository_->path(config_file_).parent_path();
}

}  // namespace sluice
