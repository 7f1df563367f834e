#include <fmt/ranges.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "api/model_files.h"
#include "base/error.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/documents.h"
#include "cli/terminal.h"

namespace sluice::cli {
namespace {

// The template's variables, from a chat request or from a bare list of messages.
Json read_conversation(const std::string& path, std::optional<bool> think) {
  Json request = parse_json(read_document(path), path);
  if (request.is_array()) request = {{"messages", request}};
  if (!request.contains("messages") || !request["messages"].is_array()) {
    fail(R"({} must hold a request such as {{"messages": [{{"role": "user", "content": "Hi"}}]}}.)",
         path);
  }
  Json variables = request.value("chat_template_kwargs", Json::object());
  if (!variables.is_object()) fail("{}: chat_template_kwargs must be an object.", path);
  for (const char* key : {"messages", "tools", "add_generation_prompt"}) {
    if (request.contains(key)) variables[key] = request[key];
  }
  if (think) variables["enable_thinking"] = *think;
  return variables;
}

}  // namespace

int tokenize(const Arguments& arguments) {
  if (!arguments.text && arguments.files.empty() && !arguments.messages_file &&
      isatty(STDIN_FILENO)) {
    throw UsageError("Give TEXT, --file or --messages.");
  }
  ModelFiles files(arguments.model, arguments.options);
  const Tokenizer tokenizer = files.tokenizer();
  std::string text;
  std::vector<Token> tokens;
  if (arguments.messages_file) {
    const std::optional<ChatTemplate> chat_template = files.chat_template();
    if (!chat_template)
      fail("{} has no chat template, so it cannot render --messages.", arguments.model);
    MarkedText rendered =
        chat_template->render(read_conversation(*arguments.messages_file, arguments.answer.think));
    tokens = tokenizer.encode(rendered, false);
    text = std::move(rendered.text);
  } else {
    text = read_input(arguments.files, arguments.text).text;
    tokens = tokenizer.encode(text);
  }
  arguments.json ? print_json({{"tokens", tokens}, {"text", text}})
                 : print(fmt::format("{}\n", fmt::join(tokens, " ")));
  return 0;
}

}  // namespace sluice::cli
