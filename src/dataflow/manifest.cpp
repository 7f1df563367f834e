#include "dataflow/manifest.h"

#include <nlohmann/json.hpp>

#include "dataflow/weight_rows.h"
#include "formats/json.h"
#include "graph/work.h"

namespace sluice::dataflow {
namespace {

template <class Shape, class Visit>
void for_each_selector_field(Shape& shape, Visit visit) {
  visit("/selector/method", shape.needs.method);
  visit("/selector/width", shape.needs.width);
  visit("/selector/vectors", shape.needs.vectors);
  visit("/selector/signed", shape.needs.is_signed);
  visit("/selector/rectifies", shape.needs.rectifies);
  visit("/selector/picks", shape.needs.picks);
  visit("/selector/lanes", shape.lanes);
  visit("/selector/port_bits", shape.port_bits);
  visit("/selector/chip_tokens", shape.chip_tokens);
  visit("/selector/index_tokens", shape.index_tokens);
  visit("/selector/sum_rows", shape.sum_rows);
}

// The one list of the file's fields, for both reading and writing.
template <class Record, class Visit>
void for_each_field(Record& manifest, Visit visit) {
  visit("/model", manifest.model);
  visit("/hardware", manifest.hardware);
  visit("/clock_hz", manifest.clock_hz);
  visit("/identity", manifest.identity);
  visit("/memory/channels", manifest.channels);
  visit("/memory/port_bits", manifest.port_bits);
  visit("/memory/words_a_cycle", manifest.timing.words_a_cycle);
  visit("/memory/latency_cycles", manifest.timing.latency);
  visit("/memory/channel_bytes", manifest.channel_bytes);
  visit("/rtl", manifest.rtl);
  if (manifest.selector) return for_each_selector_field(*manifest.selector, visit);
  visit("/shape_hash", manifest.shape_hash);
  visit("/weights_hash", manifest.weights_hash);
  visit("/context", manifest.context);
  visit("/memory/image_bytes", manifest.image_bytes);
  visit("/memory/image_hash", manifest.image_hash);
  for (const auto& [name, place] : {std::pair("residual", &manifest.residual),
                                    {"logits", &manifest.logits},
                                    {"keys", &manifest.keys},
                                    {"values", &manifest.values}}) {
    const std::string path = fmt::format("/tensors/{}/", name);
    visit(path + "first_channel", place->first_channel);
    visit(path + "channels", place->channels);
    visit(path + "fields", place->fields);
    visit(path + "field_bits", place->field_bits);
    visit(path + "base", place->base);
    visit(path + "words", place->words);
    visit(path + "stride", place->stride);
  }
  visit("/cache/passes", manifest.cache_passes);
  visit("/cache/pages", manifest.pages);
  visit("/predicted/row_cycles", manifest.row_cycles);
  visit("/predicted/head_cycles", manifest.head_cycles);
}

std::string checksum(const Json& json) { return hex(Digest().then_all(json.dump())); }

}  // namespace

std::string hex(Digest digest) { return fmt::format("{:016x}{:016x}", digest.high, digest.low); }

std::string to_text(const Manifest& manifest) {
  Json json = {{"version", design_version},
               {"format", manifest.quant ? Json(*manifest.quant) : Json()}};
  for_each_field(manifest, [&](const std::string& path, const auto& value) {
    json[Json::json_pointer(path)] = value;
  });
  json["checksum"] = checksum(json);
  return json.dump(2) + "\n";
}

Manifest read_manifest(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / manifest_file;
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    fail("{} has no {}. Name a folder that `sluice compile --out` wrote.", folder.string(),
         manifest_file);
  }
  Json json = read_json(path);
  if (json.contains("version") && json["version"] != design_version) {
    fail(
        "{} has format version {:.20}, but this Sluice reads version {}. Compile the design again.",
        path.string(), json["version"].dump(), design_version);
  }
  Manifest manifest;
  try {
    const std::string stated = json.at("checksum");
    json.erase("checksum");
    if (!json.at("format").is_null()) manifest.quant = json["format"];
    if (json.contains("selector")) manifest.selector.emplace();
    for_each_field(manifest, [&]<class Value>(const std::string& field, Value& value) {
      const Json& given = json.at(Json::json_pointer(field));
      // The library would cast it, which is undefined beyond the range of the type.
      if (std::is_integral_v<Value> && given.is_number_float()) {
        fail("{} in {} is not a whole number. Compile the design again.", field, path.string());
      }
      given.get_to(value);
    });
    if (stated == checksum(json)) return manifest;
  } catch (const Json::exception& error) {
    fail("{} is not the manifest of a design: {:.200}. Compile the design again.", path.string(),
         error.what());
  }
  fail("{} has been changed or damaged. Compile the design again.", path.string());
}

std::string shape_hash(const Graph& graph) {
  constexpr size_t far_position = 1000;
  Digest digest;
  const auto add = [&](auto... numbers) {
    digest = digest.then_all(std::array{static_cast<double>(numbers)...});
  };
  for (const Node& node : graph.nodes) {
    digest = digest.then_all(op_name(graph, node)).then_all(node.inputs).then(node.width);
    if (const auto* op = std::get_if<Scale>(&node.op)) add(op->factor);
    if (const auto* op = std::get_if<RmsNorm>(&node.op)) add(op->epsilon, op->offset);
    if (const auto* op = std::get_if<LayerNorm>(&node.op)) add(op->epsilon);
    if (const auto* op = std::get_if<Activate>(&node.op)) add(op->activation);
    if (const auto* op = std::get_if<Gate>(&node.op)) add(op->activation);
    if (const auto* op = std::get_if<Attention>(&node.op)) add(op->scale);
  }
  for (const Layer& layer : graph.layers) add(layer.cache.heads, layer.cache.window.value_or(0));
  for (const Rotary& rotary : graph.rotaries)
    digest = digest.then_all(turns_at(rotary, far_position));
  return hex(digest);
}

std::string weights_hash(const Graph& graph, const WeightSource& weights) {
  Digest digest;
  for (const Weight& weight : graph.weights) digest = digest.then_all(read_rows(weights, weight));
  return hex(digest);
}

}  // namespace sluice::dataflow
