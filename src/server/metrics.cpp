#include "server/metrics.h"

#include <fmt/format.h>

namespace sluice::server {
namespace {

std::string label_value(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

}  // namespace

HttpResponse metrics_response(std::string_view model, CacheSize cache,
                              const EngineThread::Statistics& statistics) {
  std::string text;
  std::string labels = fmt::format("model_name=\"{}\"", label_value(model));
  const auto add = [&](std::string_view name, double value, std::string_view help,
                       std::string_view space = "vllm") {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{0}{{{3}}} {4}\n",
                        fmt::format("{}:{}", space, name), help,
                        name.ends_with("_total") ? "counter" : "gauge", labels, value);
  };
  const Scheduler::Load& load = statistics.load;
  add("num_requests_running", load.running, "Requests that take part in steps.");
  add("num_requests_waiting", load.waiting, "Requests that are queued or preempted.");
  add("kv_cache_usage_perc", static_cast<double>(load.pages_in_use) / cache.pages,
      "The share of pages that requests hold, from 0 to 1.");
  add("num_preemptions_total", load.preemptions, "Times that a request gave up its pages.");
  add("prompt_tokens_total", statistics.prompt_tokens, "Tokens of prompts that were answered.");
  add("prefix_cache_queries_total", statistics.prompt_tokens, "Tokens sought in the prefix cache.");
  add("prefix_cache_hits_total", statistics.cached_tokens, "Tokens found in the prefix cache.");
  add("generation_tokens_total", statistics.generated_tokens, "Tokens generated.");
  add("draft_tokens_total", statistics.drafted_tokens, "Tokens guessed by --speculate.", "sluice");
  add("draft_tokens_accepted_total", statistics.accepted_tokens, "Guesses that were right.",
      "sluice");
  add("backlog_prompts", load.backlog, "Answered prompts that are yet to be read densely.",
      "sluice");
  labels = fmt::format(R"(block_size="{}",num_gpu_blocks="{}")", page_slots,
                       cache.pages / cache.pages_a_block);
  add("cache_config_info", 1, "The cache's size, in blocks of tokens.");
  return {200, "text/plain; version=0.0.4; charset=utf-8", text};
}

}  // namespace sluice::server
