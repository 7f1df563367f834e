#include "models/rotary.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"

namespace sluice {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;

std::string_view type_key(const Config& parameters) {
  return parameters.has("rope_type") ? "rope_type" : "type";
}

std::string type_of(const Config& parameters) {
  return parameters.has(type_key(parameters)) ? parameters.text(type_key(parameters)) : "default";
}

double original_context(const Config& parameters, size_t max_positions) {
  return parameters.positive_or("original_max_position_embeddings", max_positions);
}

// Moves a frequency towards frequency / factor: all the way when `share` is 1.
float slowed(float frequency, double factor, double share) {
  share = std::clamp(share, 0.0, 1.0);
  return static_cast<float>(frequency / factor * share + frequency * (1 - share));
}

void scale_llama3(const Config& parameters, double context, Rotary& rotary) {
  const double low = parameters.positive("low_freq_factor");
  const double high = parameters.positive("high_freq_factor");
  if (high < low) parameters.refuse("high_freq_factor", "it cannot be below low_freq_factor");
  for (float& frequency : rotary.frequencies) {
    const double turns = context * frequency / two_pi;
    frequency = slowed(frequency, parameters.positive("factor"),
                       turns >= high ? 0 : (high - turns) / (high - low));
  }
}

double yarn_magnitude(const Config& parameters, double factor) {
  if (parameters.has("attention_factor")) return parameters.positive("attention_factor");
  const auto growth = [&](double rate) {
    return factor <= 1 ? 1 : 0.1 * rate * std::log(factor) + 1;
  };
  const auto rate = [&](const char* key) {
    return parameters.has(key) ? parameters.number(key) : 0;
  };
  if (rate("mscale") == 0 || rate("mscale_all_dim") == 0) return growth(1);
  return growth(rate("mscale")) / growth(rate("mscale_all_dim"));
}

void scale_yarn(const Config& parameters, double theta, size_t max_positions, Rotary& rotary) {
  const double context = original_context(parameters, max_positions);
  const double factor = parameters.positive_or("factor", max_positions / context);
  const auto pairs = static_cast<double>(rotary.frequencies.size());
  const auto pair_that_turns = [&](double times) {
    return pairs * std::log(context / (times * two_pi)) / std::log(theta);
  };
  double first = pair_that_turns(parameters.positive_or("beta_fast", 32));
  double last = pair_that_turns(parameters.positive_or("beta_slow", 1));
  if (parameters.flag("truncate", true)) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min(last, 2 * pairs - 1);
  const double ramp = last == first ? 0.001 : last - first;
  for (size_t i = 0; i < rotary.frequencies.size(); ++i) {
    rotary.frequencies[i] = slowed(rotary.frequencies[i], factor, (i - first) / ramp);
  }
  rotary.scale = static_cast<float>(yarn_magnitude(parameters, factor));
}

void stop_slow_pairs(const Config& parameters, Rotary& rotary) {
  const double turned =
      parameters.positive_or("partial_rotary_factor", 1) * rotary.frequencies.size();
  if (turned > rotary.frequencies.size())
    parameters.refuse("partial_rotary_factor", "it cannot be above 1");
  for (size_t i = 0; i < rotary.frequencies.size(); ++i) {
    float& frequency = rotary.frequencies[i];
    frequency = i + 1 <= turned ? slowed(frequency, parameters.positive_or("factor", 1), 1) : 0;
  }
}

void divide_frequencies(const Config& parameters, Rotary& rotary) {
  const std::vector<double> divisors = parameters.positives("frequency_divisors");
  if (divisors.size() != rotary.frequencies.size()) {
    parameters.refuse("frequency_divisors", "it needs one number for each pair of a head");
  }
  for (size_t i = 0; i < divisors.size(); ++i)
    rotary.frequencies[i] /= static_cast<float>(divisors[i]);
}

}  // namespace

Config rope_parameters(const Config& config) {
  config.refuse_unless("partial_rotary_factor", "1");
  config.refuse_unless("rope_interleaved", "false");
  const Config scaling = config.section("rope_scaling");
  return (scaling.empty() ? config.section("rope_parameters") : scaling)
      .overlaid(config.only("original_max_position_embeddings"));
}

Rotary make_rotary(const Config& parameters, double theta, size_t head_dim, size_t max_positions) {
  const std::string type = type_of(parameters);
  if (type != "proportional") parameters.refuse_unless("partial_rotary_factor", "1");
  for (const char* key : {"mrope_section", "llama_4_scaling_beta", "full_attention"}) {
    parameters.refuse_unless(key, "null");
  }
  if (head_dim % 2 != 0) fail("RoPE needs an even head_dim, but this model's is {}.", head_dim);
  theta = parameters.positive_or("rope_theta", theta);
  if (theta <= 1) fail("rope_theta must be above 1, but this model's is {}.", theta);

  // Rounded to float at each step, as in `transformers`: a position multiplies any difference.
  Rotary rotary;
  for (size_t i = 0; i < head_dim; i += 2) {
    const float exponent = static_cast<float>(i) / static_cast<float>(head_dim);
    rotary.frequencies.push_back(1 / static_cast<float>(std::pow(theta, double{exponent})));
  }

  if (type == "linear") {
    for (float& frequency : rotary.frequencies)
      frequency = slowed(frequency, parameters.positive("factor"), 1);
  } else if (type == "llama3") {
    scale_llama3(parameters, original_context(parameters, max_positions), rotary);
  } else if (type == "yarn") {
    scale_yarn(parameters, theta, max_positions, rotary);
  } else if (type == "proportional") {
    stop_slow_pairs(parameters, rotary);
  } else if (type != "default") {
    parameters.refuse(type_key(parameters),
                      "Sluice's RoPE types are default, linear, llama3, yarn and proportional");
  }
  if (parameters.has("frequency_divisors")) divide_frequencies(parameters, rotary);
  if (!std::ranges::all_of(rotary.frequencies, [](float frequency) { return frequency <= 1024; })) {
    fail("This model's RoPE factor is too small: it gives a frequency above 1,024.");
  }
  return rotary;
}

PartialRotary partial_rotary(const Config& config, size_t head_dim, size_t max_positions) {
  constexpr auto key = "partial_rotary_factor";
  const Config parameters = rope_parameters(config.without(key));
  const Config& holder = parameters.has(key) ? parameters : config;
  const double turned = std::floor(head_dim * holder.positive(key));
  if (turned < 2 || turned > head_dim || std::fmod(turned, 2) != 0)
    holder.refuse(key, "it must take an even number of a head's values");
  return {make_rotary(parameters.without(key).without("mrope_section"),
                      config.positive_or("rope_theta", 10000), static_cast<size_t>(turned),
                      max_positions),
          scaled_context(parameters, max_positions)};
}

double score_growth(const Config& parameters) {
  if (type_of(parameters) == "default" || !parameters.has("mscale_all_dim")) return 1;
  const double factor = std::max(parameters.positive("factor"), 1.0);
  const double growth = 0.1 * parameters.number("mscale_all_dim") * std::log(factor) + 1;
  return growth * growth;
}

size_t scaled_context(const Config& parameters, size_t max_positions) {
  if (type_of(parameters) != "yarn") return max_positions;
  const double scaled =
      original_context(parameters, max_positions) * parameters.positive_or("factor", 1);
  return static_cast<size_t>(std::clamp<double>(scaled, max_positions, max_config_count));
}

}  // namespace sluice
