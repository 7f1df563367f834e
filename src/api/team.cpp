#include "api/team.h"

#include <algorithm>

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "api/model_memory.h"
#include "api/rank_place.h"
#include "base/machine.h"
#include "engine/fingerprint.h"
#include "models/quantisation.h"
#include "parallel/leader.h"
#include "parallel/wire.h"

namespace sluice {
namespace {

using parallel::Order;

// The facts that are digests, which would tell a person nothing.
constexpr std::string_view config_fact = "config";
constexpr std::string_view weights_fact = "weights";

std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string hex(const Digest& digest) { return fmt::format("{:016x}", digest.low); }

template <class Value>
std::string given(const std::optional<Value>& value) {
  return value ? fmt::to_string(*value) : "unset";
}

// Paths, --threads and --memory-limit are each machine's own.
Json settings_of(const ModelOptions& options, bool is_gguf) {
  return {
      {"--quant", options.quant.value_or(is_gguf ? "unset" : default_quantisation)},
      {"--kv", options.kv},
      {"--device", options.device},
      {"--chunk", given(options.chunk)},
      {"--context", given(options.context)},
      {"--prefill", options.prefill},
      {"--keep-mass", given(options.keep_mass)},
      {"--drop-layers",
       options.drop_layers.empty() ? "unset" : fmt::to_string(fmt::join(options.drop_layers, ","))},
      {"--memory", options.memory},
      {"--budget", given(options.budget)},
      {"--random-weights", options.random_weights ? "on" : "off"}};
}

Digest digest_of(const Config& config, const Graph& graph) {
  Digest digest = Digest().then_all(config.canonical_text());
  for (const Weight& weight : graph.weights)
    digest = digest.then_all(weight.name)
                 .then_all(weight.tensor_shape)
                 .then_all(traits(weight.format).name);
  // These may come from a memory method's own config.
  for (const Rotary& rotary : graph.rotaries) digest = digest.then_all(rotary.frequencies);
  for (const Node& node : graph.nodes) {
    if (const auto* op = std::get_if<Pick>(&node.op))
      digest = digest.then(op->budget).then_all(given(op->threshold));
    if (const auto* op = std::get_if<FastWeights>(&node.op)) digest = digest.then(op->chunk);
  }
  return digest;
}

// No rank reads all of a model, but each can read every vector and a row of every matrix.
Json sampled(const Graph& graph, const WeightSource& source) {
  Digest digest;
  std::vector<std::byte> bytes;
  for (const Weight& weight : graph.weights) {
    bytes.resize((weight.is_matrix() ? 1 : weight.rows) * row_bytes(weight.format, weight.columns));
    source.read(weight, weight.is_matrix() ? weight.rows / 2 : 0, bytes);
    digest = digest.then(bytes);
  }
  return {{"facts", {{weights_fact, hex(digest)}}}};
}

struct LoadOrder {
  Format kv;
  size_t pages;
  size_t max_rows;
  bool hashes;
};

struct Loaded {
  PageLayout layout;
  Digest weights;
};

std::unique_ptr<parallel::Member> load_share(const Graph& graph, parallel::World& world,
                                             const Host& host, const WeightSource& weights,
                                             ExecutorSettings settings) {
  auto member = std::make_unique<parallel::Member>(graph, world);
  settings.ranks = &world;
  member->executor =
      host.make_executor(member->share.graph, parallel::ShareWeights(weights), settings);
  return member;
}

}  // namespace

class Team::Follower {
 public:
  Follower(Team& team, const std::string& model)
      : team_(team), world_(*team.world_), model_(model) {}

  void run() {
    for (auto message = await_order(world_); message.order != Order::stop;
         message = await_order(world_)) {
      if (message.order == Order::describe) {
        answer_with([&] { return describe(); });
      } else if (message.order == Order::open) {
        answer_with([&] { return sampled(graph_, *(weights_ = memory_->weights(graph_))); });
      } else if (message.order == Order::load) {
        load(parallel::Unpacker(message.bytes).take<LoadOrder>());
      } else if (message.order == Order::measure) {
        parallel::answer(world_, std::to_string(sluice::peak_resident_bytes()));
      } else {
        obey(*member_, message);
      }
    }
  }

 private:
  // Rank 0 reports an error, so that one which all ranks have is shown once.
  template <class Work>
  void answer_with(const Work& work) {
    Json result;
    try {
      result = work();
    } catch (const Error& error) {
      result = {{"error", error.what()}};
    }
    parallel::answer(world_, text_of(result));
  }

  Json describe() {
    const ModelOptions& options = team_.options_;
    files_.emplace(model_, options);
    host_.emplace(options);
    graph_ = memory_.emplace(*files_, options).applied_to(files_->graph(options.quant));
    return team_.description(*files_, graph_, *host_);
  }

  void load(const LoadOrder& order) {
    const Fingerprint hashed(*weights_);
    member_ = load_share(graph_, world_, *host_, order.hashes ? hashed : *weights_,
                         {order.kv, order.pages, order.max_rows, team_.options_.threads.value()});
    parallel::answer(
        world_, parallel::Packer(Loaded{member_->executor->layout(), hashed.of_weights()}).bytes);
  }

  Team& team_;
  parallel::World& world_;
  const std::string& model_;
  std::optional<ModelFiles> files_;
  std::optional<Host> host_;
  std::optional<ModelMemory> memory_;
  Graph graph_;
  std::unique_ptr<const WeightSource> weights_;
  std::unique_ptr<parallel::Member> member_;
};

Team::Team(const parallel::Launch& launch, std::string program, ModelOptions& options,
           const parallel::LossReporter& report)
    : launch_(launch), program_(std::move(program)) {
  take_place(launch, options);
  world_ = parallel::join_world(launch, report);
  if (!leads()) {
    options.on_note = nullptr;
    options.on_download = nullptr;
  }
  options_ = options;
}

void Team::follow(const std::string& model) {
  try {
    Follower(*this, model).run();
  } catch (const Error& error) {
    fail("On {}: {}", world_->name(world_->own()), error.what());
  }
  world_->finish();
}

void Team::finish() {
  give_order(*world_, Order::stop);
  world_->finish();
}

Json Team::description(ModelFiles& files, const Graph& graph, const Host& host) const {
  Json facts = {{"the program", program_}};
  facts.update(settings_of(options_, files.is_gguf()));
  facts[config_fact] = hex(digest_of(files.config(), graph));
  const uint64_t limit = options_.memory_limit.value_or(
      host.is_gpu() ? UINT64_MAX : available_memory() / launch_.local_ranks);
  return {{"facts", facts}, {"room", std::min(limit, host.gpu_room().value_or(UINT64_MAX))}};
}

std::vector<Json> Team::compare_answers(const Json& own) {
  std::vector<Json> answers;
  for (const std::string& text : parallel::collect_answers(*world_, text_of(own))) {
    const std::string name = world_->name(answers.size());
    const Json& answer = answers.emplace_back(parse_json(text, "The answer of " + name));
    if (answer.contains("error")) fail("On {}: {}", name, answer["error"].get<std::string>());
    for (const auto& [fact, ours] : own["facts"].items()) {
      const std::string theirs = answer["facts"].value(fact, "unset");
      if (theirs == ours.get<std::string>()) continue;
      if (fact == config_fact || fact == weights_fact) {
        fail("The model on {} differs from that on {}, in its {}. Give every rank the same files.",
             name, world_->name(0), fact);
      }
      fail("On {} {} is {}, but on {} it is {}. Give every rank the same.", name, fact, theirs,
           world_->name(0), ours.get<std::string>());
    }
  }
  return answers;
}

Room::OfRanks Team::agree(ModelFiles& files, const Graph& graph, const Host& host) {
  give_order(*world_, Order::describe);
  const std::vector<Json> answers = compare_answers(description(files, graph, host));
  const auto room_of = [](const Json& answer) { return answer["room"].get<uint64_t>(); };
  const auto least = std::ranges::min_element(answers, {}, room_of);
  return {ranks(), room_of(*least), world_->name(least - answers.begin())};
}

std::unique_ptr<Executor> Team::load(const Graph& graph, const Host& host,
                                     const WeightSource& weights, const WeightSource& hashed,
                                     ExecutorSettings settings, Digest* fingerprint) {
  give_order(*world_, Order::open);
  compare_answers(sampled(graph, weights));
  const LoadOrder order{settings.kv, settings.pages, settings.max_rows, fingerprint != nullptr};
  give_order(*world_, Order::load, parallel::Packer(order).bytes);
  auto member = load_share(graph, *world_, host, hashed, settings);
  std::vector<PageLayout> layouts;
  for (const std::string& answer : parallel::collect_answers(
           *world_, parallel::Packer(Loaded{member->executor->layout()}).bytes)) {
    const auto loaded = parallel::Unpacker(answer).take<Loaded>();
    layouts.push_back(loaded.layout);
    if (fingerprint) *fingerprint = fingerprint->then(loaded.weights.high).then(loaded.weights.low);
  }
  return make_leader(std::move(member), std::move(layouts));
}

std::vector<uint64_t> Team::peak_resident_bytes() {
  give_order(*world_, Order::measure);
  std::vector<uint64_t> peaks;
  for (const std::string& answer :
       parallel::collect_answers(*world_, std::to_string(sluice::peak_resident_bytes())))
    peaks.push_back(std::stoull(answer));
  return peaks;
}

}  // namespace sluice
