#pragma once

#include "dataflow/device/card.h"
#include "memory/selector.h"

// The host's side of a compiled selector.
namespace sluice::dataflow {

std::unique_ptr<EntrySelector> open_entry_selector(const std::filesystem::path& folder,
                                                   const Manifest& manifest,
                                                   const CardSettings& settings);

std::unique_ptr<PassageSelector> open_passage_selector(const std::filesystem::path& folder,
                                                       const Manifest& manifest,
                                                       const CardSettings& settings);

// Of one launch on a seeded index, none of which the chip has yet.
uint64_t simulated_cycles(const std::filesystem::path& folder, const Manifest& manifest,
                          CardSettings settings, const plan::SearchWork& work);

}  // namespace sluice::dataflow
