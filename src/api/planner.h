#pragma once

#include "formats/config.h"
#include "plan/plan.h"
#include "sluice/options.h"

namespace sluice {

// A model's shape, without its weights.
class ModelShape {
 public:
  // From the Hub it fetches only the config, or the GGUF header.
  ModelShape(const std::string& name, ModelOptions options);

  // A model that comes as a GGUF file made by the recipe `stored`, or else as safetensors.
  ModelShape(std::string name, const Config& config, const std::optional<std::string>& stored);

  const std::string& name() const { return name_; }
  bool is_gguf() const { return is_gguf_; }
  uint64_t file_bytes() const { return file_bytes_; }

  // Without `quant`, as `run` would choose. A GGUF file's own formats may follow no recipe.
  std::optional<std::string> recipe(const std::optional<std::string>& quant) const;
  std::shared_ptr<const Graph> graph(const std::optional<std::string>& quant) const;

 private:
  std::string name_;
  std::optional<std::string> quant_;  // of `graph_`
  std::shared_ptr<const Graph> graph_;
  bool is_gguf_ = false;
  uint64_t file_bytes_ = 0;
};

// What is asked of every model and device in a comparison.
struct PlanRequest {
  ModelOptions options;
  size_t prompt = 0;
  size_t generate = 0;
  size_t depth = 0;
  size_t batch = 1;
  std::optional<double> keep_rate;  // of the droppable tokens, at each drop layer
  size_t ranks = 1;
  plan::Link link;

  size_t workload_tokens() const { return std::max(prompt, generate > 0 ? depth + generate : 0); }
};

constexpr size_t max_batch = 1024;

// For a caller that has no flags to check them.
void check_workload(const PlanRequest& request);

struct Device {
  std::string name;  // "this", a shipped device or a file, as the user wrote it
  plan::Hardware hardware;
};

// --memory-limit takes the place of the device's own memory.
Device open_device(const std::string& name, const ModelOptions& options);

plan::Plan make_plan(const ModelShape& model, const Device& device, const PlanRequest& request);

// One line, or none.
std::string caveats_of(const plan::Hardware& hardware);

// What the reader of its figures should know.
std::vector<std::string> assumptions_of(const plan::Plan& plan, const PlanRequest& request);

}  // namespace sluice
