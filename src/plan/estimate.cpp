#include "plan/estimate.h"

#include <algorithm>

#include "parallel/share.h"
#include "runtime/demand.h"

namespace sluice::plan {
namespace {

constexpr size_t typical_chunk = 512;  // llama.cpp's

size_t chunk_of(const Graph& graph, const Hardware& hardware, const Job& job) {
  return job.chunk.value_or(hardware.describes_sluice ? default_chunk(graph) : typical_chunk);
}

Cost cost_in(const Job& job, const RowWork& work, const Rows& rows, const Hardware& hardware) {
  Cost cost = cost_of(work, rows, job.kv, hardware);
  if (work.kind == OpKind::gather)
    cost.add(job.link.cost(rows.each * rows.sequences * work.sent_values * sizeof(float)));
  return cost;
}

// Of a prompt of two tokens. A node that computes one row of those computes one of any prompt.
Demand prompt_demand(const Graph& graph) {
  RowGroup group{.end = graph.nodes.size(), .positions = {0, 1}, .tokens = {0, 0}, .logit_rows = 1};
  group.layers.resize(graph.layers.size());
  return {graph, {{group}}};
}

// Tokens leave a drop layer just after its cache write.
struct Passage {
  size_t rows;   // that pass the node
  size_t slots;  // that its layer has in the end
};

Passage passage_at(const Graph& graph, const Job& job, NodeId id) {
  const std::optional<size_t> layer = graph.nodes[id].layer;
  if (job.kept.empty() || !layer) return {job.prompt, job.prompt};
  const bool is_past_store = id >= graph.layers[*layer].after_store && *layer + 1 < job.kept.size();
  return {job.kept[*layer + (is_past_store ? 1 : 0)], job.kept[*layer]};
}

Phase prefill(const Graph& graph, const Hardware& hardware, const Job& job, size_t chunk) {
  const Demand demand = prompt_demand(graph);
  // A typical engine takes every row through the layers that store nothing.
  const auto last_borrower = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(), borrows);
  const NodeId first_sparing = hardware.describes_sluice ? 0 : graph.nodes.rend() - last_borrower;
  Phase phase;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    const RowWork work = row_work(graph, node);
    const auto [rows, slots] = passage_at(graph, job, id);
    const auto run = [&, last = slots](size_t steps, size_t each, size_t first_slot) {
      if (steps == 0 || each == 0) return;
      const Rows step{.each = static_cast<double>(each),
                      .slots = mean_visible_slots(graph, node, first_slot, last)};
      phase.add(work.kind, cost_in(job, work, step, hardware), steps * job.batch);
    };
    if (demand.rows(id, 0) == 0) continue;
    if (demand.rows(id, 0) == 1 && id >= first_sparing) {
      run(1, 1, slots - 1);
      continue;
    }
    run(rows / chunk, chunk, 0);
    run(1, rows % chunk, 0);
    const bool scores = !job.kept.empty() && work.kind == OpKind::attention &&
                        std::ranges::count(graph.drop_layers, node.layer) > 0;
    if (scores) run(1, job.scoring_rows, slots - 1);
  }
  return phase;
}

Phase decoding_step(const Graph& graph, const Hardware& hardware, const Job& job) {
  Phase phase;
  for (const Node& node : graph.nodes) {
    const RowWork work = row_work(graph, node);
    const Rows rows{.sequences = static_cast<double>(job.batch),
                    .slots = mean_visible_slots(graph, node, job.depth, job.depth + job.generate),
                    .are_answers = true};
    phase.add(work.kind, cost_in(job, work, rows, hardware), 1);
  }
  return phase;
}

// A typical engine is given a file in the format that it runs.
ColdStart cold_start(const Graph& graph, const Hardware& hardware, const Job& job,
                     uint64_t weights) {
  const bool converts = hardware.describes_sluice && job.converted_bytes;
  ColdStart start{(converts ? *job.converted_bytes / job.ranks : weights) / hardware.storage,
                  weights / hardware.link};
  for (size_t i = 0; converts && i < graph.weights.size(); ++i) {
    const Weight& weight = graph.weights[i];
    start.conversion += weight.values() / hardware.convert[weight.format];
  }
  return start;
}

}  // namespace

std::string_view ColdStart::bound() const {
  return storage >= std::max(link, conversion) ? "storage"
         : link > conversion                   ? "copying into memory"
                                               : "conversion";
}

MemoryNeeds memory_needs(const Graph& graph, const Hardware& hardware, const Job& job) {
  return {
      graph,
      {job.kv, chunk_of(graph, hardware, job), job.batch, job.batch, !job.kept.empty(), job.ranks}};
}

Estimate estimate(const Graph& graph, const Hardware& hardware, const Job& job) {
  const MemoryNeeds needs = memory_needs(graph, hardware, job);
  const size_t longest_step =
      std::min(needs.max_rows(job.context), std::max(job.prompt, job.batch));
  Estimate result{
      .memory = needs.resident(job.context, longest_step),
      .needed_bytes = needs.reserved(job.context).total(),
      .largest_context = needs.largest_context(hardware.usable_memory(), graph.trained_context)};
  result.fits = result.needed_bytes <= hardware.usable_memory() &&
                job.context <= graph.position_limit().value_or(SIZE_MAX);
  // Every gather waits for the rank with the most to do.
  std::optional<parallel::Share> share;
  if (job.ranks > 1) share.emplace(graph, parallel::Columns(graph, job.ranks), 0);
  const Graph& own = share ? share->graph : graph;
  result.cold_start = cold_start(own, hardware, job, result.memory.weights);
  if (job.prompt > 0) {
    const auto tokens = static_cast<double>(job.prompt * job.batch);
    const size_t chunk = chunk_of(graph, hardware, job);
    result.prefill = prefill(own, hardware, job, chunk);
    if (share) {
      result.prefill.add(OpKind::gather,
                         job.link.batch_cost(graph, job.ranks, chunk, job.prompt / 2),
                         job.batch * ceil_div(job.prompt, chunk));
      result.prefill.add(OpKind::gather, job.link.logits_cost(graph, job.ranks, 1), job.batch);
    }
    result.prefill_tokens_per_s = tokens / result.prefill.total.seconds();
    result.joules_per_token = job.ranks * joules_of(result.prefill.total, hardware) / tokens;
  }
  if (job.generate > 0) {
    result.step = decoding_step(own, hardware, job);
    if (share) {
      result.step.add(OpKind::gather,
                      job.link.batch_cost(graph, job.ranks, job.batch, job.batch * job.depth), 1);
      result.step.add(OpKind::gather, job.link.logits_cost(graph, job.ranks, job.batch), 1);
    }
    result.decode_tokens_per_s = job.batch / result.step.total.seconds();
    result.joules_per_token = job.ranks * joules_of(result.step.total, hardware) / job.batch;
  }
  return result;
}

}  // namespace sluice::plan
