#pragma once

#include "api/methods.h"
#include "server/fields.h"

// The fields that have the same name and meaning in every API.
namespace sluice::server {

// Adds sampling, the thinking budget and prefill to `options`.
AnswerOptions read_options(const Fields& body, AnswerOptions options);

// The first of the keys sets the limit, or llama.cpp's n_predict if that is lower. -1 sets none.
// Returns whether any of them was there.
bool read_max_tokens(const Fields& body, std::initializer_list<const char*> keys,
                     AnswerOptions& options);

// What AnswerOptions has no place for. The result sets it in a request.
std::function<void(Request&)> read_sampling(const Fields& body, size_t vocabulary);

// `schema`, or else one in llama.cpp's or vLLM's fields.
std::shared_ptr<const Json> read_other_schema(const Fields& body,
                                              std::shared_ptr<const Json> schema);

// Of a request from the holder of that key, which may be empty.
CacheScope read_cache_scope(const Fields& body, const std::string& tenant);

std::optional<size_t> read_thinking_budget(const Fields& body);

std::vector<std::string> read_stops(const Fields& body, const std::string& key);
MemoryChoice read_memory(const Fields& body, MemoryChoice choice);

}  // namespace sluice::server
