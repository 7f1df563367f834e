#include "dataflow/emit/top.h"

#include <fmt/ranges.h>

#include "dataflow/emit/axi.h"
#include "dataflow/emit/verilog.h"
#include "dataflow/manifest.h"
#include "dataflow/printer.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

using Wiring = Verilog::Wiring;

constexpr std::pair<std::string_view, std::string_view> library[] = {
#include "rtl_files.inc"
};

// The outputs of rtl/control.sv, with their widths, and those that say which rows are in memory.
constexpr std::pair<const char*, size_t> launch_signals[] = {
    {"start", 1},       {"layers", 9},           {"rows", 6},         {"logit_rows", 6},
    {"first_slot", 16}, {"first_logit_row", 16}, {"table_write", 1},  {"table_address", 18},
    {"table_data", 32}, {"block_allowed", 14},   {"head_allowed", 14}};
constexpr size_t row_count_bits = 14;
constexpr size_t request_bits = 36;
constexpr size_t base_bits = 52;

std::string output_name(const Kernel& producer, size_t output) {
  return fmt::format("{}_out{}", producer.name, output);
}

// Several streams on one port lie side by side.
void join_streams(Wiring& wiring, const std::string& port,
                  const std::vector<std::string>& streams) {
  for (const char* part : {"_valid", "_ready", "_data"}) {
    std::vector<std::string> signals = streams;
    for (std::string& signal : signals) signal += part;
    if (!signals.empty()) wiring.emplace_back(port + part, concatenation(signals));
  }
}

// Empty where all inputs share the port `in`.
std::vector<std::string> input_ports(const Kernel& kernel) {
  if (kernel.as<Multiply>()) return {"in", "weights"};
  if (kernel.as<Rotate>()) return {"in", "turns"};
  if (kernel.as<Attend>()) return {"queries", "keys", "values"};
  return {};
}

Wiring walking(const Kernel& kernel, const std::string& first_row) {
  return {{"start", "start"},
          {"layers", kernel.is_in_head ? "9'd1" : "layers"},
          {"rows", kernel.is_in_head ? "logit_rows" : "rows"},
          {"first_row", first_row}};
}

class Top {
 public:
  Top(const Design& design, uint32_t identity) : design_(design), fabric_(design.board.fabric) {
    for (const Kernel& kernel : design.kernels) add_kernel(kernel);
    for (size_t channel = 0; channel < fabric_.channels; ++channel) {
      out_.comment(fmt::format("Channel {}", channel));
      add_port(channel, false);
      add_port(channel, true);
    }
    add_control(identity);
  }

  std::string text() const {
    std::vector<std::string> pins = {"input logic clk", "input logic rst"};
    for (const auto& [name, pin] : all_pins(fabric_.channels, fabric_.port_bits))
      pins.push_back((pin.is_output ? "output " : "input ") + declaration(name, pin.bits));
    return fmt::format(
        "// Written by `sluice compile`, design format {}. `rst` is synchronous and active high.\n"
        "// verilator lint_off UNUSEDSIGNAL\n"
        "module {} (\n    {}\n);\n{}endmodule\n",
        design_version, top_name, fmt::join(pins, ",\n    "), out_.text());
  }

 private:
  std::string declared_stream(const std::string& name, const Itensor& type) {
    out_.declare(name + "_valid");
    out_.declare(name + "_ready");
    out_.declare(name + "_data", type.token_bits());
    return name;
  }

  // Joins a port to a new signal that is named after it.
  void join_new(Wiring& wiring, const Kernel& kernel, const std::string& port, size_t bits) {
    wiring.emplace_back(port, kernel.name + "_" + port);
    out_.declare(wiring.back().second, bits);
  }

  void add_kernel(const Kernel& kernel) {
    out_.comment(fmt::format("{} = {}", kernel.name, describe(design_, kernel)));
    const Signature types = signature(design_, kernel);
    std::vector<std::string> inputs;
    for (size_t i = 0; i < types.inputs.size(); ++i) {
      const Port from = kernel.inputs[i].from;
      inputs.push_back(declared_stream(fifo_name(kernel, i), types.inputs[i]));
      Wiring ends;
      join_streams(ends, "in", {output_name(design_.kernels[from.kernel], from.index)});
      join_streams(ends, "out", {inputs.back()});
      out_.instantiate(link_of(design_, kernel, i), ends);
    }
    std::vector<std::string> outputs;
    outputs.reserve(types.outputs.size());
    for (const Itensor& type : types.outputs)
      outputs.push_back(declared_stream(output_name(kernel, outputs.size()), type));

    Wiring wiring = kernel.is_mover()     ? add_runs(kernel)
                    : kernel.as<Attend>() ? walking(kernel, "first_slot")
                                          : Wiring{};
    const std::vector<std::string> ports = input_ports(kernel);
    if (ports.empty()) join_streams(wiring, "in", inputs);
    for (size_t i = 0; i < ports.size(); ++i) join_streams(wiring, ports[i], {inputs[i]});
    join_streams(wiring, "out", outputs);
    if (kernel.is_mover()) join_channels(wiring, kernel);
    out_.instantiate(module_of(design_, kernel), wiring);
  }

  std::string finished(TensorId tensor) const {
    return design_.kernels[design_.writer_of(tensor).value()].name + "_finished";
  }

  // How many rows a mover may go through.
  std::string allowed(const Kernel& mover) const {
    const auto* load = mover.as<Load>();
    if (!load || design_.tensors[load->tensor].is_constant()) return "14'h3fff";
    if (load->tensor != Design::residual) return finished(load->tensor);
    return mover.is_in_head ? "head_allowed" : "block_allowed";
  }

  // Returns the mover's end of the runs.
  Wiring add_runs(const Kernel& mover) {
    const Tensor::Kind kind = design_.tensor_of(mover).kind;
    Wiring runs;
    join_new(runs, mover, "run_valid", 1);
    join_new(runs, mover, "run_ready", 1);
    join_new(runs, mover, "run_address", 32);
    join_new(runs, mover, "run_words", 32);
    join_new(runs, mover, "run_ends_row", 1);
    Wiring wiring = walking(mover, kind != Tensor::Kind::rows ? "first_slot"
                                   : mover.is_in_head         ? "first_logit_row"
                                                              : "16'd0");
    wiring.emplace_back("allowed", allowed(mover));
    if (kind == Tensor::Kind::cache) {
      for (const char* port : {"table_write", "table_address", "table_data"})
        wiring.emplace_back(port, port);
    }
    wiring.insert(wiring.end(), runs.begin(), runs.end());
    out_.instantiate(runs_of(design_, mover), wiring);
    if (mover.as<Load>()) runs.pop_back();
    return runs;
  }

  void join_channels(Wiring& wiring, const Kernel& mover) {
    const Placement& place = design_.tensor_of(mover).place;
    for (const char* port : {"request_valid", "request_ready", "word_valid"})
      join_new(wiring, mover, port, place.channels);
    join_new(wiring, mover, "request_data", request_bits);
    if (mover.as<Load>()) {
      std::vector<std::string> words;
      words.reserve(place.channels);
      for (size_t i = 0; i < place.channels; ++i)
        words.push_back(channel_prefix(place.first_channel + i) + "rdata");
      wiring.emplace_back("word_data", concatenation(words));
      return;
    }
    wiring.emplace_back("start", "start");
    join_new(wiring, mover, "finished", row_count_bits);
    join_new(wiring, mover, "word_ready", place.channels);
    join_new(wiring, mover, "answered", place.channels);
    join_new(wiring, mover, "word_data", place.channels * fabric_.port_bits);
  }

  void add_port(size_t channel, bool writes) {
    const ChannelPort port = port_of(design_, channel, writes);
    Wiring wiring;
    for (const Pin& pin : (writes ? writing_pins : reading_pins)(fabric_.port_bits)) {
      const std::string signal = channel_prefix(channel).append(pin.name);
      if (port.clients.empty() && pin.is_output) out_.assign(signal, "'0");
      if (pin.name != "rdata" && pin.name != "rlast") wiring.emplace_back(pin.name, signal);
    }
    if (port.clients.empty()) return;
    // Each client has so many bits of the signal for each of its channels, or with 0 one for all.
    const auto join_clients = [&](const std::string& name, size_t bits) {
      std::vector<std::string> signals;
      for (const KernelId id : port.clients) {
        const Placement& place = design_.tensor_of(design_.kernels[id]).place;
        signals.push_back(design_.kernels[id].name + "_" + name);
        if (bits > 0 && place.channels > 1)
          signals.back() += fmt::format("[{}+:{}]", (channel - place.first_channel) * bits, bits);
      }
      wiring.emplace_back(name, concatenation(signals));
    };
    for (const char* name : {"request_valid", "request_ready", "word_valid"}) join_clients(name, 1);
    join_clients("request_data", 0);
    if (writes) {
      join_clients("word_ready", 1);
      join_clients("answered", 1);
      join_clients("word_data", fabric_.port_bits);
    }
    wiring.emplace_back("base", fmt::format("bases[{}+:{}]", base_bits * channel, base_bits));
    wiring.emplace_back("fault", faults_.emplace_back(port.module.name + "_fault"));
    out_.declare(faults_.back());
    out_.instantiate(port.module, wiring);
  }

  void add_control(uint32_t identity) {
    out_.comment("Control");
    Wiring wiring = {{"bases", "bases"},
                     {"fault", "|" + concatenation(faults_)},
                     {"block_finished", finished(Design::residual)},
                     {"head_finished", finished(Design::logits)}};
    out_.declare("bases", base_bits * fabric_.channels);
    for (const auto& [name, bits] : launch_signals) {
      out_.declare(name, bits);
      wiring.emplace_back(name, name);
    }
    for (const Pin& pin : control_pins())
      wiring.emplace_back(pin.name, fmt::format("{}{}", control_prefix, pin.name));
    out_.instantiate(control_of(design_, identity), wiring);
  }

  const Design& design_;
  const plan::Fabric& fabric_;
  Verilog out_;
  std::vector<std::string> faults_;
};

}  // namespace

std::vector<SourceFile> rtl_of(const Design& design, uint32_t identity) {
  std::vector<SourceFile> files;
  for (const auto& [path, text] : library) {
    const bool is_package = path == "/numbers.sv";
    files.insert(is_package ? files.begin() : files.end(),
                 {std::string(path.substr(1)), std::string(text)});
  }
  files.push_back({fmt::format("{}.sv", top_name), Top(design, identity).text()});
  return files;
}

}  // namespace sluice::dataflow
