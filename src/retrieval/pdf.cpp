#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <semaphore>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/stopwatch.h"
#include "base/utf8.h"
#include "retrieval/converters.h"

namespace sluice {
namespace {

constexpr rlim_t max_processor_seconds = 60;
constexpr std::chrono::milliseconds between_reports(100);
// Ten minutes of them, for a converter that hangs and so uses no processor time.
constexpr size_t max_silent_waits = 6000;

// A server may have many uploads at once, and each converter takes memory of its own.
class Turn {
 public:
  explicit Turn(const OnProgress& progress) {
    while (!places().try_acquire_for(between_reports)) progress(what, 0, 0);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { places().release(); }

  static constexpr auto what = "pages converted";

 private:
  static std::counting_semaphore<>& places() {
    static std::counting_semaphore<> semaphore(4);
    return semaphore;
  }
};

// A process that ends with this object, if it has not before.
class Converter {
 public:
  explicit Converter(pid_t id) : id_(id) {
    const rlimit time{max_processor_seconds, max_processor_seconds};
    prlimit(id_, RLIMIT_CPU, &time, nullptr);
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }

  int wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    return status;
  }

 private:
  pid_t id_;
};

// The PDF goes in as standard input, so no name of a file is ever an argument.
pid_t start_pdftotext(const std::string& name, const Descriptor& input, const Descriptor& output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  std::array<const char*, 6> words = {"pdftotext", "-enc", "UTF-8", "-", "-", nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr,
                                 const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("{} needs pdftotext, which cannot be run: {}. Install poppler-utils.", name,
         std::strerror(error));
  }
  return child;
}

// False if patience or the room ran out first.
bool read_to_end(const Descriptor& from, std::string& text, const OnProgress& progress) {
  Stopwatch since_report;
  uint64_t pages = 0;
  std::array<char, 1 << 16> piece{};
  for (size_t waits = 0; waits < max_silent_waits && text.size() <= max_document_bytes;) {
    if (std::chrono::duration<double>(since_report.seconds()) >= between_reports) {
      progress(Turn::what, pages, 0);
      since_report = {};
    }
    pollfd wanted{from.get(), POLLIN, 0};
    waits = poll(&wanted, 1, between_reports.count()) > 0 ? 0 : waits + 1;
    if (waits > 0) continue;
    const ssize_t count = read(from.get(), piece.data(), piece.size());
    if (count == 0) return true;
    if (count < 0) continue;
    text.append(piece.data(), count);
    pages += std::count(piece.begin(), piece.begin() + count, '\f');
  }
  return false;
}

}  // namespace

Document read_pdf(std::string name, std::string_view bytes, const OnProgress& progress) {
  const Turn turn(progress);
  const Descriptor input(memfd_create("pdf", MFD_CLOEXEC));
  std::array<int, 2> ends{};
  if (pwrite(input.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes) ||
      pipe2(ends.data(), O_CLOEXEC) != 0)
    fail("Cannot convert {}: {}.", name, std::strerror(errno));
  const Descriptor output(ends[0]);
  Converter child(start_pdftotext(name, input, Descriptor(ends[1])));
  std::string converted;
  const bool is_whole = read_to_end(output, converted, progress);
  const int status = is_whole ? child.wait() : 0;
  if (!is_whole || WIFSIGNALED(status)) {
    fail(
        "pdftotext did not finish {}. It may take {} s of processor time, and give {}. "
        "Split the file.",
        name, max_processor_seconds, human_bytes(max_document_bytes));
  }
  if (status != 0)
    fail("{} is damaged, or is locked with a password, so pdftotext cannot read it.", name);
  if (converted.find_first_not_of(" \t\r\n\f") == std::string::npos)
    fail("{} has no text. If it is a scan, run it through OCR first.", name);

  // A PDF's fonts may map a glyph to half a character.
  return {.name = std::move(name), .text = whole_characters(converted), .has_pages = true};
}

}  // namespace sluice
