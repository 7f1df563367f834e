#pragma once

#include <mutex>

#include "api/device_name.h"
#include "api/host.h"
#include "api/placer.h"
#include "memory/selector.h"

namespace sluice {

// The design that --offload names.
class Offload {
 public:
  // Fails if it was compiled for another method.
  Offload(DesignName name, ModelOptions options, const Host& host);

  // Fails if a selector does not suit the model. The graph must outlive this.
  void prepare(const Graph& graph, const std::optional<plan::SegmentSizes>& segments);

  // Builds or opens a selector's board. Until then, and for another kind, these are null.
  void open();
  EntrySelector* entries() const { return entries_.get(); }
  PassageSelector* passages() const { return passages_.get(); }

  // For notes, whose design is an Accelerator.
  const dataflow::CardSettings& card() const { return card_; }

  bool pays(size_t size, size_t batch);

  // Of every launch so far.
  uint64_t cycles() const { return *card_.cycles; }

 private:
  plan::Hardware compiled_board() const;

  DesignName name_;
  ModelOptions options_;
  const Host& host_;
  dataflow::Manifest manifest_;
  dataflow::CardSettings card_;
  std::unique_ptr<EntrySelector> entries_;
  std::unique_ptr<PassageSelector> passages_;

  std::mutex deciding_;
  std::optional<Placer> placer_;
  std::map<std::pair<size_t, size_t>, bool> decided_;  // lately, by size and batch
};

}  // namespace sluice
