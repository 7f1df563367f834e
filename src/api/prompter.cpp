#include "api/prompter.h"

#include <nlohmann/json.hpp>

#include "api/droppable.h"
#include "api/generation_defaults.h"
#include "base/error.h"
#include "base/strings.h"
#include "text/chat/conversation.h"
#include "text/chat/reply_grammar.h"

namespace sluice {
namespace {

bool may_drop(const Request& request) {
  return sparse_prompt(request.prefill, request.prompt.size()).has_value();
}

}  // namespace

Prompter::Prompter(ModelFiles& files, const SizedModel& model, bool context_was_given)
    : files_(files),
      model_(model),
      context_was_given_(context_was_given),
      tokenizer_(files.tokenizer()),
      generation_config_(files.generation_config()),
      stop_tokens_(files.stop_tokens(tokenizer_)) {
  // What no request could use is refused before the weights are loaded.
  Request trial;
  apply_generation_settings({.temperature = 0}, generation_config_, trial);
  if (model.segments() && model.segments()->window() + 1 >= context()) {
    fail("A segment takes {} tokens, which leaves no room for an answer. Raise --context.",
         with_commas(model.segments()->window()));
  }
}

const std::optional<ChatTemplate>& Prompter::chat_template() {
  if (!chat_template_) {
    chat_template_.emplace(files_.chat_template());
    if (*chat_template_) tool_support_ = tool_support(**chat_template_);
  }
  return *chat_template_;
}

ToolFormat Prompter::tool_format() const {
  if (tool_support_.shows_tools && &tokenizer_.markup() != &tag_markup)
    return ToolFormat::tagged_json;
  if (tool_support_.shows_tools && tool_support_.format) return *tool_support_.format;
  throw ToolsRefused(fmt::format(
      "The chat template of {} {}. Leave out `tools`, or serve a model such as Qwen3 or Llama 3.2.",
      files_.name(),
      tool_support_.shows_tools ? "writes tool calls in a format that Sluice cannot read"
                                : "ignores tools"));
}

void Prompter::check_thinking(const AnswerOptions& options) const {
  if (!tokenizer_.has_thinking() && (options.think == true || options.thinking_budget > 0))
    fail("{} has no thinking mode. Leave out --think.", files_.name());
}

Request Prompter::text_request(const MarkedText& prompt, const AnswerOptions& options,
                               std::string_view question) const {
  check_thinking(options);
  Request request = token_request(tokens_of(prompt, true), options);
  request.starts_text = prompt.text.empty();
  if (may_drop(request)) {
    Droppable droppable(tokenizer_, prompt.text, request.prompt);
    droppable.keep_question_in({0, prompt.text.size()});
    droppable.keep_text(question);
    request.prefill.droppable = droppable.tokens();
  }
  return request;
}

MarkedText Prompter::chat_prompt(Json& variables, ReplyShape& shape, const AnswerOptions& options) {
  if (!chat_template())
    fail(
        "{} has no chat template. Give it text to continue, with --raw, with generate() or at "
        "/v1/completions.",
        files_.name());
  if (!shape.tools.empty()) shape.format = tool_format();
  const bool thinks = options.think.value_or(true) && options.thinking_budget != 0;
  if (options.think || options.thinking_budget) variables["enable_thinking"] = thinks;

  const Markup& markup = *(shape.markup = &tokenizer_.markup());
  adapt_conversation(markup, variables);
  MarkedText prompt = render_conversation(*chat_template(), variables);

  const std::string_view ending = trimmed_right(prompt.text);
  const bool has_headers = !markup.answer_header.empty();
  if (ending.ends_with(markup.think_open)) {
    shape.thinking = ReplyShape::Thinking::opened;
  } else if (thinks && !ending.ends_with(markup.think_close) && tokenizer_.has_thinking() &&
             (has_headers || chat_template()->mentions("enable_thinking"))) {
    shape.thinking = ReplyShape::Thinking::optional;
  } else if (shape.tools.empty()) {
    prompt.text += markup.answer_header;
  }
  return prompt;
}

Request Prompter::chat_request(Json variables, ReplyShape& shape, const AnswerOptions& options,
                               std::string_view question) {
  // A template may need these put into the user's message.
  std::vector<std::string> system_texts;
  for (const Json& message : variables.at("messages")) {
    if (message.at("role") == "system") system_texts.push_back(message.at("content"));
  }
  const MarkedText prompt = chat_prompt(variables, shape, options);
  Request request = token_request(tokens_of(prompt, false), options);
  request.is_turn = true;
  request.has_tools = !shape.tools.empty();
  request.has_bare_calls = shape.format == ToolFormat::bare_json;
  if (may_drop(request)) {
    Droppable droppable(tokenizer_, prompt.text, request.prompt);
    droppable.keep_instructions(*chat_template(), variables);
    droppable.keep_text(question);
    if (variables["messages"][0]["role"] != "system") {
      for (const std::string& text : system_texts) droppable.keep_text(text);
    }
    request.prefill.droppable = droppable.tokens();
  }
  constrain(request, shape);
  return request;
}

void Prompter::constrain(Request& request, const ReplyShape& shape) {
  const std::optional<ReplyGrammar> grammar = reply_grammar(shape);
  if (!grammar) return;
  std::call_once(sorting_, [&] { sorted_tokens_ = std::make_shared<SortedTokens>(tokenizer_); });
  request.constraint = {sorted_tokens_, grammar->grammar, grammar->root};
  if (!shape.tools.empty() && shape.format == ToolFormat::bare_json) {
    const std::optional<Token> tag = tokenizer_.find("<|python_tag|>");
    if (tag && tokenizer_.is_control(*tag)) request.constraint->opener = tag;
  }
}

std::vector<Token> Prompter::tokens_of(const MarkedText& prompt, bool add_special) const {
  // A prompt that is a little too long is counted to its end, so that the user knows what to cut.
  constexpr size_t counted_beyond = 65536;
  const size_t limit = model_.segments() ? SIZE_MAX : context() + counted_beyond;
  std::optional<std::vector<Token>> tokens = tokenizer_.encode(prompt, add_special, limit);
  if (!tokens) refuse_length(limit, false);
  return std::move(*tokens);
}

void Prompter::refuse_length(size_t prompt_tokens, bool is_exact) const {
  const Graph& graph = model_.graph();
  const char* remedy =
      prompt_tokens >= graph.trained_context
          ? (graph.position_limit()
                 ? "Shorten it: no --context takes this model further"
                 : "Shorten it, or raise --context beyond what the model was trained on")
      : model_.accelerator() && context() == model_.accelerator()->context_bound()
          ? "Shorten it, or compile the design with a larger --context"
      : context_was_given_ ? "Raise --context, or shorten it"
                           : "That is all that fits in memory: try --kv q8_0, a smaller --quant or "
                             "a higher --memory-limit";
  throw PromptTooLong(fmt::format(
      "The prompt has {}{} tokens, but the context holds {}, answer included. {}.",
      is_exact ? "" : "more than ", with_commas(prompt_tokens), with_commas(context()), remedy));
}

Request Prompter::token_request(std::vector<Token> prompt, const AnswerOptions& options) const {
  const size_t held =
      std::min(prompt.size(), model_.segments() ? model_.segments()->window() : SIZE_MAX);
  if (held == 0) fail("The prompt is empty. Give the model some text.");
  if (held >= context()) refuse_length(held, true);
  model_.check_tokens(prompt);
  if (options.max_tokens == 0) fail("--max-tokens must be at least 1.");
  Request request{.max_tokens = std::min(options.max_tokens.value_or(context()),
                                         context() - held - (model_.segments() ? 1 : 0)),
                  .stop_tokens = stop_tokens_};
  request.prompt = std::move(prompt);
  apply_generation_settings(options, generation_config_, request);
  request.prefill = model_.prefill(options);
  if (tokenizer_.has_thinking()) {
    // Some models think whatever their template is told.
    request.thinking_budget = options.think == false ? 0 : options.thinking_budget;
    for (const std::string_view spelling : tokenizer_.markup().tokens) {
      const std::optional<Token> token = tokenizer_.find(spelling);
      if (token && tokenizer_.markup().interruption.find(spelling) != std::string_view::npos)
        model_.check_tokens(std::array{*token});
    }
  }
  return request;
}

}  // namespace sluice
