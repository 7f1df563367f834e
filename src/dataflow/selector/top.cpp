#include "dataflow/selector/top.h"

#include <bit>
#include <cmath>
#include <map>

#include "dataflow/emit/axi.h"
#include "dataflow/emit/shell.h"
#include "dataflow/passes/passes.h"

namespace sluice::dataflow {
namespace {

using Wiring = Verilog::Wiring;

// As rtl/numbers.sv has them.
constexpr size_t note_bits = 3 + 16 + 3 * index_bits;
constexpr size_t order_bits = note_bits + 1 + 2 * index_bits;
constexpr size_t token_bits = 8 * token_bytes;

constexpr size_t uram_depth = 4096;
constexpr size_t bram_depth = 512;
constexpr size_t lutram_depth = 32;

Ram ram_for(size_t depth) {
  return depth >= uram_depth ? Ram::ultra : depth > 2 * lutram_depth ? Ram::block : Ram::lut;
}

size_t log2_of(size_t count) { return std::bit_width(count - 1); }

class Top {
 public:
  Top(const SelectorShape& shape, uint32_t identity) : shape_(shape) {
    add_fetching();
    add_scoring();
    add_writing();
    add_ports();
    add_control(
        out,
        {"control", "registers", {{"CHANNELS", shape.lanes}, {"IDENTITY", uint64_t{identity}}}},
        faults_, "picks_finished", "14'd0");
  }

  Verilog out;

 private:
  // Declares a stream that a module gives.
  Wiring giving(const std::string& name, size_t bits, Wiring wiring = {}) {
    out.declare(name + "_valid");
    out.declare(name + "_ready");
    out.declare(name + "_data", bits);
    bits_[name] = bits;
    join_streams(wiring, "out", {name});
    return wiring;
  }

  // Takes a stream through a link.
  Wiring taking(const std::string& name, size_t depth, Wiring wiring,
                const std::string& port = "in") {
    Wiring ends = giving(name + "_linked", bits_.at(name));
    join_streams(ends, "in", {name});
    out.instantiate({"link",
                     name + "_link",
                     {{"WIDTH", bits_.at(name)}, {"DEPTH", depth}, {"STYLE", Ram::lut}}},
                    ends);
    join_streams(wiring, port, {name + "_linked"});
    return wiring;
  }

  // Joins ports to new signals that are named after them.
  void join_new(Wiring& wiring, const std::string& owner,
                std::initializer_list<std::pair<const char*, size_t>> ports) {
    for (const auto& [port, bits] : ports) {
      wiring.emplace_back(port, fmt::format("{}_{}", owner, port));
      out.declare(wiring.back().second, bits);
    }
  }

  // Returns its end of the runs.
  Wiring add_mover(const std::string& type, const std::string& name, size_t channels, size_t depth,
                   Wiring wiring) {
    Wiring runs;
    join_new(runs, name,
             {{"run_valid", 1}, {"run_ready", 1}, {"run_address", 32}, {"run_words", 32}});
    if (type == "writer") join_new(runs, name, {{"run_ends_row", 1}});
    wiring.insert(wiring.end(), runs.begin(), runs.end());
    join_new(wiring, name,
             {{"request_valid", channels},
              {"request_ready", channels},
              {"request_data", 36},
              {"word_valid", channels}});
    const size_t port = shape_.port_bits;
    out.instantiate({type,
                     name,
                     {{"PORT", port},
                      {"CHANNELS", channels},
                      {"STORED", port},
                      {"BITS", port},
                      {"FIELDS", size_t{1}},
                      {"WIDTH", channels * port},
                      {"DEPTH", depth},
                      {"STYLE", ram_for(depth)}}},
                    wiring);
    return runs;
  }

  Wiring add_reader(const std::string& name, size_t channels, size_t depth) {
    std::vector<std::string> words(channels);
    for (size_t i = 0; i < channels; ++i) words[i] = channel_prefix(i) + "rdata";
    return add_mover("reader", name, channels, depth,
                     giving(name + "_words", channels * shape_.port_bits,
                            {{"word_data", concatenation(words)}}));
  }

  void add_gather(const std::string& from, const std::string& to, size_t bits) {
    out.instantiate({"gather", to, {{"WIDTH", bits_.at(from)}, {"PARTS", bits / bits_.at(from)}}},
                    taking(from, 0, giving(to, bits)));
  }

  void add_fetching() {
    out.comment("The orders, and the index that they name");
    add_reader("orders", 1, 2 * lutram_depth);
    out.assign("orders_run_valid", "start");
    out.assign("orders_run_address", std::to_string(shape_.orders_at() * shape_.parts()));
    out.assign("orders_run_words", fmt::format("32'(first_slot) << {}", log2_of(shape_.parts())));
    add_gather("orders_words", "whole_orders", token_bits);
    const Wiring runs = add_reader("index", shape_.lanes, bram_depth);
    out.instantiate({"dispatch", "dispatcher", {{"PARTS", shape_.parts()}}},
                    taking("whole_orders", 0, giving("dispatched", order_bits, runs)));
    out.instantiate(
        {"tiers",
         "memories",
         {{"LANES", shape_.lanes},
          {"PARTS", shape_.parts()},
          {"DEPTH", shape_.chip_tokens},
          {"STYLE", ram_for(shape_.chip_tokens)}}},
        taking("dispatched", 2 * lutram_depth,
               taking("index_words", 0, giving("tokens", note_bits + shape_.lanes * token_bits)),
               "orders"));
  }

  void add_scoring() {
    const SelectorNeeds& needs = shape_.needs;
    Module scorer{
        "add_postings",
        "scorer",
        {{"LANES", shape_.lanes}, {"DEPTH", shape_.sum_rows}, {"STYLE", ram_for(shape_.sum_rows)}}};
    size_t count = shape_.banks();
    size_t bits = 48 + index_bits;
    if (!needs.has_postings()) {
      const size_t words = shape_.entry_tokens();
      scorer = {"score_entries",
                "scorer",
                {{"LANES", shape_.lanes},
                 {"WORDS", words},
                 {"VECTORS", needs.vectors},
                 {"SIGNED", uint64_t{needs.is_signed}},
                 {"RECTIFIES", uint64_t{needs.rectifies}},
                 {"STYLE", ram_for(words)}}};
      count = shape_.lanes;
      bits = 21 + log2_of(words) + (needs.rectifies ? 8 + log2_of(needs.vectors) : 0) + 16 +
             index_bits;
    }
    out.comment("Score and select");
    out.instantiate(scorer, taking("tokens", 0, giving("candidates", count * bits + 1)));
    out.declare("floor", bits);
    out.instantiate(
        {"sieve", "filter", {{"COUNT", count}, {"WIDTH", bits}}},
        taking("candidates", lutram_depth, giving("contenders", bits + 1, {{"floor", "floor"}})));
    out.instantiate({"top_k", "best", {{"COUNT", shape_.kept()}, {"WIDTH", bits}}},
                    taking("contenders", 0, giving("indices", 32, {{"floor", "floor"}})));
  }

  void add_writing() {
    out.comment("The picks");
    add_gather("indices", "pick_words", shape_.port_bits);
    Wiring wiring = taking("pick_words", 0, {{"start", "start"}});
    join_new(
        wiring, "picks",
        {{"finished", 14}, {"word_ready", 1}, {"answered", 1}, {"word_data", shape_.port_bits}});
    Wiring runs = add_mover("writer", "picks", 1, 2 * lutram_depth, wiring);
    runs.insert(runs.end(), {{"start", "start"},
                             {"layers", "layers"},
                             {"rows", "rows"},
                             {"first_row", "16'd0"},
                             {"allowed", "14'h3fff"}});
    const size_t parts = shape_.parts();
    out.instantiate({"linear_runs",
                     "picks_runs",
                     {{"BASE", shape_.picks_at(0) * parts},
                      {"WORDS", shape_.pick_tokens() * parts},
                      {"REPEATS", size_t{1}},
                      {"LAYER_STRIDE", size_t{0}},
                      {"ROW_STRIDE", (shape_.picks_at(1) - shape_.picks_at(0)) * parts},
                      {"LOCAL", LayerMask{}},
                      {"LOCAL_OFFSET", size_t{0}}}},
                    runs);
  }

  void add_ports() {
    for (size_t channel = 0; channel < shape_.lanes; ++channel) {
      out.comment(fmt::format("Channel {}", channel));
      std::vector<PortClient> readers = {{"index", shape_.lanes, channel}};
      std::vector<PortClient> writers;
      if (channel == 0) {
        readers.insert(readers.begin(), {"orders"});
        writers.push_back({"picks"});
      }
      add_port(out, {channel, shape_.port_bits, false}, readers, faults_);
      add_port(out, {channel, shape_.port_bits, true}, writers, faults_);
    }
  }

  const SelectorShape& shape_;
  std::map<std::string, size_t> bits_;
  std::vector<std::string> faults_;
};

}  // namespace

Verilog selector_top(const SelectorShape& shape, uint32_t identity) {
  return Top(shape, identity).out;
}

SelectorShape fit_selector(const SelectorNeeds& needs, const Board& board) {
  constexpr uint64_t most_channel_bytes = uint64_t{384} << 20;
  const plan::Fabric& fabric = board.fabric;
  const Resources room = fabric.resources * usable_share;
  const auto fits = [&](const SelectorShape& shape) {
    return selector_top(shape, 0).resources().fits_in(room);
  };
  const uint64_t channel_bytes =
      std::min(most_channel_bytes, board.memory / fabric.channels / 4 * 3);
  SelectorShape shape{needs,
                      fabric.channels,
                      fabric.port_bits,
                      bram_depth,
                      std::max<size_t>(bram_depth, channel_bytes / token_bytes),
                      needs.has_postings() ? bram_depth : 0};
  while (shape.lanes > 1 && !fits(shape)) shape.lanes /= 2;
  const Resources least = selector_top(shape, 0).resources();
  for (const auto& [name, key, member] : plan::resource_kinds) {
    if (least.*member <= room.*member) continue;
    fail(
        "A kernel for --memory {} needs {} {}, but may take only {} of the {}'s. Choose a larger "
        "board, or a lower --budget.",
        needs.method, with_commas(std::llround(least.*member)), name,
        with_commas(std::llround(room.*member)), board.name);
  }
  const auto deepen = [&](size_t SelectorShape::* depth, size_t most_urams) {
    const size_t urams = largest_that(most_urams, [&](size_t count) {
      SelectorShape deeper = shape;
      deeper.*depth = count * uram_depth;
      return fits(deeper);
    });
    if (urams > 0) shape.*depth = urams * uram_depth;
  };
  if (needs.has_postings()) deepen(&SelectorShape::sum_rows, 1);
  deepen(&SelectorShape::chip_tokens, std::min<size_t>(64, shape.index_tokens / uram_depth));
  return shape;
}

}  // namespace sluice::dataflow
