#include "api/generator.h"

#include <nlohmann/json.hpp>

#include "api/sampling_defaults.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/utf8.h"

namespace sluice {

Generator::Generator(const std::string& name, const ModelOptions& options)
    : files_(name, options),
      model_(files_, options),
      context_was_given_(options.context),
      tokenizer_(files_.tokenizer()),
      generation_config_(files_.generation_config()),
      stop_tokens_(files_.stop_tokens(tokenizer_)) {}

const std::optional<ChatTemplate>& Generator::chat_template() {
  if (!chat_template_) chat_template_.emplace(files_.chat_template());
  return *chat_template_;
}

Request Generator::text_request(const MarkedText& prompt, const AnswerOptions& options) const {
  Request request = request_for(tokenizer_.encode(prompt, true), options);
  request.starts_text = prompt.text.empty();
  return request;
}

Request Generator::chat_request(const std::vector<Message>& messages,
                                const AnswerOptions& options) {
  if (!chat_template())
    fail("{} has no chat template. Give it text to continue, with --raw.", files_.name());
  Json variables = {{"messages", Json::array()}};
  for (const Message& message : messages) {
    if (!is_utf8(message.role) || !is_utf8(message.content))
      fail("A message is not UTF-8 text. Convert it to UTF-8.");
    variables["messages"].push_back({{"role", message.role}, {"content", message.content}});
  }
  if (options.think || options.thinking_budget) {
    variables["enable_thinking"] = options.think.value_or(true) && options.thinking_budget != 0;
  }
  return request_for(tokenizer_.encode(chat_template()->render(variables), false), options);
}

void Generator::check_length(size_t prompt_tokens) const {
  if (prompt_tokens == 0) fail("The prompt is empty. Give the model some text.");
  if (prompt_tokens < context()) return;
  const Graph& graph = model_.graph();
  const char* remedy =
      prompt_tokens >= graph.trained_context
          ? (graph.position_limit()
                 ? "Shorten it: no --context takes this model further"
                 : "Shorten it, or raise --context beyond what the model was trained on")
      : context_was_given_ ? "Raise --context, or shorten it"
                           : "That is all that fits in memory: try --kv q8_0, a smaller --quant or "
                             "a higher --memory-limit";
  throw PromptTooLong(
      fmt::format("The prompt has {} tokens, but the context holds {}, answer included. {}.",
                  with_commas(prompt_tokens), with_commas(context()), remedy));
}

Request Generator::request_for(std::vector<Token> prompt, const AnswerOptions& options) const {
  check_length(prompt.size());
  model_.check_tokens(prompt);
  if (options.max_tokens == 0) fail("--max-tokens must be at least 1.");
  Request request{
      .max_tokens = std::min(options.max_tokens.value_or(context()), context() - prompt.size()),
      .sampling = sampling_for(options, generation_config_),
      .stop_tokens = stop_tokens_,
      .stop_strings = options.stop};
  request.prompt = std::move(prompt);
  if (ThinkingBudget::applies_to(tokenizer_)) {
    // Some models think whatever their template is told.
    request.thinking_budget = options.think == false ? 0 : options.thinking_budget;
    model_.check_tokens(std::array{*tokenizer_.find("</think>")});
  } else if (options.think == true || options.thinking_budget > 0) {
    fail("{} has no thinking mode. Leave out --think.", files_.name());
  }
  return request;
}

void Generator::load() {
  if (engine_) return;
  const Subject loaded = model_.load();
  engine_.emplace(loaded.graph, tokenizer_, loaded.executor, loaded.settings);
}

Answer Generator::answer(Request request, const AnswerOptions& options) {
  load();
  Answer answer{.prompt_tokens = request.prompt.size()};
  const auto write = [&](const std::string& text) {
    answer.text += text;
    if (options.on_text && !text.empty()) options.on_text(text);
  };
  // Without its opening tag, thinking would look like the answer.
  const bool lacks_tag = request.starts_text && opens_thinking(tokenizer_, request.prompt);
  const Stopwatch watch;
  const RequestId id = engine_->submit(std::move(request));
  try {
    while (!engine_->idle()) {
      const Event event = engine_->step().at(0);
      const bool goes_on =
          !options.on_step ||
          options.on_step(std::min(event.tokens_read, answer.prompt_tokens), answer.prompt_tokens);
      if (event.token) {
        if (answer.tokens.empty()) {
          answer.ttft_ms = 1000 * watch.seconds();
          if (lacks_tag) write("<think>\n");
        }
        answer.tokens.push_back(*event.token);
        answer.logprobs.push_back(event.logprob);
      }
      write(event.text);
      if (event.finish)
        answer.finish_reason =
            event.finish == Finish::stop ? FinishReason::stop : FinishReason::length;
      if (!goes_on) write(engine_->cancel(id));
    }
  } catch (...) {
    engine_->cancel(id);
    throw;
  }
  if (answer.tokens.size() > 1) {
    answer.decode_tokens_per_s =
        (answer.tokens.size() - 1) / (watch.seconds() - answer.ttft_ms / 1000);
  }
  return answer;
}

}  // namespace sluice
