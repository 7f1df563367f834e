#include "dataflow/emit/top.h"

#include "dataflow/emit/axi.h"
#include "dataflow/emit/shell.h"
#include "dataflow/printer.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

using Wiring = Verilog::Wiring;

constexpr size_t row_count_bits = 14;
constexpr size_t request_bits = 36;

std::string output_name(const Kernel& producer, size_t output) {
  return fmt::format("{}_out{}", producer.name, output);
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
      add_channel(channel, false);
      add_channel(channel, true);
    }
    add_control(out_, control_of(design, identity), faults_, finished(Design::residual),
                finished(Design::logits));
  }

  const Verilog& body() const { return out_; }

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

  void add_channel(size_t channel, bool writes) {
    std::vector<PortClient> clients;
    for (const KernelId id : port_of(design_, channel, writes).clients) {
      const Placement& place = design_.tensor_of(design_.kernels[id]).place;
      clients.push_back({design_.kernels[id].name, place.channels, channel - place.first_channel});
    }
    add_port(out_, {channel, fabric_.port_bits, writes}, clients, faults_);
  }

  const Design& design_;
  const plan::Fabric& fabric_;
  Verilog out_;
  std::vector<std::string> faults_;
};

}  // namespace

Verilog top_of(const Design& design, uint32_t identity) { return Top(design, identity).body(); }

}  // namespace sluice::dataflow
