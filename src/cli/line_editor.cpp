#include "cli/line_editor.h"

#include <clocale>
#include <cstdio>

#include "cli/terminal.h"

namespace sluice::cli {
namespace {

constexpr std::string_view fence = R"(""")";
constexpr int remembered_lines = 1000;

}  // namespace

LineEditor::LineEditor() : history_(history_init()) {
  // In the plain C locale libedit would drop every character beyond ASCII.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  editor_ = el_init("sluice", stdin, stderr, stderr);
  HistEvent event;
  history(history_, &event, H_SETSIZE, remembered_lines);
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_SIGNAL, 1);
  el_set(editor_, EL_CLIENTDATA, &prompt_);
  el_set(
      editor_, EL_PROMPT, +[](EditLine* editor) {
        std::string* prompt = nullptr;
        el_get(editor, EL_CLIENTDATA, &prompt);
        return prompt->data();
      });
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read_line(const char* prompt) {
  prompt_ = prompt;
  int length = 0;
  const char* typed = el_gets(editor_, &length);
  if (!typed) return std::nullopt;
  std::string line = typed;
  if (line.ends_with('\n')) line.pop_back();
  HistEvent event;
  if (!line.empty()) history(history_, &event, H_ENTER, line.c_str());
  return line;
}

std::optional<std::string> LineEditor::read_message() {
  const InterruptGuard guard;
  std::optional<std::string> message = read_line("> ");
  if (message && message->starts_with(fence)) {
    message->erase(0, fence.size());
    while (message && !message->ends_with(fence)) {
      const std::optional<std::string> line = read_line(". ");
      message = line ? std::optional(*message + (message->empty() ? "" : "\n") + *line) : line;
    }
    if (message) message->resize(message->size() - fence.size());
  }
  if (message) return message;
  note(guard.interrupted() ? "\nPress Ctrl-D or type /exit to leave." : "");
  return guard.interrupted() ? std::optional<std::string>("") : std::nullopt;
}

}  // namespace sluice::cli
