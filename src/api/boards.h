#pragma once

#include "api/memory_kind.h"
#include "dataflow/device/card.h"
#include "plan/hardware.h"
#include "plan/pipelines.h"

// What the compiler, the planner and a run share of FPGAs.
namespace sluice {

constexpr double usual_megahertz = 250;

// Fails for a device that is no FPGA.
plan::Hardware open_board(const std::string& name);
dataflow::Board board_of(const plan::Hardware& hardware, double megahertz);

dataflow::CardSettings card_settings(const ModelOptions& options);

// Whether `compile` makes a selector for it, and not a design of the whole model.
bool has_selector(MemoryKind kind);

// For a graph that has been given its method. `segments` is for that method alone.
dataflow::SelectorNeeds selector_needs(const Graph& graph, const ModelOptions& options,
                                       const std::optional<plan::SegmentSizes>& segments);

// The launch that the method makes on a memory of so many tokens or passages.
plan::SearchWork work_of(const Graph& graph, MemoryKind kind,
                         const std::optional<plan::SegmentSizes>& segments, size_t size);

}  // namespace sluice
