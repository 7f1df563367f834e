#pragma once

#include "api/generator.h"
#include "server/fields.h"
#include "server/request_context.h"
#include "server/wire.h"

namespace sluice::server::anthropic {

// The Messages API. These throw Error.
Call read_call(const Fields& body, Generator& generator, const RequestContext& context);
HttpResponse count_tokens(const Fields& body, Generator& generator, const RequestContext& context);

}  // namespace sluice::server::anthropic
