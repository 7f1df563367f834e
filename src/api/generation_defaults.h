#pragma once

#include "engine/generation.h"
#include "formats/config.h"
#include "sluice/options.h"

namespace sluice {

// Sets how a request, which has its prompt, samples and where it stops: by the options, and by the
// model's generation config where they are unset. Fails for a setting of the model's that we do not
// implement.
void apply_generation_settings(const AnswerOptions& options, const Config& generation,
                               Request& request);

}  // namespace sluice
