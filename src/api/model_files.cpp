#include "api/model_files.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "api/sizing.h"
#include "base/error.h"
#include "formats/gguf_unread.h"
#include "formats/hub/hub.h"
#include "models/families.h"
#include "models/fused_tensors.h"
#include "models/quantisation.h"
#include "text/chat/conversation.h"
#include "text/tokenizer_config.h"

namespace sluice {
namespace {

constexpr auto stand_in_template =
    "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:";
constexpr auto generation_file = "generation_config.json";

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
  if (std::error_code ignored;
      std::filesystem::exists(std::filesystem::path(name) / "adapter_config.json", ignored)) {
    fail(
        "{} has an adapter_config.json, but Sluice applies no adapter. Merge it into the weights, "
        "or move it away.",
        name);
  }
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
  if (!gguf_) return;
  std::set<std::string> read;
  for (const Weight& weight : graph.weights) read.insert(tensors().at(weight.name).stored.name);
  gguf::refuse_unread_tensors(tensors(), read, config());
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
  return gguf_ ? Tokenizer::from_gguf(*gguf_)
               : Tokenizer::from_json(required("tokenizer.json"), TokenizerConfig(*repository_));
}

std::optional<ChatTemplate> ModelFiles::chat_template() {
  if (is_bare_shape()) return ChatTemplate(stand_in_template);
  return gguf_ ? ChatTemplate::from_gguf(*gguf_) : ChatTemplate::from_repository(*repository_);
}

std::optional<Json> ModelFiles::json(const std::string& file) {
  return repository_->has(file) ? std::optional(read_json(repository_->path(file))) : std::nullopt;
}

// Raw text works even with a template that we cannot read.
std::optional<ChatTemplate> ModelFiles::readable_template() {
  try {
    return chat_template();
  } catch (const Error&) {
    return std::nullopt;
  }
}

Config ModelFiles::generation_config() {
  if (std::optional<Json> own = gguf_ ? std::nullopt : json(generation_file))
    return {std::move(*own), generation_file};
  // Older models keep these settings in config.json.
  Config given = gguf_ ? gguf_generation_config(*gguf_) : config();
  if (given.flag("do_sample") || is_bare_shape() || !readable_template()) return given;
  const Config usual = makers_sampling(config());
  return given.overlaid(gguf_ ? usual.overlaid(given) : usual);
}

std::vector<Token> ModelFiles::stop_tokens(const Tokenizer& tokenizer) {
  std::vector<Token> tokens = generation_config().tokens("eos_token_id");
  for (const Token token : config().tokens("eos_token_id")) tokens.push_back(token);
  const auto add = [&](std::string_view spelling) {
    const std::optional<Token> token = tokenizer.find(spelling);
    if (token && tokenizer.is_added(*token)) tokens.push_back(*token);
  };
  if (gguf_) {
    // Converting keeps only one or two of the ends that the configs list.
    std::ranges::for_each(usual_endings, add);
  } else {
    add(TokenizerConfig(*repository_).named["eos_token"]);
  }
  std::ranges::for_each(tokenizer.markup().turn_endings, add);
  try {
    const std::optional<ChatTemplate> known = readable_template();
    if (known) std::ranges::copy(turn_endings(*known, tokenizer), std::back_inserter(tokens));
  } catch (const Error&) {
    return tokens;  // the template refuses even a plain exchange
  }
  return tokens;
}

std::filesystem::path ModelFiles::pull(const Graph& graph) {
  if (!gguf_) {
    required("tokenizer.json");
    const TokenizerConfig beside(*repository_);
    chat_template();
    generation_config();
  }
  repository_->fetch(files_to_fetch(graph));
  return gguf_ ? repository_->path(gguf_->file()) : repository_->path(config_file_).parent_path();
}

}  // namespace sluice
