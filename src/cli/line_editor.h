#pragma once

#include <histedit.h>

#include <optional>
#include <string>

namespace sluice::cli {

// Reads a person's messages from the terminal, with editing and history.
class LineEditor {
 public:
  LineEditor();
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  // What was typed or pasted before Enter. Nothing at the end of input; empty after Ctrl-C.
  std::optional<std::string> read_message();

 private:
  EditLine* editor_;
  History* history_;
};

}  // namespace sluice::cli
