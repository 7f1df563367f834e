#pragma once

#include "api/library.h"
#include "server/fields.h"
#include "server/http.h"

// /v1/embeddings, and /v1/rerank as Jina, Cohere and vLLM have it. These throw Error, and give up
// if the client leaves.
namespace sluice::server::openai {

HttpResponse embeddings(const Fields& fields, Library& library, const Exchange& exchange,
                        RequestMemory::Claim& memory);
HttpResponse rerank(const Fields& fields, Library& library, const Exchange& exchange,
                    RequestMemory::Claim& memory);

}  // namespace sluice::server::openai
