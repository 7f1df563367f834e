#pragma once

#include "dataflow/tokens/network.h"

namespace sluice::dataflow {

// The method's linear model of a stream, in cycles from its producer's start.
struct Flow {
  double tokens;
  double first;              // the producer's first token
  double producer_interval;  // between its tokens
  double consumer_interval;
  double delay;  // until the consumer takes the first
};

size_t depth_for(const Flow& flow);

// Sizes the links that can be, by start times from a linear program. A conservative sizing first
// slows every actor to the pace of the slowest.
void size_links(Network& network, size_t span, bool is_conservative);

// Real actors are burstier than that model, so this deepens links until a row that sees `span`
// slots gets through. A row leaves every link as it found it, so any number of rows then do.
void remove_deadlocks(Network& network, size_t span);

}  // namespace sluice::dataflow
