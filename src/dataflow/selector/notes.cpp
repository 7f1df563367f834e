#include "dataflow/selector/notes.h"

#include "dataflow/registers.h"

namespace sluice::dataflow {
namespace {

constexpr auto common_text = R"(# Registers and memory

Design format {version}: a selector for `--memory {method}`. The registers are 32 bits wide, on
AXI4-Lite (`s_axi_control_*`). Writes are whole words, and are ignored while the design is busy.

| Address | Name | Access | Meaning |
|---|---|---|---|
| {id:#04x} | ID | read | {identity:#010x} for this design |
| {status:#04x} | STATUS | both | Write 1 to start. Bit 0: busy. Bit 1: memory answered with an error. |
| {layers:#04x} | | write | 1 |
| {rows:#04x} | SEARCHES | write | 1 to {most_searches} |
| {logit_rows:#04x} | | write | 0 |
| {first_slot:#04x} | ORDERS | write | 1 to {most_orders} |
| {cycles:#04x} | CYCLES | read | Of the last launch: 64 bits, the low word first |
| {base:#x} + 8c | BASE | write | Where channel c's memory begins: 64 bits, a multiple of 4,096 |

Each of the {lanes} lanes has a channel (`m_axi_N_*`) of {channel_bytes} bytes. Addresses count tokens of
32 bytes, and an order reads the same ones from every lane. The index lies below {orders_at:#x}, and the
chip has room for a copy of what lies below {chip_tokens:#x}.

A launch carries out the orders at {orders_at:#x} of lane 0. Search s leaves {kept} indices of 32 bits at
{picks_at:#x} + {pick_stride}s of lane 0, the best last. A place that stayed empty has {no_pick:#x}.

| An order's word | Meaning |
|---|---|
| 0, 1 | the address, and the number of tokens |
| 2 | the index of its first entry or passage |
| 3, 4 | only indices from the one and below the other may be picked |
| 5 | what a term's impacts are multiplied by, below 65,536 |
| 6 | 1: read the chip's copy. 2: make that copy while reading. 4: special. 8: end the search |

A search ends with an order of one token, whose word 6 is 9 and whose others are 0.

)";

constexpr auto entries_text =
    R"(A search begins with a special order, which reads its {vectors} queries from lane 0. Each is {tokens} tokens of
signed bytes, and one with its weight in the first byte. Sluice puts them at {queries_at:#x}.

Entries are dealt to the lanes in turn, and lie in chunks: a token with the upper halves of 16 float
steps, and then 16 entries of {tokens} tokens. An order begins at a chunk, and ends with a whole entry.
)";

constexpr auto postings_text =
    R"(Passages are scored in tiles of {tile}. In a tile, passage p has row p / {banks} of bank p % {banks}. A token of
lane l has a posting for each of the banks 4l to 4l + 3: 32 bits of impact, and then 32 of row.

After a tile's terms comes an order whose word 6 is 5, with a token for each row. It offers the sums
and clears them. One such order, for all {rows} rows, must clear them before the first search.
)";

}  // namespace

std::string selector_register_map(const Manifest& manifest) {
  using fmt::arg;
  const SelectorShape& shape = manifest.selector.value();
  const std::string common = fmt::format(
      common_text, arg("version", design_version), arg("method", shape.needs.method),
      arg("id", registers::id), arg("identity", manifest.identity),
      arg("status", registers::status), arg("layers", registers::layers),
      arg("rows", registers::rows), arg("most_searches", most_searches),
      arg("logit_rows", registers::logit_rows), arg("first_slot", registers::first_slot),
      arg("most_orders", with_commas(most_orders)), arg("cycles", registers::cycles),
      arg("base", registers::base(0)), arg("lanes", shape.lanes),
      arg("channel_bytes", with_commas(manifest.channel_bytes)),
      arg("orders_at", shape.orders_at()), arg("chip_tokens", shape.chip_tokens),
      arg("kept", shape.kept()), arg("picks_at", shape.picks_at(0)),
      arg("pick_stride", shape.picks_at(1) - shape.picks_at(0)), arg("no_pick", no_pick));
  if (shape.needs.has_postings()) {
    return common +
           fmt::format(postings_text, arg("tile", with_commas(shape.banks() * shape.sum_rows)),
                       arg("banks", shape.banks()), arg("rows", with_commas(shape.sum_rows)));
  }
  return common + fmt::format(entries_text, arg("vectors", shape.needs.vectors),
                              arg("tokens", shape.entry_tokens()),
                              arg("queries_at", shape.queries_at(0)));
}

}  // namespace sluice::dataflow
