#pragma once

#include "server/openai/request.h"
#include "server/request_context.h"

namespace sluice::server::openai {

// The Responses API, without stored state. Throws Error.
Call read_responses_call(const Fields& body, Generator& generator, const RequestContext& context);

}  // namespace sluice::server::openai
