#include "api/generation_defaults.h"

#include <random>

#include "base/error.h"

namespace sluice {

namespace {

// Each with the value at which it changes nothing.
using Unimplemented = std::pair<std::string_view, std::string_view>;
constexpr Unimplemented in_any_answer[] = {{"constraints", "[]"},
                                           {"dola_layers", "null"},
                                           {"encoder_no_repeat_ngram_size", "0"},
                                           {"encoder_repetition_penalty", "1"},
                                           {"exponential_decay_length_penalty", "null"},
                                           {"force_words_ids", "[]"},
                                           {"forced_bos_token_id", "null"},
                                           {"guidance_scale", "1"},

                                           {"no_repeat_ngram_size", "0"},
                                           {"num_beams", "1"},
                                           {"penalty_alpha", "0"},
                                           {"sequence_bias", "[]"},
                                           {"token_healing", "false"},
                                           {"watermarking_config", "null"}};
constexpr Unimplemented in_sampling[] = {
    {"epsilon_cutoff", "0"}, {"eta_cutoff", "0"}, {"mirostat", "0"},       {"sequence", "null"},
    {"top_h", "null"},       {"typical_p", "1"},  {"xtc_probability", "0"}};

Sampling sampling_for(const AnswerOptions& options, const Config& generation) {
  const auto setting = [&](std::optional<double> given, const char* key, double fallback,
                           double least, double most) {
    const double value = given                 ? *given
                         : generation.has(key) ? generation.signed_number(key)
                                               : fallback;
    if (!(value >= least && value <= most))
      fail("{} is {}, but it must be from {} to {}.", key, value, least, most);
    return value;
  };
  // As in `transformers`, a model is greedy unless it asks for sampling, and then top-k is 50.
  const bool model_samples = generation.flag("do_sample");
  const bool samples =
      model_samples || options.temperature || options.top_k || options.top_p || options.min_p;
  return {
      .repetition_penalty = setting(options.repetition_penalty, "repetition_penalty", 1, 0.01, 100),
      .presence_penalty = setting({}, "presence_penalty", 0, -2, 2),
      .frequency_penalty = setting({}, "frequency_penalty", 0, -2, 2),
      .temperature = samples ? setting(options.temperature, "temperature", 1, 0, 100) : 0,
      .top_k = options.top_k                     ? *options.top_k
               : generation.is_negative("top_k") ? 0
               : generation.has("top_k")         ? generation.count("top_k", 0)
               : model_samples                   ? 50
                                                 : 0,
      .top_p = setting(options.top_p, "top_p", 1, 0, 1),
      .min_p = setting(options.min_p, "min_p", 0, 0, 1),
      .seed = options.seed ? *options.seed : std::random_device()(),
      .repetition_window = generation.has("repeat_last_n") &&
                                   !generation.is_negative("repeat_last_n") &&
                                   !options.repetition_penalty
                               ? generation.count("repeat_last_n", 0)
                               : SIZE_MAX};
}

}  // namespace

void apply_generation_settings(const AnswerOptions& options, const Config& generation,
                               Request& request) {
  request.sampling = sampling_for(options, generation);
  for (const auto& [key, harmless] : in_any_answer) generation.refuse_unless(key, harmless);
  for (const auto& [key, harmless] : in_sampling) {
    if (request.sampling.temperature > 0) generation.refuse_unless(key, harmless);
  }
  request.banned = generation.token_lists("bad_words_ids");
  for (const Token token : generation.tokens("suppress_tokens")) request.banned.push_back({token});
  request.banned_first = generation.tokens("begin_suppress_tokens");
  if (generation.has("min_length"))
    request.min_tokens =
        std::max(generation.count("min_length", 0), request.prompt.size()) - request.prompt.size();
  if (generation.has("min_new_tokens")) request.min_tokens = generation.count("min_new_tokens", 0);
  if (generation.has("stop_strings")) request.stop_strings = generation.texts("stop_strings");
  request.stop_strings.insert(request.stop_strings.end(), options.stop.begin(), options.stop.end());
  request.ends_loops = !options.max_tokens;
}

}  // namespace sluice
