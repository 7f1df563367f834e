#include "server/openai/request.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "server/openai/conversation.h"
#include "server/openai/reply.h"
#include "server/options.h"
#include "server/unsupported.h"

namespace sluice::server::openai {
namespace {

constexpr int64_t max_choices = 128;
constexpr int64_t max_top_logprobs = 20;
constexpr size_t default_text_tokens = 16;
constexpr size_t bytes_a_logprob = 1024;  // in a reply's JSON, and in the copies of its text

void read_limits(const Fields& body, AnswerOptions& options) {
  read_max_tokens(body, {"max_completion_tokens", "max_tokens"}, options);
  options.stop = read_stops(body, "stop");
}

// As OpenRouter has it.
void read_reasoning(const Fields& body, Chat& chat) {
  const Json* given = body.find("reasoning");
  if (!given || !given->is_object()) return;
  const Fields reasoning = body.required_object("reasoning");
  refuse_unless(reasoning, "exclude", "[false]");
  chat.read_effort(reasoning, "effort");
  const bool is_off = reasoning.flag("enabled") == false;
  if (const auto budget = is_off ? 0 : reasoning.integer("max_tokens", 0, INT64_MAX)) {
    chat.options.thinking_budget = budget;
    chat.options.think = budget > 0;
  } else if (reasoning.flag("enabled") && !reasoning.find("effort")) {
    chat.options.think = true;
  }
}

// What both routes read before the slow work of tokenizing, and apply to each prompt.
class Choices {
 public:
  Choices(const Fields& body, bool is_chat) {
    order.choices_a_prompt = body.integer("n", 1, max_choices).value_or(1);
    const auto top = body.integer(is_chat ? "top_logprobs" : "logprobs", 0, max_top_logprobs);
    const std::optional<Fields> stream = body.object("stream_options");
    form = {.is_chat = is_chat,
            .streams = body.flag("stream").value_or(false),
            .includes_usage = stream && stream->flag("include_usage").value_or(false),
            .has_logprobs = is_chat ? body.flag("logprobs").value_or(false) : top.has_value()};
    if (top > 0 && !form.has_logprobs) body.refuse("top_logprobs", "needs `logprobs: true`");
    top_logprobs_ = top.value_or(0);
    if (form.has_logprobs && !form.streams)
      order.bytes_a_token = (top_logprobs_ + 1) * bytes_a_logprob;
    if (body.integer("best_of", 1, max_choices) > static_cast<int64_t>(order.choices_a_prompt))
      body.refuse("best_of", "is not supported. Ask for `n` choices with `logprobs`");
  }

  std::function<void(Request&)> adjuster() const {
    return [has_logprobs = form.has_logprobs, top = top_logprobs_](Request& request) {
      request.wants_logprobs = has_logprobs;
      request.top_logprobs = top;
    };
  }

  // For the choices that the order has gained.
  void echo(const std::string& text) { form.echoes.resize(order.choices.size(), text); }

  Call finish(const Tokenizer& tokenizer) {
    return {std::move(order), std::bind_front(make_reply, std::move(form), std::cref(tokenizer))};
  }

  Order order;
  Form form;

 private:
  size_t top_logprobs_;
};

// Each is a string or a list of token ids.
std::vector<const Json*> read_prompts(const Fields& body) {
  const Json* given = body.find("prompt");
  if (!given || given->empty()) body.refuse("prompt", "is missing");
  if (!given->is_array() || given->front().is_number()) return {given};
  std::vector<const Json*> prompts;
  for (const Json& prompt : *given) prompts.push_back(&prompt);
  return prompts;
}

std::vector<Token> read_tokens(const Fields& body, const Json& prompt, size_t vocabulary) {
  const auto is_token = [&](const Json& id) { return id.is_number_unsigned() && id < vocabulary; };
  if (!prompt.is_array() || !std::all_of(prompt.begin(), prompt.end(), is_token))
    body.refuse("prompt", fmt::format("must be text, token ids from 0 to {}, or a list of either",
                                      vocabulary - 1));
  return prompt;
}

std::string text_of(const Tokenizer& tokenizer, std::span<const Token> tokens) {
  Detokenizer detokenizer(tokenizer, true);
  std::string text;
  for (const Token token : tokens) text += detokenizer.push(token);
  return text + detokenizer.finish();
}

}  // namespace

Call read_chat_call(const Fields& body, Generator& generator, const RequestContext& context) {
  Chat chat(body, context);
  read_limits(body, chat.options);
  read_reasoning(body, chat);
  chat.read_effort(body, "reasoning_effort");
  Choices choices(body, true);
  read_conversation(body, chat);
  chat.ask(generator, choices.order, choices.adjuster());
  choices.echo("");
  return choices.finish(generator.prompter().tokenizer());
}

Call read_text_call(const Fields& body, Generator& generator, const RequestContext& context) {
  Prompter& prompter = generator.prompter();
  AnswerOptions options = read_options(body, {.max_tokens = default_text_tokens});
  read_limits(body, options);
  Choices choices(body, false);
  const size_t each = choices.order.choices_a_prompt;
  const bool echoes = body.flag("echo").value_or(false);
  if (echoes && choices.form.has_logprobs)
    body.refuse("echo", "cannot go with `logprobs`: a prompt's tokens are not scored");
  if (!body.text("suffix").value_or("").empty())
    body.refuse("suffix", "is not supported. Put the model's own markers in the prompt");
  refuse_unless(body, "add_special_tokens", "[true]", "Send token ids");
  const std::vector<const Json*> prompts = read_prompts(body);
  if (prompts.size() * each > max_choices)
    body.refuse("prompt", fmt::format("and `n` may make at most {} choices", max_choices));
  const ReplyShape shape{
      .schema = read_other_schema(body, read_schema(body.object("response_format"), true)),
      .reserve = context.reserve_for_grammar};
  const auto sample = read_sampling(body, prompter.vocabulary());

  const auto adjust = choices.adjuster();
  for (const Json* prompt : prompts) {
    Request request =
        prompt->is_string()
            ? prompter.text_request({prompt->get<std::string>()}, options)
            : prompter.token_request(read_tokens(body, *prompt, prompter.vocabulary()), options);
    if (!prompt->is_string()) request.starts_text = false;
    prompter.constrain(request, shape);
    const std::string echo = !echoes               ? ""
                             : prompt->is_string() ? prompt->get<std::string>()
                                                   : text_of(prompter.tokenizer(), request.prompt);
    sample(request);
    adjust(request);
    choices.order.add(generator.methods().approach(std::move(request)));
    choices.echo(echo);
  }
  return choices.finish(prompter.tokenizer());
}

}  // namespace sluice::server::openai
