#include "api/sampling_defaults.h"

#include <random>

#include "base/error.h"

namespace sluice {

Sampling sampling_for(const AnswerOptions& options, const Config& generation) {
  const auto setting = [&](std::optional<double> given, const char* key, double fallback,
                           double least, double most) {
    const double value = given ? *given : generation.has(key) ? generation.number(key) : fallback;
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
      .temperature = samples ? setting(options.temperature, "temperature", 1, 0, 100) : 0,
      .top_k = options.top_k                     ? *options.top_k
               : generation.is_negative("top_k") ? 0
               : generation.has("top_k")         ? generation.count("top_k", 0)
               : model_samples                   ? 50
                                                 : 0,
      .top_p = setting(options.top_p, "top_p", 1, 0, 1),
      .min_p = setting(options.min_p, "min_p", 0, 0, 1),
      .seed = options.seed ? *options.seed : std::random_device()()};
}

}  // namespace sluice
