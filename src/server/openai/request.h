#pragma once

#include "api/generator.h"
#include "server/fields.h"
#include "server/wire.h"

namespace sluice::server::openai {

// These throw Error. `defaults` has the server's thinking setting.
Call read_chat_call(const Fields& body, Generator& generator, const AnswerOptions& defaults);
Call read_text_call(const Fields& body, Generator& generator, const AnswerOptions& defaults);

}  // namespace sluice::server::openai
