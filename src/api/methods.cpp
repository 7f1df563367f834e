#include "api/methods.h"

#include "base/strings.h"
#include "engine/forecast.h"
#include "plan/estimate.h"
#include "retrieval/citing.h"
#include "retrieval/notes.h"

namespace sluice {
namespace {

// `auto` reads a text whole if that takes no longer.
constexpr double patience_seconds = 30;

// A text with more bytes than this for each token of the context is not worth tokenizing.
constexpr size_t hopeless_bytes_a_token = 16;

// A passage that shares only common words with the query would just distract.
constexpr double least_share_of_best = 0.3;

void answer_with_search(Library& library, Dialogue& dialogue, Session& session,
                        const MemoryChoice& choice, const std::optional<Offload>& offload) {
  const bool is_hybrid = choice.kind == MemoryKind::hybrid;
  Retriever retriever = library.retriever(
      is_hybrid, dialogue.documents,
      {.on_progress = std::bind_front(&Session::progress, &session),
       .on_note = [&](std::string_view note) { session.tell(std::string(note)); }},
      session.cache.salt);
  retriever.on_progress = std::bind_front(&Session::progress, &session);
  if (offload) retriever.selector = offload->passages();
  const size_t budget =
      std::min(choice.budget.value_or(default_passage_budget), dialogue.context());
  const auto find = [&](const std::string& query) {
    std::vector<Passage> found =
        retriever.find(is_hybrid ? query : topic_of(query), passages_for(budget));
    if (!is_hybrid && retriever.indices.size() == 1 && !found.empty()) {
      const double least = least_share_of_best * found[0].score;
      std::erase_if(found, [&](const Passage& passage) { return passage.score < least; });
    }
    return found;
  };
  answer_from_passages(
      dialogue, session,
      {find, budget, choice.trigger, choice.threshold.value_or(default_threshold(choice.trigger))});
}

}  // namespace

Methods::Methods(const SizedModel& model, const ModelOptions& options)
    : model_(model),
      options_(options),
      usual_{memory_kind(options.memory), options.budget, trigger_named(options.retrieve).value(),
             options.retrieve_threshold},
      library_(options) {
  if (!reads_documents(usual_.kind)) usual_.budget.reset();
}

double Methods::predicted_wait(const Request& request) {
  std::call_once(describing_, [&] { machine_ = model_.host().hardware(options_); });
  const ExecutorSettings& settings = model_.sizing().executor;
  const size_t tokens = request.prompt.size();
  plan::Job job{.prompt = tokens, .context = tokens, .kv = settings.kv, .chunk = settings.max_rows};
  if (const auto sparse = sparse_prompt(request.prefill, tokens))
    job.kept = expected_kept(model_.graph(), *sparse, surviving_share(sparse->keep_mass));
  return plan::estimate(model_.graph(), machine_, job).prefill.total.seconds();
}

Approach Methods::approach(Request request) const {
  const SegmentMemory* segments = model_.segments();
  Approach approach{.memory = reads_documents(usual_.kind) ? "full" : options_.memory,
                    .request = std::move(request)};
  if (segments)
    approach.method = [this, segments, whole = approach.request](Session& session) {
      segments->answer(whole, session, model_.offload() ? model_.offload()->entries() : nullptr);
    };
  return approach;
}

Approach Methods::approach(Dialogue& dialogue, const MemoryChoice& choice) {
  if (!reads_documents(choice.kind) || model_.segments()) {
    try {
      return approach(dialogue.whole());
    } catch (const PromptTooLong& error) {
      throw PromptTooLong(
          fmt::format("{} Or use --memory auto (in a request, \"memory\": "
                      "\"auto\"), which answers from the "
                      "passages that matter.",
                      error.what()));
    }
  }
  const bool has_index = choice.kind != MemoryKind::notes && options_.index;
  if (!has_index && !dialogue.has_text()) return approach(dialogue.whole());
  return choice.kind == MemoryKind::automatic ? automatic(dialogue, choice)
                                              : by_parts(dialogue, choice);
}

Approach Methods::by_parts(Dialogue& dialogue, const MemoryChoice& choice) {
  if (choice.trigger == Trigger::dragin && (model_.accelerator() || model_.is_split())) {
    fail("dragin needs the weights of attention, which {} not give. Use flare.",
         model_.is_split() ? "several ranks do" : "a compiled design does");
  }
  const bool guesses = dialogue.set_aside_long_messages();
  if (trimmed(dialogue.question).empty())
    fail(
        "The text is read in parts, so it needs a question. For a summary, ask for one with "
        "--memory notes.");
  Approach approach{
      .memory = name_of(choice.kind),
      .note = guesses ? fmt::format("The question is taken to be: {}", dialogue.question) : "",
      .request = dialogue.request_with("")};
  approach.method = [this, &dialogue, choice](Session& session) {
    choice.kind == MemoryKind::notes
        ? answer_from_notes(dialogue, session, choice.budget)
        : answer_with_search(library_, dialogue, session, choice, model_.offload());
  };
  return approach;
}

Approach Methods::automatic(Dialogue& dialogue, MemoryChoice choice) {
  const std::shared_ptr<Index> index = library_.index();
  size_t bytes = 0;
  for (const Document& document : dialogue.documents) bytes += document.text.size();
  std::string reason = index ? "there is an index" : "the text is longer than the context";
  try {
    if (!index && bytes <= hopeless_bytes_a_token * dialogue.context()) {
      Approach whole = approach(dialogue.whole());
      const size_t tokens = whole.request.prompt.size();
      const double wait = predicted_wait(whole.request);
      const bool has_room =
          dialogue.context() - tokens >= std::min<size_t>(256, dialogue.context() / 8);
      whole.note = fmt::format("Memory: the whole text, {} tokens.", with_commas(tokens));
      if (has_room &&
          (wait <= patience_seconds || tokens <= choice.budget.value_or(default_passage_budget)))
        return whole;
      reason = has_room ? fmt::format("reading all {} tokens would take about {:.0f} s",
                                      with_commas(tokens), wait)
                        : "the text would leave no room for an answer";
    }
  } catch (const PromptTooLong&) {
    reason = "the prompt is longer than the context";
  }
  choice.kind = index && !index->embedder().empty() ? MemoryKind::hybrid : MemoryKind::bm25;
  Approach approach = by_parts(dialogue, choice);
  approach.note = trimmed(fmt::format(
      "Memory: {}, which answers from a few passages, since {}.{} {}", approach.memory, reason,
      dialogue.documents.empty() ? "" : " For a summary, use --memory notes.", approach.note));
  return approach;
}

}  // namespace sluice
