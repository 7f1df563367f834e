#include "cli/line_editor.h"

#include <unistd.h>

#include <clocale>
#include <cstdio>

#include "cli/terminal.h"

namespace sluice::cli {
namespace {

constexpr int remembered_lines = 1000;

char* prompt(EditLine*) {
  static char text[] = "> ";
  return text;
}

// Asks the terminal to put marks around pasted text, whose line ends are then not taken for Enter.
void mark_pastes(bool on) {
  if (isatty(STDERR_FILENO)) std::fputs(on ? "\033[?2004h" : "\033[?2004l", stderr);
}

unsigned char insert_paste(EditLine* editor, wint_t) {
  constexpr std::wstring_view end_mark = L"\033[201~";
  std::wstring text;
  for (wchar_t next = 0; !text.ends_with(end_mark); text += next == L'\r' ? L'\n' : next) {
    if (el_wgetc(editor, &next) != 1) return CC_ERROR;
  }
  text.resize(text.size() - end_mark.size());
  el_winsertstr(editor, text.c_str());
  return CC_REFRESH;
}

unsigned char insert_line_end(EditLine* editor, wint_t) {
  el_winsertstr(editor, L"\n");
  return CC_REFRESH;
}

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
  el_set(editor_, EL_PROMPT, prompt);
  el_wset(editor_, EL_ADDFN, L"paste", L"", insert_paste);
  el_wset(editor_, EL_ADDFN, L"line-end", L"", insert_line_end);
  el_set(editor_, EL_BIND, "\033[200~", "paste", nullptr);
  el_set(editor_, EL_BIND, "\033\n", "line-end", nullptr);
  el_set(editor_, EL_BIND, "\033\r", "line-end", nullptr);
  el_set(editor_, EL_BIND, "\t", "ed-insert", nullptr);
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read_message() {
  const InterruptGuard guard;
  int length = 0;
  mark_pastes(true);
  const char* typed = el_gets(editor_, &length);
  mark_pastes(false);
  if (!typed) {
    note_lines(guard.interrupted() ? "\nPress Ctrl-D or type /exit to leave." : "");
    return guard.interrupted() ? std::optional<std::string>("") : std::nullopt;
  }
  std::string message = typed;
  message.erase(message.find_last_not_of(" \t\n") + 1);
  HistEvent event;
  if (!message.empty()) history(history_, &event, H_ENTER, message.c_str());
  return message;
}

}  // namespace sluice::cli
