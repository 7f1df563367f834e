#include "dataflow/emit/verilog.h"

#include <fmt/ranges.h>

#include "dataflow/emit/module_costs.h"

namespace sluice::dataflow {
namespace {

template <class Words>
std::string words_literal(const Words& words) {
  std::string text = fmt::format("{}'h", 32 * words.size());
  for (size_t i = words.size(); i-- > 0;)
    text += fmt::format("{:08x}{}", static_cast<uint32_t>(words[i]), i > 0 ? "_" : "");
  return text;
}

std::string literal(const Parameter& parameter) {
  return std::visit(
      Overloaded{[](uint64_t number) {
                   return fmt::format("{}{}", number <= INT32_MAX ? "" : "64'd", number);
                 },
                 [](Ram ram) {
                   return fmt::format("\"{}\"", std::array{"distributed", "block",
                                                           "ultra"}[static_cast<size_t>(ram)]);
                 },
                 [](const Curve& curve) { return words_literal(curve.pieces); },
                 [](const Numbers& numbers) { return words_literal(numbers); },
                 [](const LayerMask& mask) {
                   std::string bits;
                   for (const bool is_set : mask) bits.insert(0, is_set ? "1" : "0");
                   return fmt::format("{}'b{:0>1}", max_layers, bits);
                 }},
      parameter);
}

}  // namespace

std::string declaration(const std::string& signal, size_t bits) {
  return bits == 1 ? "logic " + signal : fmt::format("logic [{}:0] {}", bits - 1, signal);
}

std::string concatenation(const std::vector<std::string>& signals) {
  if (signals.size() == 1) return signals[0];
  return fmt::format("{{{}}}", fmt::join(signals.rbegin(), signals.rend(), ", "));
}

void join_streams(Verilog::Wiring& wiring, const std::string& port,
                  const std::vector<std::string>& streams) {
  for (const char* part : {"_valid", "_ready", "_data"}) {
    std::vector<std::string> signals = streams;
    for (std::string& signal : signals) signal += part;
    if (!signals.empty()) wiring.emplace_back(port + part, concatenation(signals));
  }
}

void Verilog::declare(const std::string& signal, size_t bits) {
  declarations_ += fmt::format("  {};\n", declaration(signal, bits));
}

void Verilog::assign(const std::string& signal, const std::string& value) {
  body_ += fmt::format("  assign {} = {};\n", signal, value);
}

void Verilog::comment(const std::string& text) { body_ += fmt::format("\n  // {}\n", text); }

void Verilog::instantiate(const Module& module, const Wiring& wiring) {
  const Resources predicted = resources_of(module);
  resources_ += predicted;
  std::vector<std::string> figures;
  for (const auto& [name, key, member] : plan::resource_kinds)
    figures.push_back(fmt::format("{} {}", key, std::round(2 * predicted.*member) / 2));
  std::vector<std::string> parameters;
  parameters.reserve(module.parameters.size());
  for (const auto& [name, value] : module.parameters)
    parameters.push_back(fmt::format(".{}({})", name, literal(value)));
  body_ +=
      fmt::format("  // Predicted: {}\n  {} #({}) {} (\n      .clk, .rst", fmt::join(figures, ", "),
                  module.type, fmt::join(parameters, ", "), module.name);
  for (const auto& [port, signal] : wiring) body_ += fmt::format(",\n      .{}({})", port, signal);
  body_ += "\n  );\n";
}

}  // namespace sluice::dataflow
