#include "cli/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/strings.h"
#include "base/temporary.h"
#include "base/utf8.h"

namespace sluice::cli {
namespace {

std::optional<Stopwatch> bar_drawn;
std::atomic<int> interrupts;
std::atomic<bool> line_is_open;  // on standard output
std::recursive_mutex terminal_mutex;

// Text from a model or a file must not be able to command the terminal.
bool write_to(FILE* stream, std::string_view text) {
  const std::string shown = isatty(fileno(stream)) ? printable(text, true) : std::string(text);
  return std::fwrite(shown.data(), 1, shown.size(), stream) == shown.size() &&
         std::fflush(stream) == 0;
}

void wipe_bar() {
  if (bar_drawn) std::fputs("\r\033[K", stderr);
  bar_drawn.reset();
}

size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print(std::string_view text) {
  wipe_bar();
  if (!text.empty()) line_is_open = text.back() != '\n';
  if (write_to(stdout, text)) return;
  if (errno == EPIPE) throw ReaderGone();
  fail("Cannot write the output: {}.", std::strerror(errno));
}

void print_json(const Json& object) {
  print(object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

void print_table(const std::vector<std::vector<std::string>>& table, size_t text_columns) {
  std::vector<size_t> widths(table[0].size());
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : table) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i)
      line += i < text_columns ? fmt::format("{:<{}}  ", row[i], widths[i])
                               : fmt::format("{:>{}}  ", row[i], widths[i]);
    text += fmt::format("{}\n", trimmed_right(line));
  }
  print(text);
}

void note(std::string_view text) { note_lines(printable(text)); }

void note_lines(std::string_view text) {
  const std::lock_guard lock(terminal_mutex);
  wipe_bar();
  write_to(stderr, fmt::format("{}\n", text));
}

void report_error(std::string_view text) { note(fmt::format("sluice: {}", text)); }

void show_progress(std::string_view label, uint64_t done, uint64_t total, std::string_view amount) {
  if (done >= total) return wipe_bar();
  if (!isatty(STDERR_FILENO) || (bar_drawn && bar_drawn->seconds() < 0.1)) return;
  constexpr size_t width = 20;
  const double share = static_cast<double>(done) / static_cast<double>(total);
  const std::string line =
      fmt::format("[{:<{}}] {:3}% {} {}", std::string(static_cast<size_t>(share * width), '#'),
                  width, static_cast<int>(100 * share), amount, printable(label));
  wipe_bar();
  write_to(stderr, line.substr(0, character_start(line, terminal_columns() - 1)));
  bar_drawn.emplace();
}

void show_download(std::string_view file, uint64_t bytes, uint64_t total) {
  show_progress(file, bytes, total,
                fmt::format("{} of {}", human_bytes(bytes), human_bytes(total)));
}

// A small model is loaded before a bar could be read.
void show_loading(uint64_t bytes, uint64_t total) {
  static const Stopwatch since_start;
  if (since_start.seconds() > 1) show_download("loaded", bytes, total);
}

void show_simulation(uint64_t cycles, uint64_t expected) {
  if (interrupts > 1) end_by_signal(SIGINT);
  // A bar would wipe the line that an answer is on, whose tokens show the progress anyway.
  if (line_is_open) return;
  static WorkReporter reporter;
  const std::lock_guard lock(terminal_mutex);
  reporter("cycles simulated", cycles, expected);
}

std::string time_left(double seconds) {
  return seconds < 100 ? fmt::format("about {:.0f} s left", seconds)
                       : fmt::format("about {:.0f} min left", seconds / 60);
}

void WorkReporter::operator()(std::string_view what, uint64_t done, uint64_t total) {
  constexpr double seconds_between_lines = 5;
  if (what != what_ || done < first_done_) {
    what_ = what;
    since_first_ = {};
    first_done_ = done;
  }
  std::string label(what);
  if (const double spent = since_first_.seconds();
      spent > 2 && done > first_done_ && done < total) {
    label += ", " + time_left(spent * static_cast<double>(total - done) /
                              static_cast<double>(done - first_done_));
  }
  const std::string amount = with_commas(done) + (total > 0 ? " of " + with_commas(total) : "");
  if (total > 0 && isatty(STDERR_FILENO)) return show_progress(label, done, total, amount);
  if (since_line_.seconds() < seconds_between_lines || done == total) return;
  note(fmt::format("{} {}.", amount, label));
  since_line_ = {};
}

InterruptGuard::InterruptGuard(Patience patience) {
  interrupts = 0;
  struct sigaction action = {};
  action.sa_handler = [](int) { ++interrupts; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &earlier_);
  if (patience == Patience::any) return;
  watchdog_ = std::jthread([](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    for (int ticks = 0; !stop.stop_requested(); ticks += interrupts > 0 ? 1 : 0) {
      if (ticks == 8) end_by_signal(SIGINT);
      never.wait_for(lock, stop, std::chrono::milliseconds(100), [] { return false; });
    }
  });
}

InterruptGuard::~InterruptGuard() { sigaction(SIGINT, &earlier_, nullptr); }

bool InterruptGuard::interrupted() const { return interrupts > 0; }

}  // namespace sluice::cli
