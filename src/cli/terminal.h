#pragma once

#include <csignal>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/stopwatch.h"
#include "formats/json.h"
#include "sluice/error.h"

// Results go to standard output, and everything else to standard error.
namespace sluice::cli {

// The reader of a pipe has gone, as `head` does, which needs no message.
struct ReaderGone : Error {
  ReaderGone() : Error("The output was closed.") {}
};

// Fails if the output is closed or full.
void print(std::string_view text);
void print_json(const Json& object);

// The first `text_columns` are set to the left, and the others to the right.
void print_table(const std::vector<std::vector<std::string>>& table, size_t text_columns = 1);

// One line, whatever a file's name in it holds. Threads may call these at once.
void note(std::string_view text);
void note_lines(std::string_view text);
void report_error(std::string_view text);

// A bar, drawn only on a terminal. It is wiped when it is full, or when anything is printed.
void show_progress(std::string_view label, uint64_t done, uint64_t total, std::string_view amount);
void show_download(std::string_view file, uint64_t bytes, uint64_t total);
void show_loading(uint64_t bytes, uint64_t total);

// A simulated step can take minutes, so a second Ctrl-C ends the program without waiting for it.
void show_simulation(uint64_t cycles, uint64_t expected);

std::string time_left(double seconds);

// Shows a method's work as a bar, and in a log as a line now and then. A total of zero is not
// known.
class WorkReporter {
 public:
  void operator()(std::string_view what, uint64_t done, uint64_t total);

 private:
  Stopwatch since_line_;
  std::string what_;
  Stopwatch since_first_;  // report of `what_`
  uint64_t first_done_ = 0;
};

// While one exists, Ctrl-C is noted and does not end the program at once.
class InterruptGuard {
 public:
  // A step of a large model can take many seconds. With `brief`, the program does not wait for it.
  enum class Patience : uint8_t { any, brief };

  explicit InterruptGuard(Patience patience = Patience::any);
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();

  bool interrupted() const;

 private:
  struct sigaction earlier_ = {};
  std::jthread watchdog_;
};

}  // namespace sluice::cli
