#include "text/vocabulary.h"

#include <bit>
#include <functional>

#include "base/error.h"

namespace sluice {
namespace {

constexpr Token vacant = -1;

}  // namespace

// The limits on the size of a tokenizer's file keep the offsets within 32 bits.
void StringList::push_back(std::string_view text) {
  if (text.size() > max_token_bytes) {
    fail("a token is longer than the limit of {} bytes.", with_commas(max_token_bytes));
  }
  bytes_ += text;
  ends_.push_back(static_cast<uint32_t>(bytes_.size()));
}

void StringList::shrink_to_fit() {
  bytes_.shrink_to_fit();
  ends_.shrink_to_fit();
}

Vocabulary::Vocabulary(StringList spellings) : spellings_(std::move(spellings)) {
  check_vocabulary_size(size());
  spellings_.shrink_to_fit();
  slots_.assign(std::bit_ceil(size() + size() / 2 + 1), vacant);
  for (size_t id = 0; id < size(); ++id) {
    if (!spellings_[id].empty()) slots_[slot_of(spellings_[id])] = static_cast<Token>(id);
  }
}

std::optional<Token> Vocabulary::find(std::string_view spelling) const {
  const Token token = slots_[slot_of(spelling)];
  return token == vacant ? std::nullopt : std::optional(token);
}

size_t Vocabulary::slot_of(std::string_view spelling) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = std::hash<std::string_view>()(spelling) & mask;
  while (slots_[slot] != vacant && spellings_[slots_[slot]] != spelling) slot = (slot + 1) & mask;
  return slot;
}

void check_vocabulary_size(size_t size) {
  if (size > max_vocabulary_size) {
    fail("the vocabulary is larger than the limit of {} tokens.", with_commas(max_vocabulary_size));
  }
}

}  // namespace sluice
