#pragma once

#include "engine/engine_thread.h"
#include "server/http.h"

namespace sluice::server {

struct CacheSize {
  size_t pages;
  size_t pages_a_block;
};

// In Prometheus's text format, under vLLM's names, which routers such as llm-d read.
HttpResponse metrics_response(std::string_view model, CacheSize cache,
                              const EngineThread::Statistics& statistics);

}  // namespace sluice::server
