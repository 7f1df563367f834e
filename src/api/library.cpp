#include "api/library.h"

#include <nlohmann/json.hpp>
#include <numeric>

#include "api/model_files.h"
#include "base/machine.h"
#include "cpu/cpu_executor.h"
#include "cpu/isa.h"
#include "plan/memory.h"

namespace sluice {
namespace {

constexpr size_t recent_indices = 8;
// Of a document: its text, its postings and its embeddings.
constexpr uint64_t index_bytes_a_byte = 4;

// An index remembers its embedder, and may be used from any folder.
std::string lasting_name(const std::string& name) {
  std::error_code missing;
  const std::filesystem::path path = std::filesystem::canonical(name, missing);
  return missing ? name : path.string();
}

// What `sentence-transformers` does after the model itself.
void read_modules(ModelFiles& files, Encoder::Settings& settings) {
  const auto config = [&](const std::string& file) {
    return Config(files.json(file).value_or(Json::object()), file);
  };
  settings.max_tokens = std::clamp<size_t>(
      config("sentence_bert_config.json").count_or("max_seq_length", settings.max_tokens), 8,
      settings.max_tokens);
  const Config shared = config("config_sentence_transformers.json");
  shared.refuse_unless("default_prompt_name", "null");
  shared.refuse_unless("truncate_dim", "null");
  for (const Json& entry : files.json("modules.json").value_or(Json::array())) {
    const Config module(entry, "modules.json");
    const std::string type = module.text("type");
    if (type.ends_with(".Normalize")) {
      settings.normalises = true;
    } else if (type.ends_with(".Pooling")) {
      const Config pooling = config("1_Pooling/config.json");
      // Several modes would be joined into one longer vector.
      for (const char* other : {"pooling_mode_max_tokens", "pooling_mode_mean_sqrt_len_tokens",
                                "pooling_mode_weightedmean_tokens", "pooling_mode_lasttoken"})
        pooling.refuse_unless(other, "false");
      if (pooling.flag("pooling_mode_cls_token"))
        pooling.refuse_unless("pooling_mode_mean_tokens", "false");
      const std::string mode = pooling.has("pooling_mode") ? pooling.text("pooling_mode")
                               : pooling.flag("pooling_mode_cls_token")         ? "cls"
                               : pooling.flag("pooling_mode_mean_tokens", true) ? "mean"
                                                                                : "";
      if (mode != "cls" && mode != "mean")
        fail("{} pools its tokens in another way than Sluice can: by their mean, or the first.",
             files.name());
      settings.takes_first = mode == "cls";
    } else if (!type.ends_with(".Transformer")) {
      module.refuse("type", "Sluice implements only Transformer, Pooling and Normalize");
    }
  }
}

Graph encoder_graph(ModelFiles& files, const ModelOptions& options) {
  if (files.config().text("model_type") != "bert")
    fail("{} is not a BERT encoder. Try {} or {}.", files.name(), default_embedder,
         default_reranker);
  // Eight bits hardly turn a vector, but they would swap a cross-encoder's close scores.
  const bool rates = files.stored_shape().vocabulary() == 1;
  return files.graph(options.quant == "f32" ? "f32" : rates ? "f16" : "q8_0");
}

// Once it has read a text as long as it can.
uint64_t bytes_of(const Graph& graph, size_t max_tokens) {
  const ExecutorSettings needs = Encoder::needs(graph, max_tokens);
  const plan::MemoryNeeds memory(graph,
                                 {.kv = needs.kv, .chunk = max_tokens, .outputs = max_tokens});
  const plan::MemoryParts parts = memory.resident(max_tokens, max_tokens);
  return parts.weights + parts.scratch + needs.pages * memory.layout().bytes;
}

ModelFiles encoder_files(const std::string& name, const ModelOptions& options) {
  return {name, {.on_note = options.on_note, .on_download = options.on_download}};
}

Library::Loaded open_encoder(const std::string& name, const ModelOptions& options, Profile* profile,
                             const Library::Reserve& reserve) {
  ModelFiles files = encoder_files(name, options);
  auto graph = std::make_unique<Graph>(encoder_graph(files, options));
  const bool rates = graph->vocabulary() == 1;
  Encoder::Settings settings{name, graph->trained_context};
  if (!rates) read_modules(files, settings);
  WordPiece tokenizer = files.word_piece();
  if (tokenizer.encode("A") != tokenizer.encode("a"))
    Config(files.json("sentence_bert_config.json").value_or(Json::object()),
           "sentence_bert_config.json")
        .refuse_unless("do_lower_case", "false");
  if (static_cast<size_t>(tokenizer.highest()) >= graph->weights[0].rows)
    fail(
        "The tokenizer of {} has more tokens than the model. Check that its files belong together.",
        name);
  ExecutorSettings needs = Encoder::needs(*graph, settings.max_tokens);
  needs.threads = options.threads.value_or(usable_cores());
  needs.profile = profile;
  const std::shared_ptr<void> reserved =
      reserve ? reserve(bytes_of(*graph, settings.max_tokens)) : nullptr;
  auto executor =
      cpu::make_executor(*graph, *files.weights(*graph), needs, *cpu::chosen_isa().kernels);
  return {reserved, std::make_unique<Encoder>(std::move(graph), std::move(executor),
                                              std::move(tokenizer), settings)};
}

}  // namespace

Library::Library(ModelOptions options) : options_(std::move(options)) { index(); }

IndexSummary Library::update(const std::filesystem::path& out,
                             const std::vector<std::string>& paths, Indexing reports) {
  reports.embedder = [&](const std::string& stored) {
    const bool embeds = options_.memory == "hybrid" || options_.embedder;
    return embeds || (options_.memory != "bm25" && !stored.empty()) ? &embedder(stored) : nullptr;
  };
  return update_index(out, paths, reports);
}

Encoder& Library::encoder(const std::string& name) {
  const std::lock_guard lock(loading_);
  const std::string lasting = lasting_name(name);
  if (!encoders_.contains(lasting))
    encoders_.emplace(lasting, open_encoder(lasting, options_, profile_, reserve_));
  return *encoders_.at(lasting).encoder;
}

Encoder& Library::embedder(const std::string& stored) {
  if (std::error_code ignored;
      !options_.embedder && stored.starts_with('/') && !std::filesystem::exists(stored, ignored)) {
    fail("The index was embedded by {}, which has gone. Give --embedder, or use --memory bm25.",
         stored);
  }
  Encoder& chosen = encoder(options_.embedder.value_or(stored.empty() ? default_embedder : stored));
  if (chosen.is_cross_encoder())
    fail("{} is a reranker, and makes no embeddings. Try {}.", chosen.name(), default_embedder);
  return chosen;
}

Encoder& Library::reranker() {
  Encoder& chosen = encoder(options_.reranker.value_or(default_reranker));
  if (!chosen.is_cross_encoder())
    fail("{} makes embeddings, and cannot rerank. Try {}.", chosen.name(), default_reranker);
  return chosen;
}

std::pair<Encoder*, Encoder*> Library::load_encoders() {
  const std::shared_ptr<Index> stored = index();
  return {&embedder(stored ? stored->embedder() : ""), &reranker()};
}

uint64_t Library::bytes_of_named_encoders() {
  const std::shared_ptr<Index> stored = index();
  std::vector<std::optional<std::string>> names = {options_.embedder, options_.reranker};
  if (options_.memory == "hybrid") {
    // One that has gone is reported when it is loaded.
    std::error_code ignored;
    const std::string own = stored ? stored->embedder() : "";
    const bool has_own =
        !own.empty() && (!own.starts_with('/') || std::filesystem::exists(own, ignored));
    names = {names[0].value_or(has_own ? own : default_embedder),
             names[1].value_or(default_reranker)};
  }
  uint64_t bytes = 0;
  for (const std::optional<std::string>& name : names) {
    if (!name) continue;
    ModelFiles files = encoder_files(*name, options_);
    const Graph graph = encoder_graph(files, options_);
    bytes += bytes_of(graph, graph.trained_context);
  }
  return bytes;
}

std::shared_ptr<Index> Library::index() {
  if (!options_.index) return nullptr;
  const std::lock_guard lock(mutex_);
  const std::string stamp = stamp_of(*options_.index);
  if (!index_ || stamp != index_stamp_)
    index_ = std::make_shared<Index>(std::filesystem::path(*options_.index));
  index_stamp_ = stamp;
  return index_;
}

std::shared_ptr<Index> Library::index_of(std::span<const Document> documents, Encoder* embedder,
                                         const OnProgress& progress, Digest salt) {
  Digest key = salt.then_all(embedder ? embedder->name() : "");
  uint64_t bytes = 0;
  for (const Document& document : documents) {
    key = key.then_all(document.name).then_all(document.text).then_all(document.source_lines);
    bytes += index_bytes_a_byte * document.text.size();
  }
  std::unique_lock lock(mutex_);
  for (const Recent& recent : recent_) {
    if (recent.key == key) return recent.index;
  }
  lock.unlock();
  std::shared_ptr<Index> made = index_in_memory(documents, embedder, progress, profile_);
  lock.lock();
  if (bytes > recent_bytes_) return made;
  recent_.push_back({key, bytes, made});
  const auto held = [&] {
    return std::transform_reduce(recent_.begin(), recent_.end(), uint64_t{0}, std::plus(),
                                 std::mem_fn(&Recent::bytes));
  };
  while (recent_.size() > recent_indices || held() > recent_bytes_) recent_.pop_front();
  return made;
}

Retriever Library::retriever(bool is_hybrid, std::span<const Document> documents,
                             const Indexing& reports, Digest salt) {
  Retriever retriever{.profile = profile_};
  std::shared_ptr<Index> stored = index();
  if (is_hybrid) std::tie(retriever.embedder, retriever.reranker) = load_encoders();
  if (is_hybrid && stored && stored->embedder() != retriever.embedder->name()) {
    // A server's client must not change the index for everyone, and only `index` drops embeddings.
    if (options_.memory != "hybrid" || !stored->embedder().empty()) {
      fail(
          "The index has no embeddings from {0}. Add them with `sluice index --memory hybrid "
          "--embedder {0}`.",
          retriever.embedder->name());
    }
    reports.on_note(fmt::format("Adding embeddings to {}, once.", *options_.index));
    const ModelServes serves(profile_, MemoryStep::prepare);
    embed_index(*options_.index, *retriever.embedder, reports);
    stored = index();
  }
  if (!documents.empty())
    retriever.indices.push_back(index_of(documents, retriever.embedder, reports.on_progress, salt));
  if (!stored) return retriever;
  retriever.indices.push_back(stored);
  retriever.on_found = [stored, tell = reports.on_note,
                        told = false](const Passage& found) mutable {
    if (told || !stored->is_stale(found)) return;
    told = true;
    tell(fmt::format("{} may have changed since it was indexed. Run `sluice index` again.",
                     found.path));
  };
  return retriever;
}

}  // namespace sluice
