#pragma once

#include <filesystem>

namespace sluice {

// A file or a folder that is removed when this is destroyed, or when a signal ends the program.
class Temporary {
 public:
  explicit Temporary(std::filesystem::path path);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  const std::filesystem::path& path() const { return path_; }
  // Renames it, after which it stays. False, with errno set, if that fails.
  bool keep_as(const std::filesystem::path& name);

 private:
  std::filesystem::path path_;
};

// From now on, SIGINT, SIGTERM and SIGHUP remove every Temporary before they end the process. Only
// a program calls this, since a library leaves signals to its host.
void remove_temporaries_on_signals();

// For a signal handler: ends the process as that signal would have.
void end_by_signal(int signal);

}  // namespace sluice
