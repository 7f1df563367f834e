#include "models/quantisation.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/error.h"

namespace sluice {
namespace {

struct Recipe {
  std::string_view name;
  Format body;
  Format head;       // errors in the output head go straight into the logits
  Format sensitive;  // for the values and the down projections of some layers
};

constexpr Recipe recipes[] = {
    {"f32", Format::f32, Format::f32, Format::f32},
    {"f16", Format::f16, Format::f16, Format::f16},
    {"bf16", Format::bf16, Format::bf16, Format::bf16},
    {"q8_0", Format::q8_0, Format::q8_0, Format::q8_0},
    {"q4_0", Format::q4_0, Format::q6_k, Format::q4_0},
    {"q4_k_m", Format::q4_k, Format::q6_k, Format::q6_k},
};

const Recipe& recipe_named(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Recipe& recipe : recipes) {
    if (recipe.name == name) return recipe;
    known.push_back(recipe.name);
  }
  fail("--quant cannot be \"{}\". Choose from {}.", name, fmt::join(known, ", "));
}

// The layers that GGUF's Q4_K_M files favour: the first and last eighth, and every third between.
bool is_sensitive(const Weight& weight, size_t layers) {
  if (!weight.name.ends_with("v_proj.weight") && !weight.name.ends_with("down_proj.weight"))
    return false;
  const size_t layer = weight.layer.value();
  return layer < layers / 8 || layer >= 7 * layers / 8 || (layer - layers / 8) % 3 == 2;
}

// Rows that are not whole blocks get a format with smaller blocks and no less precision.
Format fitted(Format format, size_t columns) {
  if (columns % traits(format).block_values == 0) return format;
  if (format == Format::q4_k) return fitted(Format::q5_0, columns);
  if (format == Format::q6_k) return fitted(Format::q8_0, columns);
  return Format::f16;
}

}  // namespace

void check_quantisation(std::string_view name) { recipe_named(name); }

Graph quantised(Graph graph, std::string_view name) {
  const Recipe& recipe = recipe_named(name);
  for (Weight& weight : graph.weights) {
    if (!weight.is_matrix() || weight.stays_f32) continue;
    if (weight.trained_format && is_quantised(recipe.body)) {
      weight.format = *weight.trained_format;
      continue;
    }
    const Format wanted = !weight.layer                         ? recipe.head
                          : is_sensitive(weight, graph.depth()) ? recipe.sensitive
                                                                : recipe.body;
    weight.format = fitted(wanted, weight.columns);
  }
  return graph;
}

Graph with_stored_formats(Graph graph, const Tensors& tensors) {
  for (Weight& weight : graph.weights) {
    if (weight.is_matrix() && !weight.stays_f32)
      weight.format = tensors.at(weight.name).stored.format.value();
  }
  return graph;
}

void check_tensors(const Graph& graph, const Tensors& tensors, std::string_view model) {
  for (const Weight& weight : graph.weights) {
    const auto found = tensors.find(weight.name);
    if (found == tensors.end()) {
      fail(
          "{} has no tensor {}, which its configuration needs. Check that its files belong "
          "together.",
          model, weight.name);
    }
    const StoredTensor& stored = found->second.stored;
    if (!stored.format || (!weight.is_matrix() && is_quantised(*stored.format))) {
      fail(
          "{} stores {} as {}, which Sluice cannot read. Choose a file of F32, F16, BF16, Q8_0, "
          "Q4_0, Q4_1, Q5_0, Q5_1, Q2_K to Q6_K, IQ4_NL, IQ4_XS or MXFP4 tensors.",
          stored.file, stored.name, stored.type);
    }
    if (found->second.shape() != weight.tensor_shape) {
      fail(
          "{} has {} in the shape {}, but its configuration needs {}. Check that its files belong "
          "together.",
          model, stored.name, found->second.shape(), weight.tensor_shape);
    }
  }
}

}  // namespace sluice
