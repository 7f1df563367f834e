#pragma once

#include "retrieval/document.h"
#include "sluice/options.h"

namespace sluice::server {

// What the server gives to the function that reads one request.
struct RequestContext {
  AnswerOptions defaults;  // with its thinking setting
  // These two may throw, to end a conversion or the compiling of a schema.
  OnProgress on_progress;
  std::function<void(uint64_t bytes)> reserve_for_grammar;
};

}  // namespace sluice::server
