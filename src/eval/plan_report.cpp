#include "eval/plan_report.h"

#include <algorithm>
#include <cmath>

#include "eval/html.h"
#include "eval/ranks_report.h"
#include "plan/devices.h"
#include "plan/units.h"

namespace sluice {
namespace {

using plan::duration;
using plan::Plan;
using plan::quantity;
using plan::rounded;

std::string error_of(const Plan& plan) {
  return fmt::format("±{:.0f}%", 100 * plan.hardware.error);
}

std::string energy_of(const Plan& plan) {
  return plan.hardware.load_power > 0 ? quantity(plan.estimate.joules_per_token, "J") : "unknown";
}

std::string verdict(const Plan& plan) {
  const plan::Estimate& estimate = plan.estimate;
  const std::string usable = human_bytes(plan.hardware.usable_memory());
  if (estimate.fits) return fmt::format("yes, in the {} that a model may take", usable);
  if (estimate.needed_bytes <= plan.hardware.usable_memory())
    return fmt::format("NO: the model has only {} positions",
                       with_commas(*plan.graph->position_limit()));
  return fmt::format("NO: with a tokenizer it needs {} more than the {} that a model may take",
                     human_bytes(estimate.needed_bytes - plan.hardware.usable_memory()), usable);
}

std::string largest_context(const Plan& plan) {
  const size_t largest = plan.estimate.largest_context;
  if (largest == 0) return "none";
  if (largest < plan.graph->trained_context)
    return fmt::format("{} tokens, bound by memory", with_commas(largest));
  const size_t room = memory_needs(*plan.graph, plan.hardware, plan.job)
                          .largest_context(plan.hardware.usable_memory(), size_t{1} << 24);
  return fmt::format("{} tokens, bound by the model; memory would hold {}", with_commas(largest),
                     with_commas(room));
}

void add_counts(const Plan& plan, Table& rows) {
  const uint64_t all = parameter_count(*plan.graph);
  const uint64_t active = active_parameter_count(*plan.graph);
  rows.push_back(
      {"Parameters",
       with_commas(all) +
           (active < all ? fmt::format(", of which a token uses {}", with_commas(active)) : "")});
  const plan::Estimate& estimate = plan.estimate;
  std::string flops;
  if (plan.job.prompt > 0)
    flops = quantity(estimate.prefill.total.flops / plan.job.batch, "FLOP") + " a prompt";
  if (plan.job.generate > 0) {
    flops += fmt::format("{}{} a decoded token", flops.empty() ? "" : ", ",
                         quantity(estimate.step.total.flops / plan.job.batch, "FLOP"));
  }
  if (!flops.empty()) rows.push_back({"Arithmetic", flops});
}

void add_memory(const Plan& plan, Table& rows) {
  const plan::MemoryParts& memory = plan.estimate.memory;
  rows.insert(
      rows.end(),
      {{"Memory", human_bytes(memory.total())},
       {"  weights", human_bytes(memory.weights)},
       {"  cache", fmt::format("{} at {}, for {}{} tokens", human_bytes(memory.cache),
                               traits(plan.job.kv).name,
                               plan.job.batch > 1 ? fmt::format("{} x ", plan.job.batch) : "",
                               with_commas(plan.job.context))},
       {"  scratch", human_bytes(memory.scratch)},
       {"  program", human_bytes(memory.program)},
       {"Fits", verdict(plan)},
       {"Largest context", largest_context(plan)}});
}

void add_times(const Plan& plan, Table& rows) {
  const plan::Estimate& estimate = plan.estimate;
  const plan::Job& job = plan.job;
  rows.push_back(
      {"Cold start", fmt::format("{}, bound by {}", duration(estimate.cold_start.seconds()),
                                 estimate.cold_start.bound())});
  if (job.prompt > 0) {
    const plan::Cost& cost = estimate.prefill.total;
    rows.push_back({"First token", fmt::format("{} {}, bound by {}", duration(cost.seconds()),
                                               error_of(plan), cost.bound())});
    rows.push_back({"  prefill", fmt::format("{} tokens/s over {}{} tokens",
                                             rounded(estimate.prefill_tokens_per_s),
                                             job.batch > 1 ? fmt::format("{} x ", job.batch) : "",
                                             with_commas(job.prompt))});
  }
  if (job.generate > 0) {
    const double rate = estimate.decode_tokens_per_s;
    rows.push_back({"Decoding", fmt::format("{} tokens/s {} at depth {}, bound by {}",
                                            rounded(rate), error_of(plan), with_commas(job.depth),
                                            estimate.step.total.bound())});
    if (job.batch > 1)
      rows.push_back({"  each", fmt::format("{} tokens/s for each of {}", rounded(rate / job.batch),
                                            job.batch)});
  }
  if (plan.hardware.load_power == 0) {
    rows.push_back({"Energy", "unknown, since the device has no \"load_power\""});
  } else if (job.generate > 0 || job.prompt > 0) {
    const double rate =
        job.generate > 0 ? estimate.decode_tokens_per_s : estimate.prefill_tokens_per_s;
    rows.push_back({"Energy", fmt::format("{} a {} token, at {}", energy_of(plan),
                                          job.generate > 0 ? "decoded" : "prompt",
                                          quantity(estimate.joules_per_token * rate, "W"))});
  }
}

std::vector<std::pair<std::string, const plan::Phase*>> phases_of(const Plan& plan) {
  std::vector<std::pair<std::string, const plan::Phase*>> phases;
  if (plan.job.prompt > 0) phases.emplace_back("Prefill", &plan.estimate.prefill);
  if (plan.job.generate > 0) phases.emplace_back("A step of decoding", &plan.estimate.step);
  return phases;
}

// Dots that would cover each other share one label.
void add_dot(html::Series& dots, const html::Point& dot) {
  const auto twin = std::ranges::find_if(dots.points, [&](const html::Point& other) {
    return std::hypot(std::log(other.x / dot.x), std::log(other.y / dot.y)) < 0.1;
  });
  if (twin == dots.points.end()) return dots.points.push_back(dot);
  twin->label += ", " + dot.label;
}

std::string roofline(const Plan& plan) {
  double top = 0;
  for (const Weight& weight : plan.graph->weights)
    top = std::max(top, weight.is_matrix() ? plan.hardware.compute[weight.format] : 0);
  const double knee = top / plan.hardware.bandwidth;
  double least = knee / 10;
  double most = knee * 10;
  std::vector<html::Series> series;
  for (const auto& [name, phase] : phases_of(plan)) {
    html::Series& dots = series.emplace_back(html::Series{name, {}, html::Marks::dots});
    for (const auto& [kind, cost] : phase->ops) {
      if (cost.flops == 0) continue;
      const double intensity = cost.flops / cost.bytes;
      add_dot(dots, {intensity, cost.flops / cost.seconds() / 1e9, std::string(name_of(kind))});
      least = std::min(least, intensity / 2);
      most = std::max(most, intensity * 2);
    }
  }
  series.push_back({"The device's limit",
                    {{least, least / knee * top / 1e9}, {knee, top / 1e9}, {most, top / 1e9}},
                    html::Marks::line});
  return html::chart("FLOPs a byte read", "GFLOP/s", series, html::Scale::logarithmic);
}

std::string time_by_op(const Plan& plan) {
  std::string out;
  for (const auto& [name, phase] : phases_of(plan)) {
    std::vector<html::Bar> bars;
    bars.reserve(phase->ops.size());
    for (const auto& [kind, cost] : phase->ops) {
      bars.push_back({std::string(name_of(kind)), cost.seconds(),
                      fmt::format("{}, bound by {}", duration(cost.seconds()), cost.bound())});
    }
    out += html::bars(name, bars);
  }
  return out;
}

std::string memory_against_context(const Plan& plan) {
  constexpr size_t steps = 32;
  const size_t longest = std::max(plan.graph->trained_context, plan.job.context);
  std::vector<html::Series> series;
  double highest = 0;
  for (const Format kv : {plan.job.kv == Format::q8_0 ? Format::f16 : plan.job.kv, Format::q8_0}) {
    plan::Job job = plan.job;
    job.kv = kv;
    const plan::MemoryNeeds needs = memory_needs(*plan.graph, plan.hardware, job);
    series.push_back({fmt::format("--kv {}", traits(kv).name), {}, html::Marks::line});
    for (size_t step = 0; step <= steps; ++step) {
      const size_t context = longest * step / steps;
      series.back().points.push_back(
          {static_cast<double>(context), needs.reserved(context).total() / 0x1p30});
      highest = std::max(highest, series.back().points.back().y);
    }
  }
  // A limit far above would flatten the lines.
  if (const double limit = plan.hardware.usable_memory() / 0x1p30; limit < 3 * highest)
    series.push_back({"What a model may take",
                      {{0, limit}, {static_cast<double>(longest), limit}},
                      html::Marks::line});
  return html::chart("Tokens of context", "GiB", series, html::Scale::linear);
}

std::string side_by_side(const std::vector<Plan>& formats) {
  const auto bars = [&](std::string_view title, auto value_of, auto show) {
    std::vector<html::Bar> all;
    for (const Plan& plan : formats) {
      if (const double value = value_of(plan.estimate); value > 0)
        all.push_back(
            {plan.quant, value, show(value) + (plan.estimate.fits ? "" : ", does not fit")});
    }
    return all.empty() ? "" : html::bars(title, all);
  };
  using plan::Estimate;
  return bars(
             "Memory", [](const Estimate& e) { return e.memory.total(); }, human_bytes) +
         bars(
             "First token", [](const Estimate& e) { return e.prefill.total.seconds(); }, duration) +
         bars(
             "Decoding, tokens/s", [](const Estimate& e) { return e.decode_tokens_per_s; },
             rounded) +
         bars("Joules a token", [](const Estimate& e) { return e.joules_per_token; }, rounded);
}

}  // namespace

std::string label_of(const plan::Hardware& hardware) {
  return hardware.memory_sizes.size() > 1
             ? fmt::format("{} with {}", hardware.name, human_bytes(hardware.memory))
             : hardware.name;
}

std::string title_of(const Plan& plan) {
  return fmt::format("{}, {}, on {}{}", plan.model, plan.quant,
                     plan.job.ranks > 1 ? fmt::format("{} ranks of ", plan.job.ranks) : "",
                     label_of(plan.hardware));
}

Table plan_summary(const Plan& plan) {
  Table rows;
  add_counts(plan, rows);
  add_memory(plan, rows);
  add_times(plan, rows);
  return rows;
}

Table plan_comparison(std::span<const Plan> plans) {
  Table rows = {{"Model", "Device", "Format", "Memory", "Fits", "First token",
                 plans[0].job.batch > 1 ? "All tokens/s" : "Tokens/s", "Error", "Energy a token"}};
  for (const Plan& plan : plans) {
    const plan::Estimate& estimate = plan.estimate;
    rows.push_back(
        {plan.model,
         fmt::format("{} ({})", plan::without_size(plan.device), human_bytes(plan.hardware.memory)),
         plan.quant, human_bytes(estimate.memory.total()), estimate.fits ? "yes" : "NO",
         plan.job.prompt > 0 ? duration(estimate.prefill.total.seconds()) : "",
         plan.job.generate > 0 ? rounded(estimate.decode_tokens_per_s) : "",
         fmt::format("{:.0f}%", 100 * plan.hardware.error), energy_of(plan)});
  }
  return rows;
}

std::string plan_report(std::span<const Plan> plans, std::span<const PlanSection> sections) {
  std::string body = "<p>Every figure here is predicted.</p>\n";
  if (plans.size() > 1) body += html::table(plan_comparison(plans));
  for (const auto& [plan, formats, notes] : sections) {
    body += fmt::format("<h2>{}</h2>\n<dl>", html::escaped(title_of(plan)));
    for (const auto& row : plan_summary(plan))
      body += fmt::format("<dt>{}<dd>{}\n", html::escaped(row[0]), html::escaped(row[1]));
    body += "</dl>\n";
    if (plan.job.ranks > 1)
      body += html::table(plan_by_ranks(plan)) + fmt::format("<p>{}</p>\n", ranks_verdict(plan));
    for (const std::string& note : notes) body += fmt::format("<p>{}</p>\n", html::escaped(note));
    body += fmt::format(
        "<h3>Roofline</h3>{}<h3>Time by op</h3>{}<h3>Memory against context</h3>{}"
        "<h3>Formats side by side</h3>{}",
        roofline(plan), time_by_op(plan), memory_against_context(plan), side_by_side(formats));
  }
  return html::page("Sluice plan", body);
}

}  // namespace sluice
