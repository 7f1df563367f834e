#pragma once

#include "api/compiler.h"
#include "eval/selector_report.h"

namespace sluice {

// Writes the kernel for the options' method, and its report, to `folder`. The request's `prompt` is
// the size of the memory that its cycles are given for.
CompiledSelector compile_selector(const std::string& model, const ModelOptions& options,
                                  const CompileRequest& request,
                                  const std::filesystem::path& folder);

}  // namespace sluice
