#include "server/options.h"

#include <openssl/sha.h>

#include <bit>
#include <charconv>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "server/unsupported.h"

namespace sluice::server {
namespace {

constexpr size_t max_stops = 64;
constexpr size_t max_stop_bytes = 1024;
// llama.cpp's default for repeat_last_n.
constexpr int64_t repeat_penalty_window = 64;

std::vector<std::pair<Token, float>> read_logit_bias(const Fields& body, size_t vocabulary) {
  std::vector<std::pair<Token, float>> biases;
  const std::optional<Fields> given = body.object("logit_bias");
  if (!given) return biases;
  for (const auto& [key, value] : given->json().items()) {
    size_t token = 0;
    const auto [end, error] = std::from_chars(key.data(), key.data() + key.size(), token);
    if (error != std::errc() || end != key.data() + key.size() || token >= vocabulary)
      body.refuse("logit_bias",
                  fmt::format("must have token ids from 0 to {} as its keys", vocabulary - 1));
    biases.emplace_back(token, given->number(key, -100, 100).value_or(0));
  }
  return biases;
}

std::vector<Token> read_stop_tokens(const Fields& body, size_t vocabulary) {
  const Json* given = body.find("stop_token_ids");
  if (!given) return {};
  const auto is_token = [&](const Json& id) { return id.is_number_unsigned() && id < vocabulary; };
  if (!given->is_array() || given->size() > max_stops ||
      !std::all_of(given->begin(), given->end(), is_token))
    body.refuse("stop_token_ids",
                fmt::format("must be up to {} token ids from 0 to {}", max_stops, vocabulary - 1));
  return *given;
}

}  // namespace

AnswerOptions read_options(const Fields& body, AnswerOptions options) {
  refuse_unsupported(body);
  options.temperature = body.number("temperature", 0, 2);
  options.top_p = body.number("top_p", 0, 1);
  options.min_p = body.number("min_p", 0, 1);
  options.repetition_penalty = body.number("repetition_penalty", 0.01, 100);
  if (!options.repetition_penalty)
    options.repetition_penalty = body.number("repeat_penalty", 0.01, 100);
  if (const auto top_k = body.integer("top_k", -1, INT64_MAX))
    options.top_k = std::max<int64_t>(*top_k, 0);
  if (const auto seed = body.integer("seed", INT64_MIN, INT64_MAX); seed != -1) options.seed = seed;
  if (const auto budget = read_thinking_budget(body)) {
    options.thinking_budget = budget;
    options.think = budget > 0;
  }
  options.prefill = body.text("prefill");
  if (options.prefill && !prefill_mode_named(*options.prefill))
    body.refuse("prefill", "must be dense, sparse or auto");
  options.keep_mass = body.number("keep_mass", 0, 1);
  if (options.keep_mass == 0) body.refuse("keep_mass", "must be above 0");
  return options;
}

std::optional<size_t> read_thinking_budget(const Fields& body) {
  std::optional<size_t> budget;
  for (const char* key :
       {"thinking_token_budget", "thinking_budget_tokens", "reasoning_budget_tokens"}) {
    if (const auto given = body.integer(key, -1, INT64_MAX); given >= 0) budget = given;
  }
  return budget;
}

bool read_max_tokens(const Fields& body, std::initializer_list<const char*> keys,
                     AnswerOptions& options) {
  const auto read = [&](const char* key) {
    const auto given = body.integer(key, -1, INT64_MAX);
    if (given == 0) body.refuse(key, "must be a whole number from 1 up, or -1 for no limit");
    return given;
  };
  std::optional<int64_t> limit;
  for (const char* key : keys) {
    if (const auto given = read(key); !limit) limit = given;
  }
  if (const auto other = read("n_predict"); other && (limit <= 0 || (other > 0 && other < limit)))
    limit = other;
  if (limit) options.max_tokens = limit == -1 ? std::nullopt : limit;
  return limit.has_value();
}

std::function<void(Request&)> read_sampling(const Fields& body, size_t vocabulary) {
  std::optional<int64_t> window = body.integer("repeat_last_n", -1, INT64_MAX);
  if (!window && body.find("repeat_penalty") && !body.find("repetition_penalty"))
    window = repeat_penalty_window;
  return [window, biases = read_logit_bias(body, vocabulary),
          stop_tokens = read_stop_tokens(body, vocabulary),
          presence = body.number("presence_penalty", -2, 2),
          frequency = body.number("frequency_penalty", -2, 2),
          min_tokens = body.integer("min_tokens", 0, INT64_MAX),
          ignores_eos = body.flag("ignore_eos").value_or(false)](Request& request) {
    Sampling& sampling = request.sampling;
    sampling.logit_bias = biases;
    sampling.presence_penalty = presence.value_or(sampling.presence_penalty);
    sampling.frequency_penalty = frequency.value_or(sampling.frequency_penalty);
    if (window) sampling.repetition_window = window == -1 ? SIZE_MAX : *window;
    if (min_tokens) request.min_tokens = *min_tokens;
    if (ignores_eos) request.ends_loops = false;
    if (ignores_eos && !request.constraint) request.stop_tokens.clear();
    request.stop_tokens.insert(request.stop_tokens.end(), stop_tokens.begin(), stop_tokens.end());
  };
}

std::shared_ptr<const Json> read_other_schema(const Fields& body,
                                              std::shared_ptr<const Json> schema) {
  const auto take = [&](const Fields& place, const std::string& key, const Json* given) {
    if (!given) return;
    if (schema) place.refuse(key, "cannot go with another schema for the answer");
    schema = std::make_shared<Json>(
        given->is_string() ? parse_json(given->get<std::string>(), key, request_limits) : *given);
  };
  for (const char* key : {"json_schema", "guided_json"}) take(body, key, body.find(key));
  const std::optional<Fields> outputs = body.object("structured_outputs");
  if (!outputs) return schema;
  for (const char* key : {"choice", "grammar", "regex", "structural_tag", "whitespace_pattern"})
    refuse_unless(*outputs, key, "[]",
                  "Use `json`, whose schema may have an `enum` or a `pattern`");
  refuse_unless(*outputs, "disable_any_whitespace", "[false]");
  take(*outputs, "json", outputs->find("json"));
  const Json any_object = {{"type", "object"}};
  if (outputs->flag("json_object").value_or(false)) take(*outputs, "json_object", &any_object);
  return schema;
}

CacheScope read_cache_scope(const Fields& body, const std::string& tenant) {
  CacheScope scope{.is_enabled = body.flag("cache_prompt").value_or(true)};
  const std::string salt = body.text("cache_salt").value_or("");
  if (tenant.empty() && salt.empty()) return scope;
  // A client chooses the salt, so the hash must be one whose collisions cannot be found. No key
  // has a space.
  const std::string both = tenant + " " + salt;
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(both.data()), both.size(), hash.data());
  scope.salt = std::bit_cast<std::array<Digest, 2>>(hash)[0];
  return scope;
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
