#pragma once

#include "engine/sampler.h"
#include "formats/config.h"
#include "sluice/options.h"

namespace sluice {

// The options, with what they leave unset taken from a model's generation config.
Sampling sampling_for(const AnswerOptions& options, const Config& generation);

}  // namespace sluice
