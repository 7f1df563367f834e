#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "cli/asking.h"
#include "cli/line_editor.h"
#include "cli/terminal.h"
#include "text/jinja/builtins.h"

namespace sluice::cli {
namespace {

class Chat {
 public:
  explicit Chat(const Arguments& arguments)
      : arguments_(arguments),
        attachments_(arguments),
        generator_(arguments.model, arguments.options, std::nullopt, arguments.team),
        messages_(opening(arguments)) {
    // Whatever is wrong with the template, the flags or the files should come out before loading.
    Dialogue greeting = dialogue_with("Hello");
    generator_.load(generator_.methods().approach(greeting, generator_.methods().usual()));
  }

  void run() {
    note(help);
    LineEditor editor;
    while (const std::optional<std::string> line = read_message(editor)) {
      if (line == "/exit" || line == "/quit" || line == "/bye") return;
      if (line == "/clear") {
        messages_ = opening(arguments_);
        note(attachments_.has_text() ? "The chat is empty again, but for its files."
                                     : "The chat is empty again.");
      } else if (line == "/help" || line == "/?") {
        note(help);
      } else if (!line->empty()) {
        reply(*line);
      }
    }
  }

 private:
  static constexpr auto help =
      "Ctrl-C ends an answer, Alt-Enter adds a line, /clear starts again, Ctrl-D leaves.";

  // While the person types, the engine reads what `--prefill auto` has skipped.
  std::optional<std::string> read_message(LineEditor& editor) {
    std::jthread reader;
    if (Engine& engine = generator_.load(); engine.has_backlog()) {
      reader = std::jthread([&engine](const std::stop_token& stop) {
        try {
          while (!stop.stop_requested() && engine.has_backlog()) engine.step();
        } catch (const std::exception&) {
          engine.drop_backlog();
        }
      });
    }
    return editor.read_message();
  }

  Dialogue dialogue_with(const std::string& question) {
    std::vector<Message> messages = messages_;
    messages.push_back({"user", question});
    Dialogue dialogue(generator_.prompter(), messages, arguments_.answer);
    attachments_.attach_to(dialogue);
    return dialogue;
  }

  void reply(const std::string& question) {
    try {
      Dialogue dialogue = dialogue_with(question);
      Approach approach = generator_.methods().approach(dialogue, generator_.methods().usual());
      if (std::exchange(last_memory_, approach.memory) == approach.memory) approach.note.clear();
      const Answer answer =
          stream(generator_, std::move(approach), arguments_, InterruptGuard::Patience::any);
      if (filled_context(generator_, answer)) {
        note(fmt::format("The chat fills the context of {} tokens. Type /clear to start again.",
                         with_commas(generator_.context())));
      }
      if (answer.tokens.empty()) return;
      messages_.insert(messages_.end(), {{"user", question}, {"assistant", answer.text}});
    } catch (const PromptTooLong& error) {
      note(fmt::format("{} Type /clear to start again.", error.what()));
    } catch (const jinja::Refusal& refusal) {
      note(refusal.what());
    }
  }

  const Arguments& arguments_;
  Attachments attachments_;
  Generator generator_;
  std::vector<Message> messages_;
  std::string last_memory_;
};

int run_once(const Arguments& arguments) {
  const Answer answer = answer_once(arguments, nullptr);
  if (arguments.json) print_json(to_json(answer, arguments));
  return answer.finish_reason == FinishReason::cancelled ? interrupted_status : 0;
}

}  // namespace

int run(const Arguments& arguments) {
  if (arguments.text || !isatty(STDIN_FILENO) || std::ranges::count(arguments.files, "-") > 0)
    return run_once(arguments);
  if (arguments.raw || arguments.json) {
    if (!arguments.files.empty()) return run_once(arguments);
    throw UsageError("A chat cannot use --raw or --json. Give a PROMPT.");
  }
  Chat(arguments).run();
  return 0;
}

}  // namespace sluice::cli
