#pragma once

#include "api/generator.h"
#include "server/fields.h"
#include "server/request_context.h"
#include "server/wire.h"

namespace sluice::server::openai {

// These throw Error.
Call read_chat_call(const Fields& body, Generator& generator, const RequestContext& context);
Call read_text_call(const Fields& body, Generator& generator, const RequestContext& context);

}  // namespace sluice::server::openai
