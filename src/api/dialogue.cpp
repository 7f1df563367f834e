#include "api/dialogue.h"

#include <fmt/ranges.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/strings.h"
#include "base/utf8.h"
#include "retrieval/passages.h"

namespace sluice {
namespace {

constexpr size_t long_message_bytes = 4000;
constexpr size_t question_bytes = 300;
constexpr std::array<std::string_view, 4> roles = {"system", "user", "assistant", "tool"};

Json variables_of(const std::vector<Message>& messages) {
  Json list = Json::array();
  for (const Message& message : messages) {
    if (!is_utf8(message.role) || !is_utf8(message.content))
      fail("A message is not UTF-8 text. Convert it to UTF-8.");
    if (std::ranges::count(roles, message.role) == 0)
      fail("'{:.40}' is not a role. Choose from {}.", message.role, fmt::join(roles, ", "));
    list.push_back({{"role", message.role}, {"content", message.content}});
  }
  return {{"messages", std::move(list)}};
}

// After an empty line.
void append(MarkedText& whole, std::string_view part, bool is_data) {
  if (part.empty()) return;
  while (!whole.text.empty() && !whole.text.ends_with("\n\n")) whole.text += '\n';
  whole.text += part;
  if (is_data) whole.data.push_back({whole.text.size() - part.size(), whole.text.size()});
}

// People ask at either end: in a line with a question mark, or else in the first or the last.
std::string question_in(std::string_view message) {
  constexpr size_t lines_at_an_end = 3;
  std::vector<std::string_view> lines;
  for (message = trimmed(message); !message.empty(); message = trimmed_left(message)) {
    lines.push_back(
        message.substr(0, natural_cut(message.substr(0, message.find('\n')), question_bytes)));
    message.remove_prefix(lines.back().size());
  }
  if (lines.empty()) return "";
  for (const bool at_end : {true, false}) {
    for (size_t i = 0; i < std::min(lines_at_an_end, lines.size()); ++i) {
      const std::string_view line = lines[at_end ? lines.size() - 1 - i : i];
      if (line.find('?') != std::string_view::npos) return std::string(line);
    }
  }
  return fmt::format("{}\n{}", lines.front(), lines.back());
}

}  // namespace

Dialogue::Dialogue(Prompter& prompter, Json variables, ReplyShape wanted, AnswerOptions options)
    : shape(std::move(wanted)),
      prompter_(prompter),
      variables_(std::make_shared<Json>(std::move(variables))),
      options_(std::move(options)) {
  const Json& messages = variables_->at("messages");
  for (size_t i = 0; i < messages.size(); ++i) {
    if (messages[i].at("role") == "user") asked_.push_back(i);
  }
  find_questions();
}

Dialogue::Dialogue(Prompter& prompter, const std::vector<Message>& messages,
                   const AnswerOptions& options)
    : Dialogue(prompter, variables_of(messages), {}, options) {}

Dialogue::Dialogue(Prompter& prompter, const std::string& text, const AnswerOptions& options)
    : Dialogue(prompter, std::vector<Message>{{"user", text}}, options) {
  is_raw_ = true;
}

void Dialogue::find_questions() {
  const Json& messages = variables_->at("messages");
  if (!asked_.empty()) question = messages[asked_.back()].at("content");
  if (asked_.size() > 1) earlier_question = messages[asked_[asked_.size() - 2]].at("content");
}

void Dialogue::attach(Document document, std::optional<size_t> message) {
  if (!message && asked_.empty()) fail("Files need a message from the user to go with.");
  owners_.push_back(message ? *message : asked_[0]);
  documents.push_back(std::move(document));
}

bool Dialogue::is_long(size_t message) const {
  return variables_->at("messages")[message].at("content").get_ref<const std::string&>().size() >
         std::clamp(context(), 3 * question_bytes, long_message_bytes);
}

bool Dialogue::has_text() const {
  return !documents.empty() || !paths.empty() ||
         std::ranges::any_of(asked_, [&](size_t message) { return is_long(message); });
}

bool Dialogue::set_aside_long_messages() {
  const bool guesses = !asked_.empty() && is_long(asked_.back());
  for (const size_t index : asked_) {
    auto& content = variables_->at("messages")[index].at("content").get_ref<std::string&>();
    if (!is_long(index)) continue;
    attach({fmt::format("message {}", index + 1), content}, index);
    content = question_in(content);
  }
  find_questions();
  return guesses;
}

Json Dialogue::variables_with(Contents contents) const {
  Json variables = *variables_;
  for (auto& [index, content] : contents)
    variables["messages"][index]["content"] = std::move(content.text);
  return variables;
}

Request Dialogue::request_of(Contents contents, bool has_material) {
  const std::string kept = has_material ? question : "";
  Request request =
      is_raw_ ? prompter_.text_request(contents.empty() ? MarkedText{question} : contents.at(0),
                                       options_, kept)
              : prompter_.chat_request(variables_with(std::move(contents)), shape, options_, kept);
  if (adjust) adjust(request);
  return request;
}

Dialogue::Contents Dialogue::whole_contents() const {
  Contents contents;
  for (size_t i = 0; i < documents.size(); ++i) {
    const Document& document = documents[i];
    std::string text =
        document.is_titled ? fmt::format("File: {}\n", whole_characters(document.name)) : "";
    text += document.text;
    if (document.has_pages) std::ranges::replace(text, '\f', '\n');
    append(contents[owners_[i]], text, true);
  }
  for (auto& [index, content] : contents)
    append(content, variables_->at("messages")[index].at("content").get_ref<const std::string&>(),
           false);
  return contents;
}

Request Dialogue::whole() { return request_of(whole_contents(), !documents.empty()); }

size_t Dialogue::count_tokens() {
  Json variables = variables_with(whole_contents());
  return tokenizer().encode(prompter_.chat_prompt(variables, shape, options_), false).size();
}

Request Dialogue::request_with(const std::string& material) {
  if (material.empty()) return request_of({}, false);
  return request_of({{asked_.back(), {material + question, {{0, material.size()}}}}}, true);
}

Request Dialogue::aside(const std::string& message, size_t max_tokens) {
  AnswerOptions plain;
  plain.max_tokens = max_tokens;
  plain.temperature = 0;
  plain.think = false;
  plain.prefill = "dense";
  const std::vector<Message> messages = {{"user", message}};
  Request request = prompter_.has_chat_template()
                        ? Dialogue(prompter_, messages, plain).whole()
                        : Dialogue(prompter_, "", plain).request_with(message + "\n");
  request.wants_logprobs = false;
  return request;
}

}  // namespace sluice
