#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::hub {

// The GGUF models among `files`, sorted: the first part of a split one, and no vision projector.
// A tag keeps the one of that name, or else those that have it as a word. Case is ignored.
std::vector<std::string> gguf_models(std::span<const std::string> files, std::string_view tag = "");

bool has_all_parts(std::span<const std::string> files, const std::string& model);

// The only model that fits the tag. Otherwise fails with the choices in repository `id`.
std::string choose_gguf(std::span<const std::string> files, std::string_view id,
                        std::string_view tag);

}  // namespace sluice::hub
