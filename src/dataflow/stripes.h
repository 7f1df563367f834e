#pragma once

#include <algorithm>
#include <span>

#include "dataflow/design.h"

namespace sluice::dataflow {

// Deals `words` tokens out to a tensor's channels, from the word `offset` past its base. It calls
// visit(channel, address in bytes, part of `tokens`), channel by channel.
template <class Byte, class Visit>
void for_each_stripe(const Placement& place, size_t port_bits, size_t offset, size_t words,
                     std::span<Byte> tokens, Visit visit) {
  const size_t port = port_bits / 8;
  const size_t token = tokens.size() / words;
  for (size_t i = 0; i < place.channels; ++i) {
    for (size_t word = 0; word < words; ++word) {
      visit(place.first_channel + i, (place.base + offset + word) * port,
            tokens.subspan(word * token + i * port, std::min(port, token - i * port)));
    }
  }
}

}  // namespace sluice::dataflow
