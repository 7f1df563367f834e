#pragma once

#include <filesystem>
#include <functional>

#include "dataflow/design.h"
#include "runtime/weight_source.h"

namespace sluice::dataflow {

// The bytes at the start of each channel that constants take, or that all tensors do.
uint64_t image_bytes(const Design& design);
uint64_t channel_bytes(const Design& design);

// Writes every constant in the order of its stream. Returns the hash of the images.
std::string pack_weights(const Design& design, const Graph& graph, const WeightSource& source,
                         const std::filesystem::path& path,
                         const std::function<void(size_t done, size_t total)>& on_progress);

// Calls take(channel, address, bytes) for each piece of the file's images, and returns their hash.
std::string read_images(
    const std::filesystem::path& path, size_t channels, uint64_t image_bytes,
    const std::function<void(size_t, uint64_t, std::span<const std::byte>)>& take);

}  // namespace sluice::dataflow
