#pragma once

#include "api/methods.h"
#include "server/fields.h"

// The fields that have the same name and meaning in every API.
namespace sluice::server {

// Adds sampling and prefill to `options`.
AnswerOptions read_options(const Fields& body, AnswerOptions options);

std::vector<std::string> read_stops(const Fields& body, const std::string& key);
MemoryChoice read_memory(const Fields& body, MemoryChoice choice);

}  // namespace sluice::server
