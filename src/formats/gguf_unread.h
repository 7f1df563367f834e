#pragma once

#include <set>

#include "formats/gguf_architectures.h"

// What a GGUF file has and we do not read may change what the model computes. So it is refused by
// name, unless it is known to be harmless.
namespace sluice::gguf {

void refuse_unread_keys(const GgufHeader& header, std::initializer_list<const Names*> read);

// `read` has the file's own names.
void refuse_unread_tensors(const Tensors& tensors, const std::set<std::string>& read,
                           const Config& config);

}  // namespace sluice::gguf
