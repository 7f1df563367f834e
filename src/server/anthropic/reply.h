#pragma once

#include "server/wire.h"

namespace sluice::server::anthropic {

std::unique_ptr<Reply> make_reply(size_t prompt_tokens, bool streams, const std::string& model,
                                  std::shared_ptr<Exchange> exchange);

HttpResponse error_response(const Refusal& refusal);

}  // namespace sluice::server::anthropic
