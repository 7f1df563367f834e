#include "cli/plan_placement.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "api/placer.h"
#include "api/planner.h"
#include "cli/terminal.h"
#include "memory/profile.h"
#include "plan/units.h"
#include "retrieval/segments.h"
#include "runtime/footprint.h"

namespace sluice::cli {
namespace {

using plan::Assignment;
using Range = std::pair<size_t, size_t>;

constexpr size_t usual_tokens = 32768;
constexpr size_t usual_passages = 1'000'000;
constexpr size_t usual_notes_context = 8192;
const std::vector<size_t> batches = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64};

// The flag that gives the size of a method's memory, and what is timed.
struct Measure {
  size_t size;
  std::string_view flag;
  std::string_view unit;
  std::string_view timed;
};

Measure measure_of(const Arguments& arguments, const Graph& graph) {
  const PlanArguments& plan = arguments.plan;
  const MemoryKind kind = memory_kind(arguments.options.memory);
  if (kind == MemoryKind::bm25)
    return {plan.passages.value_or(usual_passages), "--passages", "passages", "A request"};
  if (kind == MemoryKind::segments)
    return {std::max<size_t>(1, plan.prompt.value_or(usual_tokens)), "--prompt", "tokens",
            "A request"};
  if (kind == MemoryKind::notes) {
    const size_t context =
        arguments.options.context.value_or(std::min(usual_notes_context, graph.trained_context));
    return {std::max<size_t>(2, context), "--context", "tokens", "A chunk and its notes"};
  }
  const size_t depth = arguments.workload.depth;
  return {depth > 0 ? depth : usual_tokens, "--depth", "tokens", "A step of decoding"};
}

void check_sizes(const Arguments& arguments, const Measure& measure) {
  const PlanArguments& plan = arguments.plan;
  for (const auto& [flag, is_given] : {std::pair("--passages", plan.passages.has_value()),
                                       {"--prompt", plan.prompt.has_value()},
                                       {"--context", arguments.options.context.has_value()},
                                       {"--depth", arguments.workload.depth > 0}}) {
    if (is_given && flag != measure.flag)
      throw UsageError(fmt::format("The size of --memory {} is given by {}, not {}.",
                                   arguments.options.memory, measure.flag, flag));
  }
}

void check_flags(const Arguments& arguments) {
  const PlanArguments& plan = arguments.plan;
  const MemoryKind kind = memory_kind(arguments.options.memory);
  if (plan.models.size() != 1 || plan.devices.size() > 1 || plan.quants.size() > 1)
    throw UsageError(
        "A host and a board are planned for one MODEL and one --quant, with no other --hardware.");
  if (plan.devices[0].starts_with('+') || plan.devices[0].ends_with('+'))
    throw UsageError("Name a host and a board, as in --hardware mi210+u55c.");
  if (plan.csv || plan.uses_paper || arguments.report || arguments.options.prefill != "dense")
    throw UsageError(
        "A host and a board are planned without --csv, --method, --report and --prefill.");
  if (!has_selector(kind) && kind != MemoryKind::notes)
    throw UsageError("A host and a board need --memory pages, indexer, bm25, segments or notes.");
  if (plan.simulates && kind == MemoryKind::notes)
    throw UsageError(
        "--simulate is for a kernel. `sluice compile --simulate` times a whole design.");
}

std::vector<std::string_view> names_of(plan::StepSet steps) {
  std::vector<std::string_view> names;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i]) names.push_back(name_of(memory_steps[i]));
  }
  return names;
}

// The runs of `tried` at which `pays`.
template <class Pays>
std::vector<Range> ranges_of(const std::vector<size_t>& tried, Pays pays) {
  std::vector<Range> ranges;
  bool paid = false;
  for (const size_t value : tried) {
    const bool goes_on = std::exchange(paid, pays(value));
    if (paid && !goes_on) ranges.emplace_back(value, value);
    if (paid) ranges.back().second = value;
  }
  return ranges;
}

std::string text_of(const std::vector<Range>& ranges) {
  std::vector<std::string> parts;
  parts.reserve(ranges.size());
  for (const auto& [from, to] : ranges)
    parts.push_back(from == to ? with_commas(from) : with_commas(from) + " to " + with_commas(to));
  return parts.empty() ? "never" : fmt::format("{}", fmt::join(parts, ", "));
}

class Verdict {
 public:
  Verdict(const Arguments& arguments, Placer& placer, const Measure& measure)
      : arguments_(arguments),
        pair_(placer.subject().pair),
        measure_(measure),
        goal_(arguments.plan.goal.value_or(plan::Goal::time)),
        batch_(arguments.workload.batch),
        sizes_(placer.sizes()),
        placement_(arguments.plan.simulates ? placer.simulate(measure.size, batch_)
                                            : placer.place(measure.size, batch_)),
        ranked_(placement_.assignments) {
    std::ranges::sort(ranked_, {}, [&](const Assignment& one) {
      return std::tuple(!one.fits, cost_for(goal_, one), one.on_board.to_ulong());
    });
    paying_batches_ = ranges_of(
        batches, [&](size_t batch) { return placer.place(measure.size, batch).pays(goal_); });
    for (const size_t batch : std::set<size_t>{1, 4, 16, batch_}) {
      for (const size_t size : sizes_) {
        if (placer.place(size, batch).together().fits) largest_sizes_[batch] = size;
      }
      largest_sizes_.try_emplace(batch, 0);
      paying_sizes_[batch] =
          ranges_of(sizes_, [&](size_t size) { return placer.place(size, batch).pays(goal_); });
    }
  }

  Json json() const {
    Json json = {{"memory", arguments_.options.memory},
                 {"goal", goal_name()},
                 {"size", measure_.size},
                 {"batch", batch_},
                 {"cycles", arguments_.plan.simulates ? "simulated" : "predicted"},
                 {"fits", placement_.alone().fits},
                 {"offload", placement_.pays(goal_)},
                 {"speedup", placement_.gain(plan::Goal::time)},
                 {"energy_gain", placement_.gain(plan::Goal::energy)},
                 {"paying_batches", paying_batches_}};
    for (const auto& [batch, ranges] : paying_sizes_)
      json["paying_sizes"].push_back(
          {{"batch", batch}, {"ranges", ranges}, {"largest_that_fits", largest_sizes_.at(batch)}});
    for (const Assignment& one : ranked_) {
      json["assignments"].push_back({{"on_board", names_of(one.on_board)},
                                     {"ms", 1000 * one.seconds},
                                     {"transfer_ms", 1000 * one.transfer_seconds},
                                     {"joules", one.joules},
                                     {"fits", one.fits},
                                     {"built", one.is_built}});
    }
    return json;
  }

  void show() const {
    print(fmt::format(
        "{} with --memory {}, on the {} and the {}: predicted\n{} at {} {}, batch {}\n\n",
        arguments_.plan.models[0], arguments_.options.memory, pair_.host.name, pair_.board.name,
        measure_.timed, measure_.flag, measure_.size, batch_));
    std::vector<std::vector<std::string>> rows = {
        {"On the board", "Sluice", "Time", "Of it, transfers", "Energy"}};
    for (const Assignment& one : ranked_) {
      rows.push_back({one.on_board.none()
                          ? "nothing"
                          : fmt::format("{}", fmt::join(names_of(one.on_board), ", ")),
                      !one.fits      ? "does not fit"
                      : one.is_built ? "has a design"
                                     : "has no design",
                      plan::duration(one.seconds),
                      one.transfer_seconds > 0 ? plan::duration(one.transfer_seconds) : "",
                      plan::rounded(one.joules) + " J"});
    }
    print_table(rows, 2);
    print("\n" + choice() + "\n\n");
    rows = {{"Batch", fmt::format("Offloading saves {} at so many {}", goal_name(), measure_.unit),
             "Fits up to"}};
    for (const auto& [batch, ranges] : paying_sizes_)
      rows.push_back({with_commas(batch), text_of(ranges), with_commas(largest_sizes_.at(batch))});
    print_table(rows, 2);
    print(fmt::format("At {} {}, for batches of: {}\n", with_commas(measure_.size), measure_.unit,
                      text_of(paying_batches_)));
    print(
        fmt::format("\nTried: up to {} {} and a batch of {}, wherever they fit. A step with no "
                    "design is costed at "
                    "the board's limits.\n",
                    with_commas(sizes_.empty() ? measure_.size : sizes_.back()), measure_.unit,
                    batches.back()));
    if (const std::string caveats = caveats_of(pair_.host); !caveats.empty()) print(caveats + "\n");
    print(fmt::format("{}: No design has run on a board. Its clock is assumed to be {:g} MHz.\n",
                      pair_.board.name, usual_megahertz));
  }

 private:
  std::string_view goal_name() const { return goal_ == plan::Goal::time ? "time" : "energy"; }

  std::string choice() const {
    if (!placement_.alone().fits)
      return fmt::format("This does not fit on the {}. Lower {}, --batch or --quant.",
                         pair_.host.name, measure_.flag);
    if (!placement_.together().fits) return "Do not offload: this does not fit on the board.";
    return fmt::format(
        "{} {}: it would be {:.2f} times as fast, for {:.2f} times the energy.",
        placement_.pays(goal_) ? "Offload" : "Do not offload",
        arguments_.options.memory == "notes" ? "the decoding of notes" : "score and select",
        placement_.gain(plan::Goal::time), 1 / placement_.gain(plan::Goal::energy));
  }

  const Arguments& arguments_;
  const plan::Pair& pair_;
  Measure measure_;
  plan::Goal goal_;
  size_t batch_;
  std::vector<size_t> sizes_;
  plan::Placement placement_;
  std::vector<Assignment> ranked_;
  std::vector<Range> paying_batches_;
  std::map<size_t, std::vector<Range>> paying_sizes_;  // these two by batch
  std::map<size_t, size_t> largest_sizes_;
};

}  // namespace

bool names_a_pair(const std::string& device) {
  std::error_code ignored;
  return device.find('+') != std::string::npos && !std::filesystem::exists(device, ignored);
}

void show_placement(const Arguments& arguments) {
  check_flags(arguments);
  const PlanArguments& plan = arguments.plan;
  ModelOptions options = arguments.options;
  if (!plan.quants.empty()) options.quant = plan.quants[0];
  const std::string& both = plan.devices[0];
  const plan::Pair pair{open_device(both.substr(0, both.find('+')), options).hardware,
                        open_board(both.substr(both.find('+') + 1))};
  Graph graph = *ModelShape(plan.models[0], options).graph(options.quant);
  if (graph.is_encoder())
    fail("{} is an encoder. Plans are for models that write text.", plan.models[0]);
  set_picking(graph, options, plan.models[0]);
  const Measure measure = measure_of(arguments, graph);
  check_sizes(arguments, measure);
  if (weight_bytes(graph) > pair.host.usable_memory()) {
    fail(
        "The weights alone take {}, more than the {} has. Lower --quant, or plan a config with "
        "fewer layers.",
        human_bytes(weight_bytes(graph)), pair.host.name);
  }
  options.context = measure.size;
  std::optional<plan::SegmentSizes> segments;
  if (options.memory == "segments") segments = SegmentMemory({Json::object(), ""}, graph).sizes();
  Placer placer({.graph = std::make_shared<Graph>(std::move(graph)),
                 .options = options,
                 .segments = segments,
                 .pair = pair,
                 .generate = arguments.workload.generate});
  const Verdict verdict(arguments, placer, measure);
  arguments.json ? print_json(verdict.json()) : verdict.show();
}

}  // namespace sluice::cli
