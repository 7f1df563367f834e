#pragma once

#include "dataflow/passes/search.h"
#include "eval/design_report.h"
#include "sluice/options.h"

namespace sluice {

struct CompileRequest {
  std::string hardware;
  double megahertz = 250;
  std::optional<size_t> prompt;
  std::optional<size_t> generate;
  bool simulates = false;
  dataflow::SearchSettings search;
  std::function<void(size_t done, size_t total)> on_packing;
};

// Writes a design and its report to `folder`.
Compiled compile_model(const std::string& model, const ModelOptions& options,
                       const CompileRequest& request, const std::filesystem::path& folder);

}  // namespace sluice
