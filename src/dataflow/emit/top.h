#pragma once

#include "dataflow/design.h"

namespace sluice::dataflow {

constexpr std::string_view top_name = "sluice_top";

struct SourceFile {
  std::string name;
  std::string text;
};

// The library and then the top level, in an order that every tool can read them in. The ID register
// will hold `identity`.
std::vector<SourceFile> rtl_of(const Design& design, uint32_t identity);

}  // namespace sluice::dataflow
