#include "base/temporary.h"

#include <semaphore.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <set>
#include <thread>

namespace sluice {
namespace {

struct Registry {
  std::mutex mutex;
  std::set<const Temporary*> temporaries;
};

// Never destroyed, since a signal may come while the program exits.
Registry& registry() {
  static auto* const one = new Registry;
  return *one;
}

std::atomic<bool> handles_signals;
std::atomic<bool> has_remover;
std::atomic<int> caught;
sem_t signalled;

void remove_whole(const std::filesystem::path& path) {
  // Another thread may still be adding to a folder.
  std::error_code error;
  for (int attempt = 0; attempt == 0 || (error && attempt < 3); ++attempt)
    std::filesystem::remove_all(path, error);
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// A handler may not allocate, as emptying a folder does.
void await_signal() {
  while (sem_wait(&signalled) != 0) continue;
  const std::lock_guard lock(registry().mutex);
  for (const Temporary* temporary : registry().temporaries) remove_whole(temporary->path());
  die_of(caught);
}

}  // namespace

Temporary::Temporary(std::filesystem::path path) : path_(std::move(path)) {
  const std::lock_guard lock(registry().mutex);
  registry().temporaries.insert(this);
  if (!handles_signals || has_remover) return;
  std::thread(await_signal).detach();
  has_remover = true;
}

Temporary::~Temporary() {
  const std::lock_guard lock(registry().mutex);
  if (registry().temporaries.erase(this) > 0) remove_whole(path_);
}

bool Temporary::keep_as(const std::filesystem::path& name) {
  const std::lock_guard lock(registry().mutex);
  if (std::rename(path_.c_str(), name.c_str()) != 0) return false;
  registry().temporaries.erase(this);
  return true;
}

void end_by_signal(int signal) {
  if (!has_remover) return die_of(signal);
  caught = signal;
  sem_post(&signalled);
}

void remove_temporaries_on_signals() {
  sem_init(&signalled, 0, 0);
  handles_signals = true;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // What `nohup` or a shell has ignored stays so.
    if (std::signal(signal, end_by_signal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace sluice
