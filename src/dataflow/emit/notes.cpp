#include "dataflow/emit/notes.h"

#include <fmt/ranges.h>

#include "dataflow/emit/shell.h"
#include "dataflow/registers.h"

namespace sluice::dataflow {
namespace {

constexpr auto not_run = "# NOT RUN: Sluice's tests have never given this file to Vivado.";

constexpr auto register_text = R"(# Registers and memory

Design format {version}. The registers are 32 bits wide, on AXI4-Lite (`s_axi_control_*`). Writes are
whole words, and are ignored while the design is busy.

| Address | Name | Access | Meaning |
|---|---|---|---|
| {id:#04x} | ID | read | {identity:#010x} for this design |
| {status:#04x} | STATUS | both | Write 1 to start. Bit 0: busy. Bit 1: memory answered with an error. |
| {layers:#04x} | LAYERS | write | {layer_count} for the whole model |
| {rows:#04x} | ROWS | write | 1 to {launch_rows} rows of one sequence |
| {logit_rows:#04x} | LOGIT_ROWS | write | So many of the last rows go through the head. |
| {first_slot:#04x} | FIRST_SLOT | write | The first row's position; the last row's is below {context}. |
| {cycles:#04x} | CYCLES | read | Of the last launch: 64 bits, the low word first |
| {base:#x} + 8c | BASE | write | Where channel c's memory begins: 64 bits, a multiple of 4,096 |
| {page:#x} + 4096l + 4e | PAGE | write | The page, below {pages}, with slots 64e to 64e + 63 of layer l |

## A launch

1. Once: give each of the {channels} channels (`m_axi_N_*`) {channel_bytes} bytes, and write its BASE.
   After a header of {header} bytes, {weights} has the first {image_bytes} bytes of each in turn.
2. Write the PAGE entries that have changed, and each row's input to `residual`. That is what the
   model's first layer takes: the token's embedding from the checkpoint, with GPT-2's position
   embedding added or Gemma's scale applied.
3. Write LAYERS, ROWS, LOGIT_ROWS and FIRST_SLOT, start, and wait until the design is not busy.
4. Read the last LOGIT_ROWS rows of `logits`.

Row r of either tensor begins at its base plus r strides. Its values are dealt to its channels in turn,
a word of {port_bytes} bytes to each. A value is 64 bits, little-endian, of which the low 40 are a
signed number with 18 bits after the point.

| Tensor | Channels | Base (words) | Words a row | Stride (words) |
|---|---|---|---|---|
)";

constexpr auto script_text =
    R"(# Packages the design as an IP: vivado -mode batch -source package.tcl
# Design format {version}.
{not_run}
set here [file dirname [file normalize [info script]]]
create_project -force sluice [file join $here vivado] -part {{{part}}}
foreach name {{{files}}} {{
  add_files -norecurse [list [file join $here {rtl} $name]]
}}
add_files -fileset constrs_1 -norecurse [list [file join $here constraints.xdc]]
set_property top {top} [current_fileset]
ipx::package_project -root_dir [file join $here ip] -vendor sluice -library dataflow -import_files
set core [ipx::current_core]
foreach bus [ipx::get_bus_interfaces *_axi_* -of_objects $core] {{
  ipx::associate_bus_interfaces -busif [get_property NAME $bus] -clock clk $core
}}
ipx::save_core $core
)";

}  // namespace

std::string register_map(const Design& design, const Manifest& manifest) {
  using fmt::arg;
  std::string text = fmt::format(
      register_text, arg("version", design_version), arg("id", registers::id),
      arg("identity", manifest.identity), arg("status", registers::status),
      arg("layers", registers::layers), arg("layer_count", design.layers.count()),
      arg("rows", registers::rows), arg("launch_rows", launch_rows),
      arg("logit_rows", registers::logit_rows), arg("first_slot", registers::first_slot),
      arg("context", with_commas(design.context)), arg("cycles", registers::cycles),
      arg("base", registers::base(0)), arg("page", registers::page(0, 0)),
      arg("pages", with_commas(manifest.pages)), arg("channels", manifest.channels),
      arg("channel_bytes", with_commas(manifest.channel_bytes)),
      arg("header", with_commas(weights_header_bytes)), arg("weights", weights_file),
      arg("image_bytes", with_commas(manifest.image_bytes)),
      arg("port_bytes", manifest.port_bits / 8));
  for (const TensorId id : {Design::residual, Design::logits}) {
    const Tensor& tensor = design.tensors[id];
    const Placement& place = tensor.place;
    text += fmt::format("| `{}` | {} to {} | {:#x} | {} | {} |\n", tensor.name, place.first_channel,
                        place.first_channel + place.channels - 1, place.base, place.words,
                        place.stride);
  }
  return text;
}

std::string vivado_script(const Board& board, const Manifest& manifest) {
  using fmt::arg;
  return fmt::format(script_text, arg("version", design_version), arg("not_run", not_run),
                     arg("part", board.fabric.part),
                     arg("files", fmt::format("{}", fmt::join(manifest.rtl, " "))),
                     arg("rtl", rtl_folder), arg("top", top_name));
}

std::string vivado_constraints(const Board& board, std::span<const Kernel> kernels) {
  std::string text =
      fmt::format("# Design format {}.\n{}\ncreate_clock -period {:.3f} [get_ports clk]\n",
                  design_version, not_run, 1e9 / board.clock);
  if (board.fabric.dies == 1) return text;
  for (const Kernel& kernel : kernels) {
    text += fmt::format("set_property USER_SLR_ASSIGNMENT SLR{} [get_cells {}]\n", kernel.die,
                        kernel.name);
  }
  return text;
}

}  // namespace sluice::dataflow
