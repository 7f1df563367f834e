// A module of its own, so that a single process needs no MPI.

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "base/stopwatch.h"
#include "parallel/world.h"

// The analyser follows neither requests in a list nor MPI_Request_free.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
namespace sluice::parallel {
namespace {

using namespace std::chrono_literals;

constexpr int starting_seconds = 60;

constexpr int data_tag = 0;
constexpr int beat_tag = 1;

// MPI counts in an int.
constexpr size_t most_message_bytes = size_t{1} << 30;

// A wait inside a step is short, but a rank of an idle server must not hold a core.
void pause_after(double seconds_waited) {
  if (seconds_waited < 20e-6) return;
  if (seconds_waited < 10e-3) return std::this_thread::yield();
  std::this_thread::sleep_for(std::chrono::duration<double>(std::min(2e-3, seconds_waited / 100)));
}

// MPI would wait for ever on a cut link, so each rank sends every other a beat a second.
class MpiWorld final : public World {
 public:
  MpiWorld(const Launch& launch, const LossReporter& report)
      : launch_(launch),
        report_(report),
        watcher_([this](const std::stop_token& stop) { watch(stop); }) {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
    std::unique_lock lock(mutex_);
    since_beat_ = {};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_);
    silent_beats_.resize(size);
    hosts_.resize(size);
    gethostname(hosts_[own_].data(), hosts_[own_].size() - 1);
    Outgoing outgoing;
    Incoming incoming;
    for (size_t rank = 0; rank < count(); ++rank) {
      if (rank == own()) continue;
      outgoing.push_back({rank, std::as_bytes(std::span(hosts_[own_]))});
      incoming.push_back({rank, std::as_writable_bytes(std::span(hosts_[rank]))});
    }
    lock.unlock();
    exchange(outgoing, incoming);
  }

  size_t own() const override { return own_; }
  size_t count() const override { return hosts_.size(); }

  std::string name(size_t rank) const override {
    const std::string_view host = hosts_[rank].data();
    return host.empty() ? fmt::format("rank {}", rank) : fmt::format("rank {} ({})", rank, host);
  }

  void exchange(const Outgoing& outgoing, const Incoming& incoming) override {
    const std::lock_guard lock(mutex_);
    throw_if_lost();
    requests_.clear();
    for (const auto& parcel : incoming) post(MPI_Irecv, parcel);
    for (const auto& parcel : outgoing) post(MPI_Isend, parcel);
    const Stopwatch waited;
    for (int done = 0; !done;) {
      check(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done,
                        MPI_STATUSES_IGNORE));
      beat_if_due();
      throw_if_lost();
      if (!done) pause_after(waited.seconds());
    }
  }

  void abandon(const std::string& reason) override {
    const std::lock_guard lock(mutex_);
    lose(fmt::format("A step failed on {} ({}), which ends the job.", name(own_), reason));
  }

  void finish() override {
    exchange({}, {});
    watcher_ = {};
    // It waits for the others, with nothing left to notice a cut link.
    alarm(patience_seconds);
    MPI_Finalize();
    alarm(0);
  }

 private:
  template <class Start, class Byte>
  void post(Start start, const Parcel<Byte>& parcel) {
    for (size_t at = 0; at < parcel.bytes.size(); at += most_message_bytes) {
      const size_t size = std::min(most_message_bytes, parcel.bytes.size() - at);
      check(start(&parcel.bytes[at], static_cast<int>(size), MPI_BYTE,
                  static_cast<int>(parcel.rank), data_tag, MPI_COMM_WORLD,
                  &requests_.emplace_back(MPI_REQUEST_NULL)));
    }
  }

  void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int size = 0;
    MPI_Error_string(status, text.data(), &size);
    lose(fmt::format("On {}, MPI lost its link to another rank ({}). Start the job again.",
                     name(own_), text.data()));
  }

  void lose(const std::string& message) {
    if (is_lost_) return;
    loss_ = message;
    is_lost_ = true;
  }

  void throw_if_lost() const {
    if (is_lost_) throw std::runtime_error(loss_);
  }

  // Silence is counted in our own beats and not by the clock, so a whole job may be suspended.
  void beat_if_due() {
    if (is_lost_ || since_beat_.seconds() < 1) return;
    since_beat_ = {};
    for (int rank = 0; rank < std::ssize(hosts_); ++rank) {
      if (rank == own_) continue;
      MPI_Request sent = MPI_REQUEST_NULL;
      check(MPI_Isend(nullptr, 0, MPI_BYTE, rank, beat_tag, MPI_COMM_WORLD, &sent));
      if (sent != MPI_REQUEST_NULL) MPI_Request_free(&sent);
      while (take_beat(rank)) silent_beats_[rank] = 0;
      if (is_lost_ || ++silent_beats_[rank] <= patience_seconds) continue;
      is_cut_off_ = true;
      lose(
          fmt::format("For {} s, {} has heard nothing from {}. Check that machine and the link to "
                      "it, and start "
                      "the job again.",
                      patience_seconds, name(own_), name(rank)));
    }
  }

  bool take_beat(int rank) {
    int has_come = 0;
    check(MPI_Iprobe(rank, beat_tag, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE));
    if (has_come)
      check(MPI_Recv(nullptr, 0, MPI_BYTE, rank, beat_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    return has_come && !is_lost_;
  }

  // While MPI_Init_thread waits for the others.
  void check_start() {
    if (since_beat_.seconds() < starting_seconds) return;
    is_cut_off_ = true;
    lose(fmt::format(
        "Not every rank has started within {} s. Check the machines of mpirun's --host.",
        starting_seconds));
  }

  // After its ranks have ended, mpirun would wait until TCP gives up on the other machine, a
  // quarter of an hour. It ignores gentler signals meanwhile.
  void end_launcher() const {
    if (!launch_.launcher || launch_.local_ranks == launch_.ranks) return;
    // It has yet to pass on our last words.
    std::this_thread::sleep_for(300ms);
    kill(*launch_.launcher, SIGKILL);
  }

  // Beats while the rank computes, loads or is idle. An exchange does that itself.
  void watch(const std::stop_token& stop) {
    std::mutex unshared;
    std::unique_lock sleeping(unshared);
    while (!is_lost_ && !stop.stop_requested()) {
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
        hosts_.empty() ? check_start() : beat_if_due();
      std::condition_variable_any().wait_for(sleeping, stop, 50ms, [] { return false; });
    }
    if (!is_lost_) return;
    // A server tells its clients in this time.
    std::this_thread::sleep_for(1s);
    report_(loss_);
    if (is_cut_off_) end_launcher();
    std::_Exit(1);
  }

  Launch launch_;
  LossReporter report_;
  int own_ = 0;
  std::vector<std::array<char, 256>> hosts_;

  std::mutex mutex_;  // for all calls to MPI
  std::vector<MPI_Request> requests_;
  Stopwatch since_beat_;
  std::vector<int> silent_beats_;
  std::string loss_;  // these two never change once `is_lost_` is set
  bool is_cut_off_ = false;
  std::atomic<bool> is_lost_ = false;

  std::jthread watcher_;
};

}  // namespace

extern "C" __attribute__((visibility("default"))) OpenMpiWorld sluice_open_mpi_world;

World* sluice_open_mpi_world(const Launch& launch, const LossReporter& report) {
  return new MpiWorld(launch, report);
}

}  // namespace sluice::parallel
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
