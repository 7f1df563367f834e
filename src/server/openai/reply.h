#pragma once

#include "server/http.h"
#include "server/openai/request.h"

namespace sluice::server::openai {

// A stream is opened at once. The tokenizer must outlive the reply.
std::unique_ptr<Reply> make_reply(Form form, const std::string& model, const Tokenizer& tokenizer,
                                  std::shared_ptr<Exchange> exchange);

HttpResponse error_response(const Refusal& refusal);

struct ModelCard {
  std::string name;
  size_t context;
  int64_t created;
};
HttpResponse model_response(const ModelCard& model, bool as_list);

}  // namespace sluice::server::openai
