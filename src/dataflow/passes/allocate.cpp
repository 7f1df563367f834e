#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "dataflow/emit/resources.h"
#include "dataflow/passes/passes.h"
#include "dataflow/program.h"
#include "dataflow/signature.h"

namespace sluice::dataflow {
namespace {

// Up to this depth, LUTs hold a buffer without a multiplexer. From the next, it would fill half of
// a URAM.
constexpr size_t deepest_in_luts = 64;
constexpr size_t shallowest_in_uram = 2048;

// What it is worth, in wires between dies, to bring the fullest die from full to empty.
constexpr double balance_wires = 10'000;

void choose_rams(Design& design) {
  std::multimap<size_t, std::pair<Buffer, Ram*>, std::greater<>> by_size;
  const auto add = [&](const Buffer& buffer, Ram& ram) {
    by_size.emplace(buffer.bytes(), std::pair(buffer, &ram));
  };
  for (Kernel& kernel : design.kernels) {
    add(held_by(design, kernel), kernel.ram);
    for (Input& input : kernel.inputs) add(fifo_of(design, kernel, input), input.ram);
  }
  // Page tables take a few BRAMs beside these.
  const Resources budget = design.board.fabric.resources * (usable_share - 0.05);
  Resources used;
  for (const auto& [bytes, entry] : by_size) {
    const auto& [buffer, ram] = entry;
    if (buffer.depth <= deepest_in_luts) continue;
    const bool is_deep = buffer.depth >= shallowest_in_uram;
    for (const Ram kind : {is_deep ? Ram::ultra : Ram::block, is_deep ? Ram::block : Ram::ultra}) {
      const Resources with_it = used + resources_of(buffer, kind);
      if (!with_it.fits_in(budget)) continue;
      used = with_it;
      *ram = kind;
      break;
    }
  }
}

// Movers and glue stay with the kernel that they serve.
KernelId leader_of(const Design& design, KernelId id) {
  const auto follows = [&] {
    return design.kernels[id].is_mover() || design.kernels[id].is_glue();
  };
  while (follows() && !design.kernels[id].inputs.empty())
    id = design.kernels[id].inputs[0].from.kernel;
  while (follows()) id = design.consumers({id}).at(0).kernel;
  return id;
}

class DiePlacement {
 public:
  explicit DiePlacement(const Design& design) : design_(design), dies_(design.board.fabric.dies) {
    for (KernelId id = 0; id < design.kernels.size(); ++id) {
      const KernelId leader = leader_of(design, id);
      if (!first_choice_.contains(leader)) add_leader(leader);
      leaders_.push_back(leader);
      needs_[leader] += resources_of(design, id);
    }
    charge_for_fullest_die();
    charge_for_buses();
    for (KernelId id = 0; id < design.kernels.size(); ++id) {
      for (const Input& input : design.kernels[id].inputs) {
        charge_for_crossing(leaders_[input.from.kernel], leaders_[id],
                            type_at(design, input.from).token_bits());
      }
    }
  }

  std::vector<size_t> solve() const {
    const auto solution = program_.minimise();
    invariant(solution.has_value(), "the kernels have no placement");
    std::vector<size_t> dies;
    for (const KernelId leader : leaders_) {
      const auto choices = std::span(solution.value()).subspan(first_choice_.at(leader), dies_);
      dies.push_back(std::ranges::max_element(choices) - choices.begin());
    }
    return dies;
  }

 private:
  void add_leader(KernelId leader) {
    Program::Terms any;
    Program::Terms negated;
    for (size_t die = 0; die < dies_; ++die) {
      any.emplace_back(program_.add_choice(), 1);
      negated.emplace_back(any.back().first, -1);
    }
    first_choice_[leader] = any[0].first;
    program_.require_at_least(any, 1);
    program_.require_at_least(negated, -1);
  }

  void charge_for_fullest_die() {
    const size_t fullest = program_.add_variable();
    const size_t overflow = program_.add_variable();
    program_.add_cost({{fullest, balance_wires}, {overflow, 100 * balance_wires}});
    program_.require_at_least({{overflow, 1}, {fullest, -1}}, -usable_share);
    for (const auto& [name, key, member] : plan::resource_kinds) {
      const double capacity = design_.board.fabric.resources.*member / dies_;
      for (size_t die = 0; capacity > 0 && die < dies_; ++die) {
        Program::Terms room = {{fullest, 1}};
        for (const auto& [leader, needs] : needs_)
          room.emplace_back(first_choice_[leader] + die, -(needs.*member) / capacity);
        program_.require_at_least(room, 0);
      }
    }
  }

  // Dies lie in a row, so a stream pays for each border between its ends.
  void charge_for_crossing(KernelId from, KernelId to, size_t bits) {
    for (size_t border = 1; from != to && border < dies_; ++border) {
      const size_t crosses = program_.add_variable();
      program_.add_cost({{crosses, static_cast<double>(bits)}});
      for (const double sign : {1, -1}) {
        Program::Terms terms = {{crosses, 1}};
        for (size_t die = 0; die < border; ++die) {
          terms.emplace_back(first_choice_[from] + die, sign);
          terms.emplace_back(first_choice_[to] + die, -sign);
        }
        program_.require_at_least(terms, 0);
      }
    }
  }

  // The channels' ports lie on the first die, and each bus reaches as far as its furthest mover.
  void charge_for_buses() {
    std::map<std::set<KernelId>, size_t> bits_by_users;
    for (const ChannelPort& port : ports_of(design_)) {
      std::set<KernelId> users;
      for (const KernelId client : port.clients) users.insert(leaders_[client]);
      bits_by_users[users] += design_.board.fabric.port_bits;
    }
    for (const auto& [users, bits] : bits_by_users) {
      for (size_t border = 1; border < dies_; ++border) {
        const size_t crosses = program_.add_variable();
        program_.add_cost({{crosses, static_cast<double>(bits)}});
        for (const KernelId user : users) {
          Program::Terms terms = {{crosses, 1}};
          for (size_t die = 0; die < border; ++die)
            terms.emplace_back(first_choice_[user] + die, 1);
          program_.require_at_least(terms, 1);
        }
      }
    }
  }

  const Design& design_;
  size_t dies_;
  Program program_;
  std::vector<KernelId> leaders_;
  std::map<KernelId, size_t> first_choice_;
  std::map<KernelId, Resources> needs_;
};

}  // namespace

void allocate(Design& design) {
  choose_rams(design);
  if (design.board.fabric.dies > 1) {
    const std::vector<size_t> dies = DiePlacement(design).solve();
    for (KernelId id = 0; id < dies.size(); ++id) design.kernels[id].die = dies[id];
  }
  design.after = Pass::allocate;
}

}  // namespace sluice::dataflow
