#include "dataflow/emit/shell.h"

#include <fmt/ranges.h>

#include "dataflow/emit/axi.h"
#include "dataflow/manifest.h"

namespace sluice::dataflow {
namespace {

constexpr std::pair<std::string_view, std::string_view> library[] = {
#include "rtl_files.inc"
};

// The outputs of rtl/control.sv, with their widths, and those that say which rows are in memory.
constexpr std::pair<const char*, size_t> launch_signals[] = {
    {"start", 1},       {"layers", 9},           {"rows", 6},         {"logit_rows", 6},
    {"first_slot", 16}, {"first_logit_row", 16}, {"table_write", 1},  {"table_address", 18},
    {"table_data", 32}, {"block_allowed", 14},   {"head_allowed", 14}};
constexpr size_t base_bits = 52;

// Each module has a file of its name, and an instance begins an indented line.
void add_used_by(std::string_view user, std::vector<SourceFile>& files) {
  for (const auto& [path, text] : library) {
    const std::string name(path.substr(1));
    if (user.find(fmt::format("  {} ", name.substr(0, name.rfind('.')))) ==
            std::string_view::npos ||
        std::ranges::count(files, name, &SourceFile::name) > 0)
      continue;
    files.push_back({name, std::string(text)});
    add_used_by(text, files);
  }
}

}  // namespace

void add_port(Verilog& out, const PortHalf& half, const std::vector<PortClient>& clients,
              std::vector<std::string>& faults) {
  Verilog::Wiring wiring;
  for (const Pin& pin : (half.writes ? writing_pins : reading_pins)(half.port_bits)) {
    const std::string signal = channel_prefix(half.channel).append(pin.name);
    if (clients.empty() && pin.is_output) out.assign(signal, "'0");
    if (pin.name != "rdata" && pin.name != "rlast") wiring.emplace_back(pin.name, signal);
  }
  if (clients.empty()) return;
  // Each client has so many bits of the signal for each of its channels, or with 0 one for all.
  const auto join_clients = [&](const std::string& name, size_t bits) {
    std::vector<std::string> signals;
    for (const PortClient& client : clients) {
      signals.push_back(client.name + "_" + name);
      if (bits > 0 && client.channels > 1)
        signals.back() += fmt::format("[{}+:{}]", client.index * bits, bits);
    }
    wiring.emplace_back(name, concatenation(signals));
  };
  for (const char* name : {"request_valid", "request_ready", "word_valid"}) join_clients(name, 1);
  join_clients("request_data", 0);
  if (half.writes) {
    join_clients("word_ready", 1);
    join_clients("answered", 1);
    join_clients("word_data", half.port_bits);
  }
  const Module module = half.module(clients.size());
  wiring.emplace_back("base", fmt::format("bases[{}+:{}]", base_bits * half.channel, base_bits));
  wiring.emplace_back("fault", faults.emplace_back(module.name + "_fault"));
  out.declare(faults.back());
  out.instantiate(module, wiring);
}

void add_control(Verilog& out, const Module& control, const std::vector<std::string>& faults,
                 const std::string& block_finished, const std::string& head_finished) {
  out.comment("Control");
  Verilog::Wiring wiring = {{"bases", "bases"},
                            {"fault", "|" + concatenation(faults)},
                            {"block_finished", block_finished},
                            {"head_finished", head_finished}};
  out.declare("bases", base_bits * control.get("CHANNELS"));
  for (const auto& [name, bits] : launch_signals) {
    out.declare(name, bits);
    wiring.emplace_back(name, name);
  }
  for (const Pin& pin : control_pins())
    wiring.emplace_back(pin.name, fmt::format("{}{}", control_prefix, pin.name));
  out.instantiate(control, wiring);
}

std::vector<SourceFile> rtl_of(const Verilog& body, size_t channels, size_t port_bits) {
  std::vector<SourceFile> files;
  add_used_by("  numbers ", files);
  add_used_by(body.text(), files);
  std::vector<std::string> pins = {"input logic clk", "input logic rst"};
  for (const auto& [name, pin] : all_pins(channels, port_bits))
    pins.push_back((pin.is_output ? "output " : "input ") + declaration(name, pin.bits));
  files.push_back({fmt::format("{}.sv", top_name),
                   fmt::format("// Written by `sluice compile`, design format {}. `rst` is "
                               "synchronous and active high.\n"
                               "// verilator lint_off UNUSEDSIGNAL\n"
                               "module {} (\n    {}\n);\n{}endmodule\n",
                               design_version, top_name, fmt::join(pins, ",\n    "), body.text())});
  return files;
}

}  // namespace sluice::dataflow
