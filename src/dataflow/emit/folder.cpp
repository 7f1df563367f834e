#include "dataflow/emit/folder.h"

#include <algorithm>

#include "base/file.h"
#include "dataflow/emit/notes.h"
#include "dataflow/emit/packing.h"
#include "dataflow/emit/shell.h"
#include "dataflow/emit/top.h"
#include "dataflow/printer.h"
#include "dataflow/selector/notes.h"
#include "dataflow/selector/top.h"
#include "dataflow/signature.h"
#include "dataflow/timing.h"

namespace sluice::dataflow {
namespace {

namespace fs = std::filesystem;

bool holds_a_design(const fs::path& folder) {
  return fs::exists(folder / manifest_file) && fs::exists(folder / "registers.md");
}

void describe_board(Manifest& manifest, const Board& board, size_t channels) {
  manifest.hardware = board.name;
  manifest.clock_hz = board.clock;
  manifest.channels = channels;
  manifest.port_bits = board.fabric.port_bits;
  manifest.timing = board.timing();
}

void write_rtl(const fs::path& folder, const Verilog& top, const Board& board, Manifest& manifest) {
  for (const auto& [name, text] : rtl_of(top, manifest.channels, manifest.port_bits)) {
    write_file(folder / rtl_folder / name, text);
    manifest.rtl.push_back(name);
  }
  write_file(folder / "package.tcl", vivado_script(board, manifest));
}

void describe_design(Manifest& manifest, const Design& design) {
  const auto place_of = [&](std::string_view name) {
    return std::ranges::find(design.tensors, name, &Tensor::name)->place;
  };
  describe_board(manifest, design.board, design.board.fabric.channels);
  manifest.context = design.context;
  manifest.identity = Digest().then_all(manifest.shape_hash).then_all(to_string(design)).low >> 33;
  manifest.channel_bytes = channel_bytes(design);
  manifest.image_bytes = image_bytes(design);
  manifest.residual = place_of("residual");
  manifest.logits = place_of("logits");
  manifest.keys = place_of("keys");
  manifest.values = place_of("values");
  manifest.cache_passes = attention_of(design).passes;
  manifest.pages = design.pages();
  Stopclock clock(design.layers, predictor(design));
  manifest.row_cycles = clock.cycles({design.layers.count(), 1, 0});
  manifest.head_cycles = clock.cycles({design.layers.count(), 1, 1}) - manifest.row_cycles;
}

}  // namespace

DesignFolder::DesignFolder(fs::path folder)
    : folder_(std::move(folder)), draft_(folder_ / ".draft") {
  std::error_code error;
  is_new_ = fs::create_directories(folder_, error);
  if (!error && !holds_a_design(folder_) &&
      std::ranges::any_of(fs::directory_iterator(folder_, error),
                          [&](const auto& entry) { return entry.path() != draft_; }))
    fail("{} holds files that are not a design. Give --out a new or empty folder.",
         folder_.string());
  if (!error) fs::remove_all(draft_, error);
  if (!error) fs::create_directories(draft_ / rtl_folder, error);
  if (error) fail("Cannot write to the folder {}: {}.", folder_.string(), error.message());
  remover_.emplace(draft_);
}

DesignFolder::~DesignFolder() {
  std::error_code ignored;
  remover_.reset();
  // This removes it only if it is empty.
  if (is_new_) fs::remove(folder_, ignored);
}

void DesignFolder::write(const Design& design, const Graph& graph, const WeightSource& weights,
                         Manifest manifest,
                         const std::function<void(size_t done, size_t total)>& on_progress) {
  manifest.shape_hash = shape_hash(graph);
  manifest.weights_hash = weights_hash(graph, weights);
  describe_design(manifest, design);
  write_rtl(draft_, top_of(design, manifest.identity), design.board, manifest);
  manifest.image_hash = pack_weights(design, graph, weights, draft_ / weights_file, on_progress);
  write_file(draft_ / "registers.md", register_map(design, manifest));
  write_file(draft_ / "constraints.xdc", vivado_constraints(design.board, design.kernels));
  write_file(draft_ / manifest_file, to_text(manifest));
}

void DesignFolder::write(const SelectorShape& shape, const Board& board, const std::string& model) {
  Manifest manifest{.model = model, .channel_bytes = shape.channel_bytes(), .selector = shape};
  describe_board(manifest, board, shape.lanes);
  manifest.identity = Digest().then_all(selector_top(shape, 0).text()).low >> 33;
  write_rtl(draft_, selector_top(shape, manifest.identity), board, manifest);
  write_file(draft_ / "registers.md", selector_register_map(manifest));
  write_file(draft_ / "constraints.xdc", vivado_constraints(board, {}));
  write_file(draft_ / manifest_file, to_text(manifest));
}

// If this is cut short, the manifest's hash and identity tell the old files from the new.
void DesignFolder::commit() {
  fs::create_directories(folder_ / rtl_folder);
  if (!fs::exists(draft_ / weights_file)) fs::remove(folder_ / weights_file);
  for (const fs::path& part : {fs::path(), fs::path(rtl_folder)}) {
    const std::vector<fs::path> entries(fs::directory_iterator(draft_ / part), {});
    for (const fs::path& entry : entries) {
      if (!fs::is_directory(entry)) fs::rename(entry, folder_ / part / entry.filename());
    }
  }
}

}  // namespace sluice::dataflow
