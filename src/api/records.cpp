#include "api/records.h"

#include <nlohmann/json.hpp>

namespace sluice {
namespace {

const char* name_of(FinishReason reason) {
  switch (reason) {
    case FinishReason::stop:
      return "stop";
    case FinishReason::length:
      return "length";
    case FinishReason::cancelled:
      break;
  }
  return "cancelled";
}

}  // namespace

Json record_of(std::span<const Passage> passages) {
  Json list = Json::array();
  for (const Passage& passage : passages) {
    list.push_back({{"path", passage.path},
                    {"start_line", passage.start_line},
                    {"end_line", passage.end_line},
                    {"page", passage.page > 0 ? Json(passage.page) : Json()},
                    {"score", passage.score},
                    {"text", passage.text}});
  }
  return list;
}

Json record_of(const Answer& answer) {
  return {
      {"text", answer.text},
      {"tokens", answer.tokens},
      {"logprobs", answer.logprobs},
      {"prompt_tokens", answer.prompt_tokens},
      {"cached_tokens", answer.cached_tokens},
      {"finish_reason", name_of(answer.finish_reason)},
      {"looped", answer.looped},
      {"ttft_ms", answer.ttft_ms},
      {"decode_tokens_per_s", answer.decode_tokens_per_s},
      {"prefill", {{"mode", answer.was_sparse ? "sparse" : "dense"}, {"kept", answer.kept}}},
      {"speculation", {{"drafted", answer.drafted_tokens}, {"accepted", answer.accepted_tokens}}},
      {"memory", answer.memory},
      {"sources", record_of(answer.sources)},
      {"offload_cycles", answer.offload_cycles}};
}

}  // namespace sluice
