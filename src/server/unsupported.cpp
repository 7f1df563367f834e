#include "server/unsupported.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <span>

namespace sluice::server {
namespace {

struct Field {
  const char* key;
  std::string_view neutral = "[]";
  std::string_view advice = "Leave it out";
};

constexpr auto use_schema = "Use a JSON schema, which may have an `enum` or a `pattern`";
constexpr auto use_bias = "Use `logit_bias`";

constexpr Field in_any[] = {
    // Constraints
    {"grammar", R"([""])", use_schema},
    {"guided_choice", "[]", use_schema},
    {"guided_grammar", "[]", use_schema},
    {"guided_regex", "[]", use_schema},
    {"guided_whitespace_pattern"},
    {"structural_tag", "[]", use_schema},
    {"allowed_token_ids", "[]", use_bias},
    {"bad_words", "[[]]", use_bias},
    // Samplers
    {"adaptive_target", "[-1]"},
    {"cfg_scale", "[1]"},
    {"dry_multiplier", "[0]"},
    {"dynatemp_range", "[0]"},
    {"logits_processors", "[[]]"},
    {"min_keep", "[0, 1]"},
    {"mirostat", "[0]"},
    {"samplers", "[[]]", "Their order is fixed, with the temperature first"},
    {"tfs_z", "[1]"},
    {"top_n_sigma", "[-1, 0]"},
    {"typical_p", "[1]"},
    {"use_beam_search", "[false]"},
    {"watermarking", "[false]"},
    {"xtc_probability", "[0]"},
    // The prompt and the model
    {"lora", "[[]]"},
    {"prompt_embeds"},
    {"truncate_prompt_tokens", "[]", "This server never cuts a prompt"},
    // Where the answer ends
    {"n_indent", "[0]"},
    {"reasoning_budget_end_tag"},
    {"reasoning_budget_end_tags"},
    {"reasoning_budget_message", R"([""])"},
    {"reasoning_budget_start_tag"},
    {"repetition_detection", "[]", "With no token limit, an exact loop ends by itself"},
    {"t_max_predict_ms", "[-1, 0]", "Use `max_tokens`"},
    // What the reply holds
    {"include_reasoning", "[true]"},
    {"include_stop_str_in_output", "[false]"},
    {"logprob_token_ids", "[[]]"},
    {"n_cmpl", "[1]", "Use `n`"},
    {"n_probs", "[0]", "Use `logprobs`"},
    {"parse_tool_calls", "[true]"},
    {"post_sampling_probs", "[false]"},
    {"prompt_logprobs", "[]", "A prompt's tokens are not scored"},
    {"reasoning_format", R"(["auto", "deepseek"])"},
    {"response_fields", "[[]]"},
    {"return_prompt_text", "[false]"},
    {"return_token_ids", "[false]"},
    {"return_token_offsets", "[false]"},
    {"return_tokens", "[false]"},
    {"return_tokens_as_token_ids", "[false]"},
    {"skip_special_tokens", "[true]"},
};

constexpr auto new_turn = "This server always starts a new turn";

constexpr Field in_chat[] = {
    {"add_generation_prompt", "[true]", new_turn},
    {"add_special_tokens", "[false]"},
    {"audio"},
    {"chat_template"},
    {"container"},
    {"continue_final_message", "[false]", new_turn},
    {"documents", "[[]]", "Attach files to a message"},
    {"echo", "[false]"},
    {"function_call", R"(["auto", "none"])", "Send `tools` and `tool_choice`"},
    {"functions", "[[]]", "Send `tools`"},
    {"mcp_servers", "[[]]"},
    {"modalities", R"([["text"]])"},
    {"previous_input_messages", "[[]]"},
    {"web_search_options"},
};

constexpr Field in_encoder[] = {
    {"add_special_tokens", "[true]"},
    {"embd_normalize", "[2]"},
    {"embed_dtype", R"(["float32"])"},
    {"endianness", R"(["native", "little"])"},
    {"instruction"},
    {"max_tokens_per_query", "[0]"},
    {"normalize", "[true]"},
    {"output_dimension", "[]", "Use `dimensions`"},
    {"truncation_side", R"(["right"])"},
    {"use_activation", "[true]"},
};

void refuse_all(const Fields& body, std::span<const Field> fields) {
  for (const Field& field : fields) refuse_unless(body, field.key, field.neutral, field.advice);
}

}  // namespace

void refuse_unless(const Fields& body, const std::string& key, std::string_view neutral,
                   std::string_view advice) {
  const Json* given = body.find(key);
  if (!given) return;
  const Json values = Json::parse(neutral);
  if (std::find(values.begin(), values.end(), *given) != values.end()) return;
  body.refuse(key, values.empty() ? fmt::format("is not supported. {}", advice)
                                  : fmt::format("can only be {}. {}", values[0].dump(), advice));
}

void refuse_unsupported(const Fields& body) { refuse_all(body, in_any); }
void refuse_unsupported_in_chat(const Fields& body) { refuse_all(body, in_chat); }
void refuse_unsupported_in_encoder(const Fields& body) { refuse_all(body, in_encoder); }

}  // namespace sluice::server
