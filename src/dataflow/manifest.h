#pragma once

#include <filesystem>

#include "base/digest.h"
#include "dataflow/design.h"
#include "dataflow/selector/shape.h"
#include "runtime/weight_source.h"

namespace sluice::dataflow {

// Of everything in a design's folder.
constexpr int design_version = 1;

constexpr std::string_view manifest_file = "manifest.json";
constexpr std::string_view weights_file = "weights.bin";
constexpr std::string_view rtl_folder = "rtl";

// The weights' file is a header, and then each channel's image.
constexpr size_t weights_header_bytes = 4096;

// What a host must know to run a design.
struct Manifest {
  std::string model;
  std::optional<std::string> quant;  // none for a GGUF file's own formats
  std::string shape_hash;
  std::string weights_hash;
  std::string hardware;
  double clock_hz = 0;
  size_t context = 0;
  uint32_t identity = 0;  // in the ID register

  size_t channels = 0;
  size_t port_bits = 0;
  MemoryTiming timing;
  uint64_t channel_bytes = 0;  // that each needs
  uint64_t image_bytes = 0;    // at the start of each, from the weights' file
  std::string image_hash;

  Placement residual;
  Placement logits;
  Placement keys;
  Placement values;
  size_t cache_passes = 0;
  size_t pages = 0;

  // Predicted, to show progress.
  uint64_t row_cycles = 0;
  uint64_t head_cycles = 0;

  std::vector<std::string> rtl;  // its files, in order

  // Such a design has no weights and no tensors, and suits any model that needs the same of it.
  std::optional<SelectorShape> selector;
};

std::string to_text(const Manifest& manifest);
Manifest read_manifest(const std::filesystem::path& folder);

std::string hex(Digest digest);

// Together they cover all that a design's results depend on.
std::string shape_hash(const Graph& graph);
std::string weights_hash(const Graph& graph, const WeightSource& weights);

}  // namespace sluice::dataflow
