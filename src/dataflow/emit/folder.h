#pragma once

#include <functional>
#include <optional>

#include "base/temporary.h"
#include "dataflow/manifest.h"

namespace sluice::dataflow {

// A design's folder, while it is being written. Until commit(), what was there stays as it was.
class DesignFolder {
 public:
  // Fails for a folder that holds something other than a design.
  explicit DesignFolder(std::filesystem::path folder);
  DesignFolder(const DesignFolder&) = delete;
  DesignFolder& operator=(const DesignFolder&) = delete;
  ~DesignFolder();

  // `manifest` comes with the model's name and format.
  void write(const Design& design, const Graph& graph, const WeightSource& weights,
             Manifest manifest, const std::function<void(size_t done, size_t total)>& on_progress);

  void write(const SelectorShape& shape, const Board& board, const std::string& model);

  // Where the files are until then.
  const std::filesystem::path& draft() const { return draft_; }
  void commit();

 private:
  std::filesystem::path folder_;
  std::filesystem::path draft_;
  bool is_new_;
  std::optional<Temporary> remover_;  // of the draft
};

}  // namespace sluice::dataflow
