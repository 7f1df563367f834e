#include "api/generator.h"

namespace sluice {
namespace {

// With one user, the cache keeps little more than the last conversation.
constexpr size_t lone_spare_bytes = size_t{16} << 20;
constexpr size_t lone_states = 3;

}  // namespace

Generator::Generator(const std::string& name, const ModelOptions& options,
                     const std::optional<Sharing>& sharing, Team* team)
    : files_(name, options),
      draft_(options.draft ? std::make_unique<DraftModel>(*options.draft, options) : nullptr),
      model_(files_, options, sharing, draft_ ? draft_->bytes() : 0, team),
      prompter_(files_, model_, options.context || (sharing && sharing->cache_tokens)),
      methods_(model_, options),
      sharing_(sharing),
      speculates_(options.speculate || draft_) {
  if (draft_) {
    draft_->check_against(prompter_.tokenizer(), name);
    model_.set_pool(shared_pool_.emplace(sizing().executor.threads));
  }
  if (!options.cache_dir) return;
  const bool sets_size = options.sets_cache_size || options.cache_size != ModelOptions().cache_size;
  disk_settings_ = {*options.cache_dir, sets_size ? options.cache_size : 0, options.on_note};
  DiskCache::prepare(*options.cache_dir);
}

Engine& Generator::load() {
  if (engine_) return *engine_;
  std::optional<Speculation> speculation;
  if (speculates_)
    speculation = {draft_ ? &draft_->load(model_.graph(), shared_pool_.value()) : nullptr};
  Digest fingerprint;
  const auto [graph, executor, settings] = model_.load(disk_settings_ ? &fingerprint : nullptr);
  // The first drop layer decides which layers share a file.
  fingerprint = fingerprint.then(graph.first_drop_layer().value_or(SIZE_MAX));
  if (disk_settings_) disk_.emplace(*disk_settings_, fingerprint, pages_a_block(graph), executor);
  const PageLayout& layout = executor.layout();
  const size_t state = (graph.layers.size() - pages_a_block(graph)) * layout.state_pages;
  const SchedulerSettings scheduler{
      .pages = settings.pages,
      .max_rows = settings.max_rows,
      .max_running = sharing_ ? sharing_->parallel : 1,
      .spare_pages =
          sharing_ ? sizing().idle_pages : lone_spare_bytes / layout.bytes + lone_states * state,
      .disk = disk_ ? &*disk_ : nullptr};
  return engine_.emplace(graph, prompter_.tokenizer(), executor,
                         EngineSettings{scheduler, sharing_.has_value(), speculation});
}

Engine& Generator::load(const Approach& approach) {
  if (approach.memory == "hybrid") methods_.library().load_encoders();
  return load();
}

void Generator::set_profile(Profile* profile) {
  model_.set_profile(profile);
  methods_.library().set_profile(profile);
}

Answer Generator::answer(Approach approach, const AnswerOptions& options, const Watcher& watcher) {
  if (!approach.note.empty() && watcher.on_note) watcher.on_note(approach.note);
  Engine& engine = load(approach);
  Answering session(engine, prompter_.tokenizer(), graph().layers.size(), options, watcher);
  session.memory = approach.memory;
  session.profile = sizing().executor.profile;
  if (session.profile) session.profile->restart();
  const auto cycles = [&offload = model_.offload()] { return offload ? offload->cycles() : 0; };
  const uint64_t earlier_cycles = cycles();
  const auto finished = [&] {
    Answer answer = session.finish();
    answer.offload_cycles = cycles() - earlier_cycles;
    return answer;
  };
  try {
    approach.method ? approach.method(session) : session.answer(std::move(approach.request));
  } catch (const Abandoned&) {
    return finished();
  }
  return finished();
}

}  // namespace sluice
