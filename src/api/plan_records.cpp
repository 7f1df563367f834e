#include "api/plan_records.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "api/advice.h"
namespace sluice {
namespace {

Json record_of(const plan::Cost& cost) {
  Json causes = Json::object();
  for (size_t i = 0; i < plan::cause_names.size(); ++i)
    causes[plan::cause_names[i]] = 1000 * cost.seconds_by_cause[i];
  return {{"ms", 1000 * cost.seconds()},
          {"flops", cost.flops},
          {"bytes", cost.bytes},
          {"ms_by_cause", causes}};
}

Json record_of(const plan::Phase& phase) {
  Json record = record_of(phase.total);
  record["ms_by_op"] = Json::object();
  for (const auto& [kind, cost] : phase.ops)
    record["ms_by_op"][std::string(name_of(kind))] = 1000 * cost.seconds();
  return record;
}

Json bound_of(const plan::Phase& phase) {
  return phase.ops.empty() ? Json() : Json(phase.total.bound());
}

Json heading_of(const plan::Plan& plan, std::string_view method) {
  return {{"model", plan.model},
          {"hardware", plan.device},
          {"device", plan.hardware.name},
          {"quant", plan.quant},
          {"method", method}};
}

// A spreadsheet would take some texts for formulas.
std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  const auto& text = value.get_ref<const std::string&>();
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(",\"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

Json record_of(const plan::Plan& plan) {
  const plan::Estimate& estimate = plan.estimate;
  const plan::Job& job = plan.job;
  const auto obstacle = obstacle_on(plan.hardware);
  Json record = heading_of(plan, "sluice");
  record.update(Json{
      {"kv", traits(job.kv).name},
      {"prompt", job.prompt},
      {"generate", job.generate},
      {"depth", job.depth},
      {"batch", job.batch},
      {"context", job.context},
      {"ranks", job.ranks},
      {"link_bytes_per_s", job.ranks > 1 ? Json(job.link.rate) : Json()},
      {"link_latency_ms", job.ranks > 1 ? Json(1000 * job.link.latency) : Json()},
      {"parameters", parameter_count(*plan.graph)},
      {"active_parameters", active_parameter_count(*plan.graph)},
      {"flops_per_token", estimate.step.total.flops / job.batch},
      {"weight_bytes", estimate.memory.weights},
      {"kv_bytes", estimate.memory.cache},
      {"scratch_bytes", estimate.memory.scratch},
      {"peak_bytes", estimate.memory.total()},
      {"needed_bytes", estimate.needed_bytes},
      {"usable_bytes", plan.hardware.usable_memory()},
      {"fits", estimate.fits},
      {"largest_context", estimate.largest_context},
      {"cold_start_ms", 1000 * estimate.cold_start.seconds()},
      {"cold_start_bound", estimate.cold_start.bound()},
      {"ttft_ms", 1000 * estimate.prefill.total.seconds()},
      {"prefill_tokens_per_s", estimate.prefill_tokens_per_s},
      {"prefill_bound", bound_of(estimate.prefill)},
      {"decode_tokens_per_s", estimate.decode_tokens_per_s},
      {"decode_bound", bound_of(estimate.step)},
      {"joules_per_token", plan.hardware.load_power > 0 ? Json(estimate.joules_per_token) : Json()},
      {"typical_error", plan.hardware.error},
      {"engine", plan.hardware.describes_sluice ? "sluice" : "typical"},
      {"sluice_runs", !(obstacle && obstacle->is_fatal)},
      {"prefill", record_of(estimate.prefill)},
      {"decode_step", record_of(estimate.step)}});
  for (const auto& [ranks, other] : plan.by_ranks) {
    record["by_ranks"].push_back({{"ranks", ranks},
                                  {"peak_bytes", other.memory.total()},
                                  {"fits", other.fits},
                                  {"prefill_tokens_per_s", other.prefill_tokens_per_s},
                                  {"decode_tokens_per_s", other.decode_tokens_per_s}});
  }
  record["prefill"]["mode"] = job.kept.empty() ? "dense" : "sparse";
  record["prefill"]["kept"] =
      job.kept.empty() ? std::vector(plan.graph->layers.size(), job.prompt) : job.kept;
  return record;
}

Json advised_record_of(const plan::Plan& plan, const PlanRequest& request) {
  Json record = record_of(plan);
  record["notes"] = assumptions_of(plan, request);
  record["would_fit"] =
      plan.estimate.fits ? std::vector<std::string>() : what_would_fit(plan, request);
  return record;
}

Json record_of(const plan::Plan& plan, const plan::PaperEstimate& paper, size_t sequence) {
  Json record = heading_of(plan, "edgeprofiler");
  record.update(Json{{"context", sequence},
                     {"parameters", static_cast<uint64_t>(paper.parameters)},
                     {"flops_per_token", static_cast<uint64_t>(paper.flops)},
                     {"weight_bytes", static_cast<uint64_t>(paper.weight_bytes)},
                     {"kv_bytes", static_cast<uint64_t>(paper.kv_bytes)},
                     {"peak_bytes", static_cast<uint64_t>(paper.memory_bytes)},
                     {"fits", paper.memory_bytes <= plan.hardware.usable_memory()},
                     {"compute_ms", 1000 * paper.compute},
                     {"memory_ms", 1000 * paper.memory},
                     {"storage_ms", 1000 * paper.storage},
                     {"link_ms", 1000 * paper.link},
                     {"network_ms", 1000 * paper.network},
                     {"ttft_ms", 1000 * paper.seconds()},
                     {"prefill_tokens_per_s", 1 / paper.seconds()},
                     {"decode_tokens_per_s", 1 / paper.seconds()},
                     {"joules_per_token", paper.joules}});
  return record;
}

std::string csv_of(const Json& records) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : records.at(0).items()) {
    if (value.is_primitive()) keys.push_back(key);
  }
  std::string text = fmt::format("{}\n", fmt::join(keys, ","));
  for (const Json& record : records) {
    for (const std::string& key : keys)
      text += csv_cell(record[key]) + (key == keys.back() ? "\n" : ",");
  }
  return text;
}

}  // namespace sluice
