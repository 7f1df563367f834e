#pragma once

// A long call releases the GIL, gives signal handlers their turn, and ends before Python does:
// a thread that asks for the GIL after that is killed where it stands, which aborts the process.

#include <nanobind/nanobind.h>

#include <thread>

#include "base/stopwatch.h"

namespace sluice::python {

// The GIL guards both.
inline size_t calls_in_flight = 0;
inline std::thread::id exiting_thread;

// A thread ends silently on SystemExit.
inline void leave_if_python_exits() {
  if (exiting_thread == std::thread::id() || exiting_thread == std::this_thread::get_id()) return;
  PyErr_SetNone(PyExc_SystemExit);
  throw nanobind::python_error();
}

struct InFlight {
  InFlight() {
    leave_if_python_exits();
    ++calls_in_flight;
  }
  InFlight(const InFlight&) = delete;
  InFlight& operator=(const InFlight&) = delete;
  ~InFlight() { --calls_in_flight; }
};

struct LongCall {
  InFlight counted;
  nanobind::gil_scoped_release released;
};

using Released = nanobind::call_guard<LongCall>;

// Throws what a handler raises. Taking the GIL may mean waiting for another thread, so it is rare.
inline void check_signals() {
  thread_local Stopwatch since_last;
  if (since_last.seconds() < 0.05) return;
  const nanobind::gil_scoped_acquire gil;
  since_last = {};
  leave_if_python_exits();
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

inline void end_other_calls() {
  exiting_thread = std::this_thread::get_id();
  while (calls_in_flight > 0) {
    const nanobind::gil_scoped_release released;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// After a fork, the threads that made them are gone.
inline void forget_other_calls() { calls_in_flight = 0; }

}  // namespace sluice::python
