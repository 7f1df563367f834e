#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "base/sizes.h"
#include "dataflow/connect.h"
#include "dataflow/passes/passes.h"
#include "dataflow/signature.h"
#include "runtime/batch.h"

namespace sluice::dataflow {
namespace {

using Kind = Tensor::Kind;

// One burst fills while another leaves.
constexpr size_t least_mover_depth = 2 * burst_words;

// It covers the wait behind a channel's full queue, and is the depth of one BRAM.
constexpr size_t prefetch_depth = 512;

// Weights move at the pace of their busiest channel, so a small tensor is spread over more channels
// until it adds no more than this to each.
constexpr size_t crowding_divisor = 32;

bool moves(const Kernel& kernel, const Tensor& tensor, const Design& design) {
  return kernel.is_mover() && &design.tensor_of(kernel) == &tensor;
}

// The type that the kernel beside a mover has for its stream, the widest if there are several.
Itensor type_beside(const Design& design, const Tensor& tensor) {
  Itensor widest;
  for (const Kernel& kernel : design.kernels) {
    for (size_t i = 0; i < kernel.inputs.size(); ++i) {
      const Port from = kernel.inputs[i].from;
      Itensor type;
      if (moves(design.kernels[from.kernel], tensor, design)) {
        type = signature(design, kernel).inputs[i];
      } else if (moves(kernel, tensor, design) && tensor.kind != Kind::cache) {
        type = type_at(design, from);
      }
      if (!type.tile.empty() && type.lanes() >= widest.lanes()) widest = type;
    }
  }
  return widest;
}

// Sets the tensor's width in words and channels. Returns the lanes of its movers.
size_t shape(const Design& design, Tensor& tensor, size_t crowding_words) {
  const plan::Fabric& fabric = design.board.fabric;
  const Itensor type = type_beside(design, tensor);
  Placement& place = tensor.place;
  size_t lanes = type.lanes();
  if (tensor.kind == Kind::matrix) tensor.width = type.values();
  if (tensor.kind == Kind::matrix || tensor.kind == Kind::cache ||
      tensor.element == Element::code) {
    place.fields = 1;
    place.field_bits = std::min(fabric.port_bits, std::bit_ceil(type.token_bits()));
    place.channels = ceil_div(type.token_bits(), fabric.port_bits);
  } else {
    const size_t most_lanes = size_t{1} << std::countr_zero(tensor.width);
    place.field_bits = std::bit_ceil(bits_of(tensor.element, 1));
    place.fields = std::min(fabric.port_bits / place.field_bits, most_lanes);
    const size_t wanted = std::max(lanes, std::bit_ceil(tensor.width / crowding_words));
    lanes = std::clamp(wanted, place.fields, std::min(most_lanes, place.fields * fabric.channels));
    place.channels = lanes / place.fields;
  }
  place.words = tensor.width / lanes;
  return lanes;
}

class Layout {
 public:
  explicit Layout(Design& design)
      : design_(design), tops_(design.board.fabric.channels), loads_(tops_.size()) {}

  void place(Tensor& tensor) {
    Placement& place = tensor.place;
    const Kernel& mover = *std::ranges::find_if(
        design_.kernels, [&](const Kernel& kernel) { return moves(kernel, tensor, design_); });
    const auto busiest = [&](size_t first) {
      return std::ranges::max(std::span(loads_).subspan(first, place.channels));
    };
    for (size_t first = 0; first + place.channels <= tops_.size(); first += place.channels) {
      if (busiest(first) < busiest(place.first_channel)) place.first_channel = first;
    }
    const auto tops = std::span(tops_).subspan(place.first_channel, place.channels);
    place.base = std::ranges::max(tops);
    const size_t copies = set_stride(tensor, mover.is_in_head);
    place.end = round_up(place.base + copies * place.stride, burst_words);
    std::ranges::fill(tops, place.end);
    const size_t uses = tensor.kind == Kind::cache ? design_.longest_span() / 2 : 1;
    for (size_t& load : std::span(loads_).subspan(place.first_channel, place.channels))
      load += place.words * uses * (mover.is_in_head ? 1 : design_.layers.count());
  }

  uint64_t channel_bytes() const {
    return std::ranges::max(tops_) * design_.board.fabric.port_bits / 8;
  }

 private:
  // Returns how many strides the tensor takes.
  size_t set_stride(Tensor& tensor, bool is_in_head) const {
    Placement& place = tensor.place;
    place.stride = std::bit_ceil(place.words);
    if (tensor.kind == Kind::rows) return launch_rows;
    if (tensor.kind == Kind::turns) return 2 * design_.context;
    if (tensor.kind == Kind::cache) {
      const size_t passes = attention_of(design_).passes;
      place.stride = design_.pages() * page_slots * place.words / passes;
      return passes;
    }
    place.stride = round_up(place.words, burst_words);
    return is_in_head ? 1 : design_.layers.count();
  }

  Design& design_;
  std::vector<size_t> tops_;
  std::vector<size_t> loads_;  // words for a token
};

void place_tensors(Design& design) {
  std::vector<Tensor*> order;
  order.reserve(design.tensors.size());
  for (Tensor& tensor : design.tensors) order.push_back(&tensor);
  // Constants lie first, so that they are one stretch of each channel.
  std::ranges::sort(order, std::greater(), [&](const Tensor* tensor) {
    return std::tuple(tensor->is_constant(), tensor->place.channels, tensor->place.words,
                      design.tensors.data() - tensor);
  });
  Layout layout(design);
  for (Tensor* tensor : order) layout.place(*tensor);
  const Board& board = design.board;
  const uint64_t needed = layout.channel_bytes();
  const uint64_t room = board.memory / board.fabric.channels;
  if (needed > room) {
    throw DoesNotFit(
        fmt::format("This design needs {} of external memory on its fullest channel, but each of "
                    "the {}'s has {}. Try a smaller --context, fewer bits or a larger board.",
                    human_bytes(needed), board.name, human_bytes(room)),
        static_cast<double>(needed) / room);
  }
}

void set_depths(Design& design) {
  for (Kernel& kernel : design.kernels) {
    for (Input& input : kernel.inputs) {
      const Kernel* mover = mover_of(design, kernel, input);
      const auto* convert = design.kernels[input.from.kernel].as<Convert>();
      if (!mover) {
        // A scatter keeps a token of its own, for which it needs the FIFO's register.
        if (convert && convert->reorders() && !kernel.as<Convert>()) input.depth = 0;
        continue;
      }
      const Tensor& tensor = design.tensor_of(*mover);
      const auto* load = mover->as<Load>();
      const size_t reads = tensor.kind == Kind::cache ? design.longest_span() : 1;
      const size_t words = load ? tensor.place.words * reads * load->repeats : 1;
      input.depth = std::clamp(std::bit_ceil(words), least_mover_depth, prefetch_depth);
    }
  }
}

}  // namespace

void make_movers(Design& design) {
  size_t weight_words = 0;
  for (const Kernel& kernel : design.kernels) {
    const auto* op = kernel.as<Multiply>();
    if (op && !kernel.is_in_head) weight_words += MatmulLoops(kernel, *op).words();
  }
  for (Tensor& tensor : design.tensors) {
    const size_t lanes =
        shape(design, tensor, std::max(weight_words / crowding_divisor, prefetch_depth / 2));
    for (Kernel& kernel : design.kernels) {
      if (!moves(kernel, tensor, design)) continue;
      kernel.lanes = lanes;
      kernel.width = tensor.width;
    }
  }
  place_tensors(design);
  design.after = Pass::movers;
  connect(design);
  set_depths(design);
}

}  // namespace sluice::dataflow
