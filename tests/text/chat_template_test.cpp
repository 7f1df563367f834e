#include "text/chat_template.h"

#include <future>
#include <nlohmann/json.hpp>

#include "base/file.h"
#include "support/files.h"

namespace sluice {
namespace {

ChatTemplate example() {
  return ChatTemplate(read_file(test_data("templates/chat.jinja"), 1 << 20),
                      {{"bos_token", "<s>"}});
}

Json chat(const std::string& role, const std::string& content, size_t count = 1) {
  return {{"messages", Json(count, Json{{"role", role}, {"content", content}})}};
}

std::vector<std::string> data_of(const MarkedText& marked) {
  std::vector<std::string> pieces;
  pieces.reserve(marked.data.size());
  for (const auto [begin, end] : marked.data)
    pieces.push_back(marked.text.substr(begin, end - begin));
  return pieces;
}

std::optional<ChatTemplate> load(const TemporaryFolder& folder) {
  return ChatTemplate::from_repository(*open_local(folder.path()));
}

std::optional<ChatTemplate> load_gguf(const char* key, uint64_t eos_id) {
  std::string bytes = "GGUF";
  const auto put = [&](auto... numbers) {
    (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  const auto put_text = [&](std::string_view text) {
    put(uint64_t{text.size()});
    bytes += text;
  };
  constexpr uint32_t string_type = 8, array_type = 9, uint64_type = 10;
  put(uint32_t{3}, uint64_t{0}, uint64_t{3});
  put_text(key);
  put(string_type);
  put_text("{{ bos_token }}|{{ eos_token }}");
  put_text("tokenizer.ggml.tokens");
  put(array_type, string_type, uint64_t{2});
  put_text("a");
  put_text("</s>");
  put_text("tokenizer.ggml.eos_token_id");
  put(uint64_type, eos_id);
  const TemporaryFolder folder;
  return ChatTemplate::from_gguf(GgufHeader(*open_local(folder.write("m.gguf", bytes)), "m.gguf"));
}

TEST(ChatTemplate, RendersConversationsAsTransformersDoes) {
  const Json golden = read_json(test_data("templates/golden.json"));
  ASSERT_FALSE(golden.at("conversations").empty());
  for (const Json& one : golden.at("conversations")) {
    const auto run = [&] { return example().render(one.at("request")).text; };
    if (one.at("text").is_null()) {
      EXPECT_THAT(run, fails_with("The system message must come first."));
    } else {
      EXPECT_EQ(run(), one.at("text").get<std::string>());
    }
  }
}

TEST(ChatTemplate, MarksContentAndRolesThatAreNotPlainWords) {
  using testing::ElementsAre;
  EXPECT_THAT(data_of(example().render(chat("user", " <|end|> "))), ElementsAre("<|end|>"));
  EXPECT_THAT(data_of(example().render(chat("end|><|x", "user"))), ElementsAre("end|><|x", "user"));
  EXPECT_THAT(data_of(example().render({{"messages", Json::array()}, {"bos_token", "<|end|>"}})),
              ElementsAre("<|end|>"));
}

// The budget of work fails these if the prompt is copied for each message.
TEST(ChatTemplate, RendersLongConversations) {
  const ChatTemplate gathering(
      "{% set n = namespace(all='') %}{% for m in messages %}"
      "{% set n.all = n.all + '<' + m.content + '>' %}{% endfor %}{{ n.all }}");
  const MarkedText many = gathering.render(chat("user", std::string(4998, 'a'), 2000));
  EXPECT_EQ(many.text.size(), 10'000'000);
  EXPECT_EQ(many.data.size(), 2000);
  const std::string content(10 << 20, 'a');
  EXPECT_TRUE(data_of(example().render(chat("user", content))) == std::vector{content});
}

TEST(ChatTemplate, IsSharedByThreads) {
  const ChatTemplate shared("{% for m in messages %}{{ '<' + m.content + '>' }}{% endfor %}");
  const auto run = [&](const char* content) {
    return shared.render(chat("user", content, 999)).text;
  };
  auto other = std::async(std::launch::async, run, "a");
  EXPECT_EQ(run("b").find_first_not_of("<b>"), std::string::npos);
  EXPECT_EQ(other.get(), run("a"));
}

TEST(ChatTemplate, MentionsOnlyVariablesThatItReads) {
  const ChatTemplate chat_template("tools {# tools #}{{ a.tools ~ 'tools' if enable_thinking }}");
  EXPECT_TRUE(chat_template.mentions("enable_thinking"));
  EXPECT_FALSE(chat_template.mentions("tools"));
}

TEST(ChatTemplate, RefusesMalformedRequests) {
  EXPECT_THAT([] { example().render(Json::array()); }, fails_with("must be a JSON object"));
  EXPECT_THAT([] { example().render({{"messages", "a"}}); }, fails_with("must be a list"));
  EXPECT_THAT([] { example().render({{"messages", {1}}}); }, fails_with("must be an object"));
}

TEST(ChatTemplate, ComesFromTheFirstFileThatHasOne) {
  const TemporaryFolder folder;
  EXPECT_FALSE(load(folder));
  folder.write("chat_template.json", R"({"chat_template": "json"})");
  EXPECT_EQ(load(folder)->render(Json::object()).text, "json");
  folder.write("tokenizer_config.json", R"({"chat_template": "config"})");
  EXPECT_EQ(load(folder)->render(Json::object()).text, "config");
  folder.write("chat_template.jinja", "jinja\n");
  EXPECT_EQ(load(folder)->render(Json::object()).text, "jinja");
}

TEST(ChatTemplate, ChoosesFromANamedList) {
  const TemporaryFolder folder;
  folder.write("tokenizer_config.json", R"({"chat_template": [
    {"name": "tool_use", "template": "{{ tools }}"}, {"name": "default", "template": "plain"}]})");
  EXPECT_EQ(load(folder)->render({{"tools", nullptr}}).text, "plain");
  EXPECT_EQ(load(folder)->render({{"tools", {1}}}).text, "[1]");
  EXPECT_TRUE(load(folder)->mentions("tools"));
  folder.write("tokenizer_config.json", R"({"chat_template": [7]})");
  EXPECT_THAT([&] { load(folder); }, fails_with("named \"default\""));
}

TEST(ChatTemplate, ReadsSpecialTokensFromBothFiles) {
  const TemporaryFolder folder;
  folder.write("chat_template.jinja",
               "{{ bos_token }}{{ eos_token }}{{ pad_token }}{{ unk_token }}");
  folder.write("special_tokens_map.json", R"({"eos_token": "e", "pad_token": "p"})");
  const std::string tokens =
      R"("bos_token": {"content": "B"}, "eos_token": "E", "unk_token": null)";
  folder.write("tokenizer_config.json", "{" + tokens + "}");
  EXPECT_EQ(load(folder)->render(Json::object()).text, "Bep");
  folder.write("tokenizer_config.json", "{" + tokens + R"(, "added_tokens_decoder": {}})");
  EXPECT_EQ(load(folder)->render(Json::object()).text, "BEp");
}

TEST(ChatTemplate, ComesFromAGgufHeader) {
  EXPECT_FALSE(load_gguf("general.name", 1));
  EXPECT_EQ(load_gguf("tokenizer.chat_template", 1)->render(Json::object()).text, "|</s>");
  EXPECT_THAT([] { load_gguf("tokenizer.chat_template", 2); }, fails_with("not in the vocabulary"));
}

}  // namespace
}  // namespace sluice
