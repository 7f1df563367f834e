#pragma once

#include "server/wire.h"

namespace sluice::server::openai {

// `settings` are the request's fields that a response repeats.
std::unique_ptr<Reply> make_responses_reply(const Json& settings, bool streams,
                                            const std::string& model,
                                            std::shared_ptr<Exchange> exchange);

}  // namespace sluice::server::openai
