#include "api/placer.h"

#include "api/sizing.h"
#include "base/scratch_folder.h"
#include "dataflow/emit/folder.h"
#include "dataflow/lower.h"
#include "dataflow/passes/search.h"
#include "dataflow/selector/selectors.h"
#include "dataflow/selector/top.h"
#include "retrieval/citing.h"
#include "retrieval/notes.h"

namespace sluice {

Placer::Placer(Subject subject, std::optional<dataflow::SelectorShape> compiled)
    : subject_(std::move(subject)),
      kind_(memory_kind(subject_.options.memory)),
      board_(board_of(subject_.pair.board, subject_.megahertz)),
      selector_(std::move(compiled)) {
  if (has_selector(kind_)) {
    if (!selector_)
      selector_ = fit_selector(selector_needs(*subject_.graph, subject_.options, subject_.segments),
                               board_);
    return;
  }
  subject_.graph = std::make_shared<Graph>(dataflow::with_hardware_formats(*subject_.graph));
  dataflow::Design lowered = dataflow::lower(*subject_.graph, subject_.options.context.value());
  lowered.board = board_;
  design_ =
      std::make_unique<dataflow::Design>(search(lowered, {.slot = lowered.context / 2}).design);
  clock_.emplace(design_->layers, dataflow::predictor(*design_));
}

plan::Placement Placer::place(size_t size, size_t batch,
                              const std::function<double(const plan::SearchWork&)>& cycles) {
  const ModelOptions& options = subject_.options;
  const plan::Setting setting{*subject_.graph, subject_.pair, kv_format(options.kv), batch,
                              subject_.generate};
  if (kind_ == MemoryKind::notes) {
    const size_t notes = std::clamp<size_t>(note_tokens(size, options.budget), 1, size / 2);
    const size_t prompt = std::min(size - notes, notes + most_chunk_tokens);
    return plan::place(
        notes_pipeline(setting, prompt, notes, clock_->decode_cycles(prompt, notes) / board_.clock),
        subject_.pair);
  }
  const plan::SelectorModel selector{
      [&](const plan::SearchWork& work) { return cycles(work) / board_.clock; },
      selector_->index_bytes()};
  return plan::place(
      kind_ == MemoryKind::bm25
          ? search_pipeline(setting, size, options.budget.value_or(default_passage_budget),
                            selector)
      : subject_.segments ? segments_pipeline(setting, size, *subject_.segments, selector)
                          : picking_pipeline(setting, size, selector),
      subject_.pair);
}

plan::Placement Placer::place(size_t size, size_t batch) {
  return place(size, batch, [&](const plan::SearchWork& work) {
    return selector_->predicted_cycles(work, board_.timing());
  });
}

plan::Placement Placer::simulate(size_t size, size_t batch) {
  return place(size, batch, [&](const plan::SearchWork& work) {
    const ScratchFolder scratch;
    dataflow::DesignFolder folder(scratch.path());
    folder.write(selector_.value(), board_, "");
    return simulated_cycles(folder.draft(), dataflow::read_manifest(folder.draft()),
                            card_settings(subject_.options), work);
  });
}

std::vector<size_t> Placer::sizes() const {
  constexpr size_t longest_context = size_t{1} << 22;
  const size_t most = design_                     ? design_->context
                      : kind_ == MemoryKind::bm25 ? dataflow::no_pick
                                                  : longest_context;
  std::vector<size_t> all;
  for (size_t size = 512; size <= most; size *= 2) {
    all.push_back(size);
    if (size + size / 2 <= most) all.push_back(size + size / 2);
  }
  return all;
}

}  // namespace sluice
