#pragma once

#include <memory>

#include "plan/estimate.h"

namespace sluice::plan {

// One model, in one format, on one device.
struct Plan {
  std::string model;
  std::string quant;
  std::string device;  // as the user named it
  std::shared_ptr<const Graph> graph;
  Hardware hardware;
  Job job;
  Estimate estimate;
  std::map<size_t, Estimate> by_ranks;  // with several: for 1, 2, 4 and so on, up to them
};

}  // namespace sluice::plan
