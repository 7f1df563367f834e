#pragma once

#include "dataflow/emit/verilog.h"

// What every design's top level has: the channels' ports, the registers and the library.
namespace sluice::dataflow {

constexpr std::string_view top_name = "sluice_top";

// A reader or a writer, whose signals are named after it.
struct PortClient {
  std::string name;
  size_t channels = 1;
  size_t index = 0;  // of this channel among those
};

// The clients come by priority. It adds the signal for its errors to `faults`.
void add_port(Verilog& out, const PortHalf& half, const std::vector<PortClient>& clients,
              std::vector<std::string>& faults);

// Declares the outputs of rtl/control.sv under their own names. The last two count finished rows.
void add_control(Verilog& out, const Module& control, const std::vector<std::string>& faults,
                 const std::string& block_finished, const std::string& head_finished);

struct SourceFile {
  std::string name;
  std::string text;
};

// The modules that it uses and then the top level, in an order that every tool can read them in.
std::vector<SourceFile> rtl_of(const Verilog& body, size_t channels, size_t port_bits);

}  // namespace sluice::dataflow
