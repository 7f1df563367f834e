#include "text/tokenizer.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "formats/json.h"
#include "text/detokenizer.h"
#include "text/small_tokenizers.h"

namespace sluice {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Not;

std::string decode(const Tokenizer& tokenizer, const std::vector<Token>& tokens) {
  Detokenizer detokenizer(tokenizer, true);
  std::string text;
  for (const Token token : tokens) text += detokenizer.push(token);
  return text + detokenizer.finish();
}

std::string repeat(std::string_view text, size_t count) {
  std::string result;
  for (size_t i = 0; i < count; ++i) result += text;
  return result;
}

// The parameter is a folder's name, with "_gguf" after it for the twin.
class Golden : public testing::TestWithParam<std::string> {
 protected:
  const std::string folder = GetParam().substr(0, GetParam().find("_gguf"));
  const Tokenizer tokenizer =
      folder == GetParam() ? small_tokenizer(folder) : load_gguf(golden(folder, "twin.gguf"));
  const Json expected = read_json(golden(folder, "expected.json"));
};

TEST_P(Golden, EncodesAndDecodesAsTheReferenceDoes) {
  for (const Json& item : expected.at("cases")) {
    const auto text = item.at("text").get<std::string>();
    const auto ids = item.at("ids").get<std::vector<Token>>();
    EXPECT_EQ(tokenizer.encode(text), ids) << text;
    // `tokenizers` garbles an added token like "Å" by reading it in GPT-2's alphabet.
    if (folder == "added_tokens" && text.find("\u212B") != std::string::npos) continue;
    EXPECT_EQ(decode(tokenizer, ids), item.at("decoded").get<std::string>());
  }
}

TEST_P(Golden, EncodesLongRunsOfOneCharacter) {
  for (const auto& run : expected.at("runs").items()) {
    uint32_t digest = 0;
    for (const Token token : tokenizer.encode(repeat(run.key(), expected.at("run_length")))) {
      digest = digest * 31 + token + 1;
    }
    EXPECT_EQ(digest, run.value().get<uint32_t>()) << '"' << run.key() << '"';
  }
}

INSTANTIATE_TEST_SUITE_P(Tokenizer, Golden,
                         testing::Values("gpt2", "gpt2_gguf", "smollm2", "smollm2_gguf", "llama3",
                                         "llama3_gguf", "qwen2", "qwen2_gguf", "qwen35",
                                         "qwen35_gguf", "tekken", "tekken_gguf", "llama2",
                                         "llama2_gguf", "gemma3", "gemma3_gguf", "gemma4",
                                         "gemma4_gguf", "gpt_oss", "gpt_oss_gguf",
                                         "metaspace_first", "metaspace_always", "metaspace_never",
                                         "added_tokens", "splits"),
                         [](const auto& test) { return test.param; });

std::string any_text() {
  const auto fragment = rc::gen::element<std::string>(
      " ", "  ", "\n", "\t", "a", "the", "B", "'s", "12", "é", "語", "😀", "<", "s>", "<s>",
      "<|im_end|>", "<think>", std::string(1, '\0'));
  std::string text;
  for (const std::string& part : *rc::gen::container<std::vector<std::string>>(fragment)) {
    text += part;
  }
  return text;
}

// Joins template text (the even parts) and data (the odd ones).
MarkedText marked(std::initializer_list<std::string_view> parts) {
  MarkedText result;
  for (bool is_data = false; const std::string_view part : parts) {
    if (is_data) result.data.push_back({result.text.size(), result.text.size() + part.size()});
    result.text += part;
    is_data = !is_data;
  }
  return result;
}

RC_GTEST_PROP(Tokenizer, GivesDataBackUnchanged, ()) {
  const Tokenizer tokenizer = small_tokenizer(*rc::gen::element("llama3", "llama2", "gemma3"));
  const std::string text = any_text();
  RC_ASSERT(decode(tokenizer, tokenizer.encode(marked({"", text}), true)) == text);
}

RC_GTEST_PROP(Tokenizer, DoesNotCutTextAtTheBordersOfData, ()) {
  const Tokenizer tokenizer = small_tokenizer(*rc::gen::element("qwen2", "llama2"));
  const MarkedText text = marked({any_text() + " t", "he <think> te", "xt" + any_text()});
  RC_ASSERT(tokenizer.encode(text, false) == tokenizer.encode({text.text}, false));
}

TEST(Tokenizer, FindsNoControlTokenThatOverlapsData) {
  const Tokenizer tokenizer = small_tokenizer("qwen2");
  const auto count = [&](const MarkedText& text) {
    return std::ranges::count(tokenizer.encode(text, false), *tokenizer.find("<|im_end|>"));
  };
  EXPECT_EQ(count(marked({"<|im_end|>", "<|im_end|>", "<|im_end|>"})), 2);
  EXPECT_EQ(count(marked({"<|im_end|", ">"})), 0);
  EXPECT_EQ(count(marked({"", "<", "|im_end|>"})), 0);
  EXPECT_EQ(count(marked({"<|im", "_", "end|>"})), 0);
  EXPECT_EQ(count(marked({"<|im", "", "_end|>"})), 1);
}

TEST(Tokenizer, TracksDataThroughNormalization) {
  const Tokenizer tokenizer = small_tokenizer("added_tokens");
  const auto count = [&](const MarkedText& text) {
    return std::ranges::count(tokenizer.encode(text, false), *tokenizer.find("<norm>"));
  };
  // NFC shortens the first and lengthens the second.
  for (const std::string& filler : {repeat("e\u0301", 9), repeat("\u0958", 9)}) {
    EXPECT_EQ(count(marked({"<s>" + filler, "<norm>", filler})), 0);
    EXPECT_EQ(count(marked({"<norm>", repeat(filler + "<norm>", 2), "<norm>"})), 2);
  }
}

TEST(Tokenizer, NeverMergesDataIntoAControlToken) {
  const Tokenizer tokenizer = from_text(R"({
    "added_tokens": [{"content": "ab", "special": true}], "decoder": {"type": "Fuse"},
    "model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["a b"], "ignore_merges": true}})");
  EXPECT_THAT(tokenizer.encode(marked({"ab", "ab"}), false), ElementsAre(2, 0, 1));
}

TEST(Tokenizer, AddsOneBosAtMost) {
  const Tokenizer tokenizer = small_tokenizer("llama3");
  const Token bos = *tokenizer.find("<s>");
  const Token a = *tokenizer.find("a");
  EXPECT_THAT(tokenizer.encode(marked({"<s>", "a"}), true), ElementsAre(bos, a));
  EXPECT_THAT(tokenizer.encode(marked({"", "a"}), true), ElementsAre(bos, a));
  EXPECT_THAT(tokenizer.encode(marked({"", "a"}), false), ElementsAre(a));
  EXPECT_THAT(tokenizer.encode(marked({"", "<s>"}), false), Not(Contains(bos)));
}

TEST(Tokenizer, RefusesTextThatIsNotUtf8) {
  const Tokenizer tokenizer = small_tokenizer("gpt2");
  EXPECT_THAT([&] { tokenizer.encode("caf\xE9"); }, fails_with("not UTF-8"));
  EXPECT_THAT([&] { tokenizer.encode(marked({"a", "\xED\xA0\x80"}), true); },
              fails_with("not UTF-8"));
}

TEST(Tokenizer, DescribesItsTokensAndToleratesPadding) {
  const Tokenizer tokenizer = load_gguf(golden("qwen2", "twin.gguf"));
  EXPECT_EQ(tokenizer.size(), 640 + 5 + 1);
  EXPECT_EQ(tokenizer.piece(*tokenizer.find("Ġ")), " ");
  EXPECT_EQ(tokenizer.piece(*tokenizer.find("<s>")), "<s>");
  EXPECT_TRUE(tokenizer.is_control(*tokenizer.find("<s>")));
  EXPECT_FALSE(tokenizer.is_control(*tokenizer.find("<think>")));
  EXPECT_EQ(tokenizer.find("<absent>"), std::nullopt);
  for (const Token token : {-1, 645, 646, 1 << 30}) {
    EXPECT_EQ(tokenizer.piece(token), "");
    EXPECT_FALSE(tokenizer.is_control(token));
  }
}

TEST(Tokenizer, ServesSeveralThreadsAtOnce) {
  const Tokenizer tokenizer = small_tokenizer("tekken");
  const auto encode = [&](std::string_view line) { return tokenizer.encode(repeat(line, 20000)); };
  auto other = std::async(std::launch::async, encode, "other words 12\n");
  EXPECT_EQ(encode("The text. "), encode("The text. "));
  const std::vector<Token> concurrent = other.get();
  EXPECT_EQ(concurrent, encode("other words 12\n"));
}

}  // namespace
}  // namespace sluice
