#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "base/file.h"
#include "text/small_tokenizers.h"
#include "text/spelling.h"

namespace sluice {
namespace {

using testing::ElementsAre;

constexpr std::string_view tiny = R"({
  "model": {"merges": ["a b"], "vocab": {"ab": 2, "a": 0, "b": 1}},
  "decoder": {"type": "Fuse"}})";

// `tiny` with more settings before its own.
std::string with(std::string_view settings) {
  return std::string("{").append(settings).append(",").append(tiny.substr(1));
}

void expect_refused(std::string_view json, std::string_view words) {
  EXPECT_THAT([&] { from_text(json); },
              testing::AllOf(fails_with(words), fails_with("tokenizer.json")))
      << json.substr(0, 200);
}

Tokenizer from_gguf_bytes(std::string_view bytes) {
  const TemporaryFolder folder;
  return load_gguf(folder.write("model.gguf", bytes));
}

std::string twin(std::string_view folder) {
  return read_file(golden(folder, "twin.gguf"), 1 << 20);
}

TEST(TokenizerJson, ReadsEveryWayOfWritingTheSameFile) {
  for (const std::string& json : {std::string(tiny), replace_all(tiny, R"("a b")", R"(["a", "b"])"),
                                  "\xEF\xBB\xBF" + replace_all(tiny, "\n", "\r\n"),
                                  with(R"("truncation": {"max_length": 1})")}) {
    EXPECT_THAT(from_text(json).encode("bab"), ElementsAre(1, 2)) << json;
  }
}

TEST(TokenizerJson, TellsThousandsOfAddedTokensApart) {
  std::string list = R"("added_tokens": [{"content": "<u"})";
  for (int i = 0; i < 7000; ++i) list += R"(, {"content": "<u)" + std::to_string(i) + R"(>"})";
  EXPECT_THAT(from_text(with(list + "]")).encode("<u6999><u69>a<ub<u0>"),
              ElementsAre(7003, 73, 0, 3, 1, 4));
}

TEST(TokenizerJson, NamesWhatIsNotImplemented) {
  expect_refused(with(R"("normalizer": {"type": "Lowercase"})"), "normalizer Lowercase");
  expect_refused(with(R"("pre_tokenizer": {"type": "Whitespace"})"), "pre-tokenizer Whitespace");
  expect_refused(with(R"("post_processor": {"type": "BertProcessing"})"), "BertProcessing");
  expect_refused(replace_all(tiny, "Fuse", "CTC"), "CTC");
  expect_refused(R"({"model": {"type": "Unigram", "vocab": [["a", 0.0]]}})", "Unigram");
  for (const auto& [setting, name] :
       {std::pair(R"("type": "WordPiece")", "WordPiece"), std::pair(R"("dropout": 0.1)", "dropout"),
        std::pair(R"("end_of_word_suffix": "</w>")", "word_suffix")}) {
    expect_refused(replace_all(tiny, R"("merges")", setting + std::string(R"(, "merges")")), name);
  }
}

TEST(TokenizerJson, RefusesPatternsThatWouldSplitDifferently) {
  const auto split = [](std::string_view pattern) {
    return with(replace_all(R"("pre_tokenizer": {"type": "Split", "behavior": "Isolated",
                                                 "pattern": {"Regex": "@"}})",
                            "@", pattern));
  };
  expect_refused(split(R"(\\w+)"), R"(\w in the pattern)");
  expect_refused(split(R"(\\p{Han})"), R"(\p{Han} in the pattern)");
  expect_refused(split("[a-z&&[^b]]"), "a class within a class");
  expect_refused(split("a{1,3}+"), "}+ in the pattern");
  expect_refused(split("a*"), "can match nothing");
  expect_refused(split("(a"), "is not valid");
}

TEST(TokenizerJson, ExplainsDamage) {
  expect_refused("", "valid JSON");
  expect_refused(tiny.substr(0, tiny.size() - 1), "valid JSON");
  expect_refused("version https://git-lfs.github.com/spec/v1", "Git LFS pointer");
  expect_refused("[]", "damaged");
  expect_refused("{}", "'model' not found");
  expect_refused(std::string(1000, '['), "nests deeper");
  expect_refused(replace_all(tiny, "a b", "b a"), R"(merge 1 needs "ba")");
  expect_refused(replace_all(tiny, "a b", "ab"), "not a pair");
  expect_refused(replace_all(tiny, R"("a b")", R"(["a"])"), "not a pair");
  expect_refused(replace_all(tiny, "2", "1"), "two tokens have the id 1");
  expect_refused(replace_all(tiny, "2", "-2"), "id is not valid");
  expect_refused(replace_all(tiny, "2", "18446744073709551615"), "limit of 2,097,152 tokens");
  expect_refused(replace_all(tiny, "a b", std::string(5000, 'a') + " b"), "limit of 4,096 bytes");
  expect_refused(with(R"("post_processor": {"type": "TemplateProcessing", "special_tokens":
    {"s": {"ids": [3]}}, "single": [{"SpecialToken": {"id": "s"}}, {"Sequence": {}}]})"),
                 "BOS or EOS token is not in the vocabulary");
}

TEST(TokenizerGguf, NamesWhatIsUnknownOrMissing) {
  const auto refused = [](std::string_view folder, std::string_view from, std::string_view to,
                          std::string_view words) {
    EXPECT_THAT([&] { from_gguf_bytes(replace_all(twin(folder), from, to)); }, fails_with(words));
  };
  refused("qwen2", "qwen2", "other", "model.gguf: the pre-tokenizer other is not supported");
  refused("qwen2", "gpt2", "bert", "tokenizer model bert");
  refused("qwen2", "ggml.pre", "ggml.xxx", "lacks tokenizer.ggml.pre");
  refused("qwen2", "ggml.merges", "ggml.xxxxxx", "lacks tokenizer.ggml.merges");
  refused("qwen2", "<think>", "<thin\xFF>", "is not UTF-8");
  refused("llama2", "ggml.scores", "ggml.xxxxxx", "not every token has a score");
  refused("llama2", "bos_token_id", "xxx_token_id", "bos_token_id is missing");
}

// Any other exception, or a signal, fails the test.
RC_GTEST_PROP(TokenizerFile, WithAWrongByteWorksOrIsRefused, ()) {
  const char* folder = *rc::gen::element("llama3", "llama2");
  const bool is_gguf = *rc::gen::arbitrary<bool>();
  std::string bytes = is_gguf ? twin(folder) : read_file(golden(folder, "tokenizer.json"), 1 << 20);
  bytes[*rc::gen::inRange<size_t>(0, bytes.size())] = *rc::gen::arbitrary<char>();
  try {
    const Tokenizer tokenizer = is_gguf ? from_gguf_bytes(bytes) : from_text(bytes);
    for (const Token token : tokenizer.encode("<s>the text 語")) {
      RC_ASSERT(static_cast<size_t>(token) < tokenizer.size());
    }
  } catch (const Error& error) {
    RC_ASSERT(std::string(error.what()).find(is_gguf ? ".gguf" : ".json") != std::string::npos);
  }
}

}  // namespace
}  // namespace sluice
