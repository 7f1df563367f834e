#include "dataflow/emit/packing.h"

#include <cstring>
#include <fstream>

#include "base/file.h"
#include "base/sizes.h"
#include "dataflow/manifest.h"
#include "dataflow/signature.h"
#include "dataflow/stripes.h"
#include "dataflow/weight_rows.h"

namespace sluice::dataflow {
namespace {

using Kind = Tensor::Kind;

std::string weights_header() {
  std::string header = fmt::format("Sluice packed weights, version {}\n", design_version);
  header.resize(weights_header_bytes);
  return header;
}

uint64_t end_of(const Design& design, bool only_constants) {
  size_t end = 0;
  for (const Tensor& tensor : design.tensors) {
    if (tensor.is_constant() || !only_constants) end = std::max(end, tensor.place.end);
  }
  return round_up(end * design.board.fabric.port_bits / 8, weights_header_bytes);
}

// Codes are stored with half their range added.
void put_codes(const WeightBlock& block, size_t bits, std::byte* into) {
  for (size_t i = 0; i < block_values; ++i) {
    const auto code = static_cast<std::byte>(block.codes[i] + (1 << (bits - 1)));
    into[i * bits / 8] |= code << (i * bits % 8);
  }
}

class Packer {
 public:
  Packer(const Design& design, const Graph& graph, const WeightSource& source,
         const std::filesystem::path& path)
      : design_(design), graph_(graph), source_(source), path_(path), image_(image_bytes(design)) {
    write_file(path, weights_header());
    std::filesystem::resize_file(path,
                                 weights_header_bytes + design.board.fabric.channels * image_);
    file_.open(path, std::ios::in | std::ios::out | std::ios::binary);
  }

  void pack_layer(std::optional<size_t> layer) {
    for (KernelId id = 0; id < design_.kernels.size(); ++id) {
      const Kernel& kernel = design_.kernels[id];
      if (!kernel.as<Load>() || kernel.is_in_head == layer.has_value()) continue;
      const Tensor& tensor = design_.tensor_of(kernel);
      const size_t index = layer.value_or(0);
      if (tensor.kind == Kind::vector) put(tensor, index, vector_of(tensor, index));
      if (tensor.kind == Kind::matrix)
        put(tensor, index, matrix_of(tensor, index, design_.consumers({id})[0].kernel));
    }
  }

  void pack_turns(const Tensor& tensor) {
    for (const auto& [rotary, first] : {std::pair(design_.layers.rotary, size_t{0}),
                                        {design_.layers.local_rotary, design_.context}}) {
      for (size_t position = 0; rotary && position < design_.context; ++position)
        put(tensor, first + position, turns_at(graph_.rotaries[*rotary], position));
    }
  }

  void finish() {
    file_.close();
    if (!file_) fail("Cannot write {}: {}.", path_.string(), std::strerror(errno));
  }

 private:
  const Weight& weight_of(WeightId first_layers, size_t layer) const {
    return graph_.weights[first_layers + layer * design_.layers.weight_stride];
  }

  std::vector<Fixed> vector_of(const Tensor& tensor, size_t layer) const {
    std::vector<Fixed> values =
        read_vector(source_, weight_of(tensor.weights[0], layer), tensor.offset);
    const size_t run = values.size();
    values.resize(tensor.width);
    for (size_t i = run; i < values.size(); ++i) values[i] = values[i - run];
    return values;
  }

  std::vector<std::byte> matrix_of(const Tensor& tensor, size_t layer, KernelId product) const {
    const Kernel& kernel = design_.kernels[product];
    const auto& op = std::get<Multiply>(kernel.op);
    const MatmulLoops loops(kernel, op);
    const size_t parts = tensor.weights.size();
    const size_t tile_blocks = kernel.lanes * loops.blocks;
    std::vector<WeightBlock> blocks;
    for (const WeightId id : tensor.weights) {
      const Weight& weight = weight_of(id, layer);
      std::ranges::copy(weight_blocks(weight.format, read_rows(source_, weight)),
                        std::back_inserter(blocks));
    }
    blocks.resize(kernel.width * loops.blocks);
    const size_t tiles = kernel.width / kernel.lanes;

    std::vector<std::byte> words(tensor.width);
    const size_t share = loops.word_bytes / kernel.lanes;
    for (size_t i = 0; i < loops.code_words(); ++i) {
      size_t tile = i / (loops.blocks * loops.inner) + i % loops.inner;
      if (tensor.interleaves) tile = tile % parts * (tiles / parts) + tile / parts;
      const size_t in_group = i % loops.words_a_scale;
      std::byte* scales =
          &words[i / loops.words_a_scale * (loops.words_a_scale + 1) * loops.word_bytes];
      for (size_t lane = 0; lane < kernel.lanes; ++lane) {
        const WeightBlock& block =
            blocks[tile * tile_blocks + lane * loops.blocks + i / loops.inner % loops.blocks];
        std::memcpy(scales + lane * share + in_group * sizeof block.scale, &block.scale,
                    sizeof block.scale);
        put_codes(block, op.bits, scales + (1 + in_group) * loops.word_bytes + lane * share);
      }
    }
    return words;
  }

  template <class Value>
  void put(const Tensor& tensor, size_t index, const std::vector<Value>& values) {
    const Placement& place = tensor.place;
    for_each_stripe(place, design_.board.fabric.port_bits, index * place.stride, place.words,
                    std::as_bytes(std::span(values)),
                    [&](size_t channel, uint64_t address, std::span<const std::byte> bytes) {
                      const uint64_t at = weights_header_bytes + channel * image_ + address;
                      // Seeking empties the stream's buffer.
                      if (at != position_) file_.seekp(static_cast<std::streamoff>(at));
                      file_.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
                      position_ = at + bytes.size();
                    });
  }

  const Design& design_;
  const Graph& graph_;
  const WeightSource& source_;
  std::filesystem::path path_;
  uint64_t image_;
  std::fstream file_;
  uint64_t position_ = 0;
};

}  // namespace

uint64_t image_bytes(const Design& design) { return end_of(design, true); }
uint64_t channel_bytes(const Design& design) { return end_of(design, false); }

std::string pack_weights(const Design& design, const Graph& graph, const WeightSource& source,
                         const std::filesystem::path& path,
                         const std::function<void(size_t done, size_t total)>& on_progress) {
  Packer packer(design, graph, source, path);
  const size_t layers = design.layers.count();
  for (size_t layer = 0; layer <= layers; ++layer) {
    packer.pack_layer(layer < layers ? std::optional(layer) : std::nullopt);
    on_progress(layer + 1, layers + 1);
  }
  for (const Tensor& tensor : design.tensors) {
    if (tensor.kind == Kind::turns) packer.pack_turns(tensor);
  }
  packer.finish();
  return read_images(path, design.board.fabric.channels, image_bytes(design), [](auto&&...) {});
}

std::string read_images(
    const std::filesystem::path& path, size_t channels, uint64_t image_bytes,
    const std::function<void(size_t, uint64_t, std::span<const std::byte>)>& take) {
  constexpr uint64_t piece_bytes = 1 << 20;
  const File file(path);
  if (file.size() != weights_header_bytes + channels * image_bytes ||
      file.read(0, weights_header_bytes) != weights_header())
    fail("{} is cut short, or is not this design's. Compile the design again.", path.string());
  Digest digest;
  std::vector<std::byte> piece;
  for (size_t channel = 0; channel < channels; ++channel) {
    for (uint64_t at = 0; at < image_bytes; at += piece_bytes) {
      piece.resize(std::min(piece_bytes, image_bytes - at));
      file.read(weights_header_bytes + channel * image_bytes + at, piece);
      digest = digest.then(piece);
      take(channel, at, piece);
    }
  }
  return hex(digest);
}

}  // namespace sluice::dataflow
