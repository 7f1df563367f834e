#include "api/planner.h"

#include <fmt/ranges.h>

#include "api/memory_kind.h"
#include "api/model_files.h"
#include "api/sizing.h"
#include "api/this_machine.h"
#include "base/strings.h"
#include "cuda/support.h"
#include "engine/forecast.h"
#include "models/dropping.h"
#include "models/families.h"
#include "models/quantisation.h"
#include "plan/devices.h"
#include "plan/units.h"

namespace sluice {
namespace {

uint64_t checkpoint_bytes(const Graph& graph, const Config& config) {
  const auto says_f32 = [&](const char* key) {
    return config.has(key) && config.text(key) == "float32";
  };
  const size_t value_bytes = says_f32("dtype") || says_f32("torch_dtype") ? 4 : 2;
  uint64_t bytes = 0;
  for (const Weight& weight : graph.weights)
    bytes += weight.trained_format ? row_bytes(*weight.trained_format, weight.values())
                                   : value_bytes * weight.values();
  return bytes;
}

double keep_rate_of(const Graph& graph, const PlanRequest& request) {
  return request.keep_rate.value_or(
      surviving_share(request.options.keep_mass.value_or(graph.keep_mass)));
}

std::map<size_t, plan::Estimate> by_ranks(const Graph& graph, const plan::Hardware& hardware,
                                          plan::Job job) {
  std::map<size_t, plan::Estimate> estimates;
  const size_t most = job.ranks;
  for (size_t ranks = 1; most > 1 && ranks < 2 * most; ranks *= 2) {
    job.ranks = std::min(ranks, most);
    estimates[job.ranks] = plan::estimate(graph, hardware, job);
  }
  return estimates;
}

}  // namespace

ModelShape::ModelShape(const std::string& name, ModelOptions options) : name_(name) {
  options.random_weights = true;
  ModelFiles files(name, options);
  Graph graph = files.stored_shape();
  is_gguf_ = files.is_gguf();
  file_bytes_ = is_gguf_ ? weight_bytes(graph) : checkpoint_bytes(graph, files.config());
  if (!is_gguf_) quant_ = options.quant.value_or(default_quantisation);
  graph_ =
      std::make_shared<Graph>(quant_ ? quantised(std::move(graph), *quant_) : std::move(graph));
}

ModelShape::ModelShape(std::string name, const Config& config,
                       const std::optional<std::string>& stored)
    : name_(std::move(name)),
      quant_(stored.value_or(default_quantisation)),
      graph_(std::make_shared<Graph>(quantised(build_graph(config), *quant_))),
      is_gguf_(stored.has_value()),
      file_bytes_(is_gguf_ ? weight_bytes(*graph_) : checkpoint_bytes(*graph_, config)) {}

std::optional<std::string> ModelShape::recipe(const std::optional<std::string>& quant) const {
  return quant ? quant : is_gguf_ ? quant_ : default_quantisation;
}

std::shared_ptr<const Graph> ModelShape::graph(const std::optional<std::string>& quant) const {
  const std::optional<std::string> wanted = recipe(quant);
  return wanted == quant_ ? graph_ : std::make_shared<Graph>(quantised(*graph_, *wanted));
}

void check_workload(const PlanRequest& request) {
  if (request.batch == 0 || request.batch > max_batch)
    fail("The batch must be from 1 to {}.", with_commas(max_batch));
  const size_t room = request.options.context.value_or(max_context);
  if (std::max({request.prompt, request.generate, request.depth}) > max_context ||
      request.workload_tokens() > room || request.workload_tokens() == 0)
    fail("The workload must have from 1 to {} tokens.", with_commas(room));
}

Device open_device(const std::string& name, const ModelOptions& options) {
  Device device{name,
                lower_case(name) == "this" ? this_machine(options) : plan::open_hardware(name)};
  if (options.memory_limit) {
    device.hardware.memory = *options.memory_limit;
    device.hardware.memory_sizes.clear();
    device.hardware.reserved = 0;
    device.hardware.reserved_share = 0;
  }
  return device;
}

plan::Plan make_plan(const ModelShape& model, const Device& device, const PlanRequest& request) {
  const ModelOptions& options = request.options;
  std::shared_ptr<const Graph> graph = model.graph(options.quant);
  if (graph->is_encoder())
    fail("{} is an encoder. Plans are for models that write text.", model.name());
  if (!options.drop_layers.empty() || options.memory != "full") {
    Graph changed = *graph;
    if (!options.drop_layers.empty()) set_drop_layers(changed, options.drop_layers);
    set_picking(changed, options, model.name());
    graph = std::make_shared<Graph>(std::move(changed));
  }
  plan::Job job{.prompt = request.prompt,
                .generate = request.generate,
                .depth = request.depth,
                .batch = request.batch,
                .context = std::max(request.workload_tokens(), options.context.value_or(0)),
                .kv = kv_format(options.kv),
                .chunk = options.chunk,
                .ranks = request.ranks,
                .link = request.link};
  if (options.quant || !model.is_gguf()) job.converted_bytes = model.file_bytes();
  const auto sparse = sparse_prompt({prefill_mode_named(options.prefill).value()}, request.prompt);
  if (sparse && !graph->drop_layers.empty()) {
    const plan::Job dense = job;
    job.kept = expected_kept(*graph, *sparse, keep_rate_of(*graph, request));
    job.scoring_rows = kept_edge;
    const auto seconds = [&](const plan::Job& tried) {
      return plan::estimate(*graph, device.hardware, tried).prefill.total.seconds();
    };
    if (options.prefill == "auto" && seconds(job) >= worthwhile_share * seconds(dense)) job = dense;
  }
  return {.model = model.name(),
          .quant = model.recipe(options.quant).value_or("as stored"),
          .device = device.name,
          .graph = graph,
          .hardware = device.hardware,
          .job = job,
          .estimate = plan::estimate(*graph, device.hardware, job),
          .by_ranks = by_ranks(*graph, device.hardware, job)};
}

std::string caveats_of(const plan::Hardware& hardware) {
  std::vector<std::string_view> parts;
  if (!hardware.describes_sluice)
    parts.emplace_back("These are the speeds of a typical engine, not of Sluice.");
  if (const auto obstacle = obstacle_on(hardware)) parts.push_back(obstacle->reason);
  if (!hardware.caveat.empty()) parts.push_back(hardware.caveat);
  return parts.empty() ? "" : fmt::format("{}: {}", hardware.name, fmt::join(parts, " "));
}

std::vector<std::string> assumptions_of(const plan::Plan& plan, const PlanRequest& request) {
  constexpr size_t long_prompt = 2048;
  const Graph& graph = *plan.graph;
  std::vector<std::string> notes;
  if (std::string caveats = caveats_of(plan.hardware); !caveats.empty())
    notes.push_back(std::move(caveats));
  try {
    if (plan.hardware.kind == "nvidia") cuda::check_support(graph);
  } catch (const Error& refusal) {
    notes.emplace_back(refusal.what());
  }
  if (plan.job.ranks > 1) {
    notes.push_back(fmt::format(
        "Ranks are joined at {} with a latency of {} (--link). Memory and arithmetic are those of "
        "one rank, and energy is that of all.",
        plan::quantity(8 * plan.job.link.rate, "bit/s"),
        plan::quantity(plan.job.link.latency, "s")));
  }
  if (request.options.threads && plan.device != "this")
    notes.emplace_back("--threads changes only the plans for --hardware this.");
  if (plan.job.prompt >= long_prompt && plan.job.generate > 0 && plan.job.depth == 0) {
    notes.push_back(fmt::format("Decoding after this prompt is slower: add --depth {} to see it.",
                                plan.job.prompt));
  }
  if (!plan.job.kept.empty()) {
    notes.push_back(fmt::format(
        "Sparse prefill is taken to keep {:.0f}% of the droppable tokens at each of the layers {} "
        "(--keep-rate), so that {} of {} reach the last. The true rate depends on the text.",
        100 * keep_rate_of(graph, request), fmt::join(graph.drop_layers, ","),
        with_commas(plan.job.kept.back()), with_commas(plan.job.prompt)));
  } else if (request.options.prefill != "dense" && plan.job.prompt > 0) {
    notes.push_back(
        graph.drop_layers.empty()
            ? fmt::format("{} cannot be read sparsely, so its plan is dense.", plan.model)
            : "Reading this prompt sparsely would save too little, so the plan is dense.");
  }
  if (plan.job.context > graph.trained_context && !graph.position_limit()) {
    notes.push_back(fmt::format("{} was trained on {} tokens; beyond them its answers may be poor.",
                                plan.model, with_commas(graph.trained_context)));
  }
  return notes;
}

}  // namespace sluice
