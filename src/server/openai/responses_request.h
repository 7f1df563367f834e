#pragma once

#include "server/openai/request.h"

namespace sluice::server::openai {

// The Responses API, without stored state. Throws Error.
Call read_responses_call(const Fields& body, Generator& generator, const AnswerOptions& defaults);

}  // namespace sluice::server::openai
