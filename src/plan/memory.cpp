#include "plan/memory.h"

#include <algorithm>

#include "parallel/share.h"

namespace sluice::plan {
namespace {

constexpr uint64_t program_bytes = uint64_t{17} << 20;  // with its libraries
constexpr uint64_t mpi_bytes = uint64_t{12} << 20;
constexpr uint64_t tokenizer_bytes = uint64_t{34} << 20;

}  // namespace

size_t default_chunk(const Graph& graph) {
  constexpr size_t scratch_budget = size_t{64} << 20;
  size_t rows = 256;
  while (rows > 64 && scratch_bytes(graph, rows) > scratch_budget) rows /= 2;
  return rows;
}

MemoryNeeds::MemoryNeeds(const Graph& graph, const Settings& settings)
    : graph_(graph),
      settings_(settings),
      footprint_(parallel::footprint(graph, settings.ranks, settings.kv)) {}

size_t MemoryNeeds::max_rows(size_t context) const {
  return std::max(settings_.outputs, std::min(settings_.chunk, context));
}

size_t MemoryNeeds::pages(size_t context) const {
  return settings_.sequences * sequence_pages(graph_, layout(), context, max_rows(context)) +
         (settings_.stages ? staging_pages(layout(), context) : 0);
}

MemoryParts MemoryNeeds::resident(size_t context, size_t rows) const {
  return {footprint_.weights, pages(context) * layout().bytes,
          settings_.outputs * footprint_.scratch_of_logits + rows * footprint_.scratch_a_row,
          program_bytes + (settings_.ranks > 1 ? mpi_bytes : 0)};
}

MemoryParts MemoryNeeds::reserved(size_t context) const {
  MemoryParts parts = resident(context, max_rows(context));
  parts.program += tokenizer_bytes;
  return parts;
}

size_t MemoryNeeds::largest_context(uint64_t limit, size_t most) const {
  return largest_that(most, [&](size_t context) { return reserved(context).total() <= limit; });
}

size_t MemoryNeeds::affordable_pages(uint64_t limit, size_t context) const {
  const MemoryParts parts = reserved(context);
  return (limit - std::min(limit, parts.total() - parts.cache)) / layout().bytes;
}

}  // namespace sluice::plan
