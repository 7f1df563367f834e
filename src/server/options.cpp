#include "server/options.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace sluice::server {
namespace {

constexpr size_t max_stops = 64;
constexpr size_t max_stop_bytes = 1024;

}  // namespace

AnswerOptions read_options(const Fields& body, AnswerOptions options) {
  options.temperature = body.number("temperature", 0, 2);
  options.top_p = body.number("top_p", 0, 1);
  options.min_p = body.number("min_p", 0, 1);
  options.repetition_penalty = body.number("repetition_penalty", 0.01, 100);
  if (const auto top_k = body.integer("top_k", -1, INT64_MAX))
    options.top_k = std::max<int64_t>(*top_k, 0);
  options.seed = body.integer("seed", INT64_MIN, INT64_MAX);
  options.prefill = body.text("prefill");
  if (options.prefill && !prefill_mode_named(*options.prefill))
    body.refuse("prefill", "must be dense, sparse or auto");
  options.keep_mass = body.number("keep_mass", 0, 1);
  if (options.keep_mass == 0) body.refuse("keep_mass", "must be above 0");
  return options;
}

std::vector<std::string> read_stops(const Fields& body, const std::string& key) {
  std::vector<std::string> stops;
  const Json* given = body.find(key);
  if (!given) return stops;
  // A lone string iterates as a list of one.
  for (const Json& stop : *given) {
    if (given->is_object() || given->size() > max_stops || !stop.is_string() ||
        stop.get_ref<const std::string&>().size() > max_stop_bytes) {
      body.refuse(key, fmt::format("must be a string or up to {} of them, each of at most {} bytes",
                                   max_stops, max_stop_bytes));
    }
    if (!stop.get_ref<const std::string&>().empty()) stops.push_back(stop);
  }
  return stops;
}

MemoryChoice read_memory(const Fields& body, MemoryChoice choice) {
  if (const auto name = body.text("memory"); name && *name != name_of(choice.kind)) {
    if (name != "full" && name != "auto" && name != "bm25" && name != "hybrid" && name != "notes")
      body.refuse("memory",
                  "must be full, auto, bm25, hybrid or notes. The others are chosen when the "
                  "server starts");
    choice.kind = memory_kind(*name);
    choice.budget.reset();
  }
  if (const auto budget = body.integer("budget", 1, max_context)) {
    if (!reads_documents(choice.kind))
      body.refuse("budget", "needs `memory` to be auto, bm25, hybrid or notes");
    choice.budget = *budget;
  }
  if (const auto name = body.text("retrieve")) {
    const std::optional<Trigger> trigger = trigger_named(*name);
    if (!trigger) body.refuse("retrieve", "must be once, sentence, flare or dragin");
    if (trigger != Trigger::once &&
        (!reads_documents(choice.kind) || choice.kind == MemoryKind::notes))
      body.refuse("retrieve", "needs `memory` to be auto, bm25 or hybrid");
    if (trigger != choice.trigger) choice.threshold.reset();
    choice.trigger = *trigger;
  }
  return choice;
}

}  // namespace sluice::server
