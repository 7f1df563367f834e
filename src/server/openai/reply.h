#pragma once

#include "server/wire.h"

namespace sluice::server::openai {

// How the client wants its answers written.
struct Form {
  bool is_chat;
  bool streams = false;
  bool includes_usage = false;
  bool has_logprobs = false;
  std::vector<std::string> echoes;  // for each choice, the text that comes before its answer
};

// The tokenizer must outlive the reply.
std::unique_ptr<Reply> make_reply(Form form, const Tokenizer& tokenizer, const std::string& model,
                                  std::shared_ptr<Exchange> exchange);

Json error_body(const Refusal& refusal);
HttpResponse error_response(const Refusal& refusal);

struct ModelCard {
  std::string name;
  size_t context;
  int64_t created;
  std::string memory;
};
HttpResponse model_response(const ModelCard& model, bool as_list);

}  // namespace sluice::server::openai
