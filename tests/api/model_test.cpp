#include "sluice/sluice.h"
#include "support/files.h"

namespace sluice {
namespace {

const std::vector<Message> question = {{"user", "Why?"}};

TEST(Model, StreamsWhatItReturns) {
  Model model(test_data("models/qwen3"));
  std::string streamed;
  const Answer answer = model.chat(
      question, {.max_tokens = 20, .on_text = [&](std::string_view text) { streamed += text; }});
  EXPECT_EQ(answer.tokens.size(), 20);
  EXPECT_EQ(answer.logprobs.size(), 20);
  EXPECT_EQ(answer.finish_reason, FinishReason::length);
  EXPECT_EQ(streamed, answer.text);
  EXPECT_EQ(
      model
          .generate("<|im_start|>user\nWhy?<|im_end|>\n<|im_start|>assistant\n", {.max_tokens = 20})
          .logprobs,
      answer.logprobs);
}

TEST(Model, AnswersAgainAfterACancellationOrAnException) {
  Model model(test_data("models/gemma3"), {.chunk = 4});
  const Answer whole = Model(test_data("models/gemma3")).chat(question, {.max_tokens = 10});
  const Answer cancelled =
      model.chat(question, {.on_step = [](size_t read, size_t) { return read < 8; }});
  EXPECT_EQ(cancelled.finish_reason, FinishReason::cancelled);
  EXPECT_TRUE(cancelled.tokens.empty());
  EXPECT_THROW(
      model.chat(question, {.on_text = [](std::string_view) { throw std::range_error("mine"); }}),
      std::range_error);
  EXPECT_EQ(model.chat(question, {.max_tokens = 10}).logprobs, whole.logprobs);
}

TEST(Model, RefusesBadSettings) {
  EXPECT_THAT([] { Model(test_data("models/llama"), {.threads = 0}); }, fails_with("--threads"));
  Model model(test_data("models/llama"), {.context = 30});
  EXPECT_EQ(model.context(), 30);
  EXPECT_THAT([&] { model.chat(question, {.top_p = 2}); }, fails_with("top_p is 2"));
  EXPECT_THAT([&] { model.generate(""); }, fails_with("empty"));
  EXPECT_THAT([&] { model.generate("\xFF"); }, fails_with("UTF-8"));
  EXPECT_THAT([&] { model.chat({{"user", "\xFF"}}); }, fails_with("UTF-8"));
  EXPECT_THAT([&] { model.generate(std::string(30, 'x')); },
              fails_with("has 30 tokens, but the context holds 30"));
}

}  // namespace
}  // namespace sluice
