#pragma once

#include "server/fields.h"

// Fields of OpenAI's and Anthropic's APIs, llama.cpp's server and vLLM that change an answer, and
// that we do not implement. Each is refused, unless its value changes nothing.
namespace sluice::server {

// In every route that writes text.
void refuse_unsupported(const Fields& body);
void refuse_unsupported_in_chat(const Fields& body);
void refuse_unsupported_in_encoder(const Fields& body);

// `neutral` is a JSON list of the values that are let through.
void refuse_unless(const Fields& body, const std::string& key, std::string_view neutral,
                   std::string_view advice = "Leave it out");

}  // namespace sluice::server
