#pragma once

#include "server/wire.h"

namespace sluice::server::anthropic {

// The code of the refusal after which clients send the whole conversation by themselves.
constexpr const char* no_threads = "thread_unsupported_request";

std::unique_ptr<Reply> make_reply(size_t prompt_tokens, bool streams, const std::string& model,
                                  std::shared_ptr<Exchange> exchange);

HttpResponse error_response(const Refusal& refusal);

}  // namespace sluice::server::anthropic
