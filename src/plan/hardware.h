#pragma once

#include <array>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "formats/json.h"
#include "plan/fabric.h"
#include "tensor/format.h"

namespace sluice::plan {

// The rate of something that takes no time.
constexpr double unbounded = std::numeric_limits<double>::infinity();

class FormatRates {
 public:
  FormatRates() : FormatRates(unbounded) {}
  explicit FormatRates(double all) { rates_.fill(all); }
  FormatRates(double floats, double quantised) {
    for (const Format format : all_formats)
      (*this)[format] = is_quantised(format) ? quantised : floats;
  }

  double& operator[](Format format) { return rates_[static_cast<size_t>(format)]; }
  double operator[](Format format) const { return rates_[static_cast<size_t>(format)]; }

 private:
  std::array<double, std::size(all_formats)> rates_{};
};

// What a machine sustains. docs/planner.md describes each field and its default.
struct Hardware {
  // The figures that EdgeProfiler's formulas take, before its factors of efficiency.
  struct Peaks {
    double compute = 0;
    double bandwidth = 0;
    double storage = 0;
    double link = 0;
    double network = 0;
  };

  std::string name;
  std::string kind = "other";
  bool describes_sluice = false;  // and not a typical engine
  double error = 0.3;             // that half of its predicted speeds stay within

  std::vector<uint64_t> memory_sizes;  // rising
  uint64_t memory = 0;                 // the chosen one
  uint64_t reserved = 0;
  double reserved_share = 0;

  double bandwidth = 0;          // bytes a second
  FormatRates compute;           // FLOPs a second, by the weights' format
  FormatRates unpack;            // weights a second, once a step
  FormatRates attention;         // FLOPs a second, by the cache's format
  FormatRates attention_unpack;  // cached values a second, once a step
  double recurrence = 0;         // FLOPs a second
  double elementwise = 0;        // values a second
  double overlap = 1;      // the share of the shorter of reading and arithmetic that is hidden
  double op_overhead = 0;  // seconds

  double storage = 500e6;   // bytes a second
  double link = unbounded;  // bytes a second, into the device's memory
  FormatRates convert;      // weights a second, from a checkpoint to this format

  double idle_power = 0;  // watts
  double load_power = 0;

  std::optional<Peaks> peaks;
  std::optional<Fabric> fabric;
  std::string caveat;
  std::vector<std::string> sources;

  uint64_t usable_of(uint64_t size) const {
    return size - std::min(size, reserved + static_cast<uint64_t>(reserved_share * size));
  }
  uint64_t usable_memory() const { return usable_of(memory); }
};

// Why Sluice itself cannot run on it, or cannot run well; nothing if it can.
struct Obstacle {
  bool is_fatal;
  std::string_view reason;
};
std::optional<Obstacle> obstacle_on(const Hardware& hardware);

// `source` names the file in errors. It has its smallest memory.
Hardware hardware_from_json(const Json& json, const std::string& source);
Json to_json(const Hardware& hardware);

}  // namespace sluice::plan
