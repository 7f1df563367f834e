#pragma once

#include <cstring>
#include <span>
#include <string>

#include "base/error.h"
#include "runtime/batch.h"

// Plain data as bytes, for a rank of the same version.
namespace sluice::parallel {

// Each binding names every field, so a new one does not compile until it is sent.
template <class Value, class Visit>
void each_field(Value& value, const Visit& visit) {
  using Kind = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<Kind, Batch>) {
    auto& [groups] = value;
    visit(groups);
  } else if constexpr (std::is_same_v<Kind, RowGroup>) {
    auto& [begin, end, positions, tokens, held_in, held_out, layers, logit_rows, weighed,
           picking_rows, given, glimpse, second_text] = value;
    visit(begin, end, positions, tokens, held_in, held_out, layers, logit_rows, weighed,
          picking_rows, given, glimpse, second_text);
  } else {
    static_assert(OneOf<Kind, LayerRows, PageTable, GivenRow>);
    auto& [first, second] = value;
    visit(first, second);
  }
}

template <class Value>
concept Flat = std::is_trivially_copyable_v<Value>;

class Packer {
 public:
  template <class... Values>
  explicit Packer(const Values&... values) {
    (put(values), ...);
  }

  std::string bytes;

 private:
  template <class Value>
  void put(const Value& value) {
    if constexpr (Flat<Value>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      put(value.size());
      if constexpr (Flat<typename Value::value_type>) {
        bytes.append(reinterpret_cast<const char*>(value.data()), std::span(value).size_bytes());
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      each_field(value, [this](const auto&... fields) { (this->put(fields), ...); });
    }
  }
};

class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : bytes_(bytes) {}

  template <class Value>
  Value take() {
    Value value{};
    fill(value);
    return value;
  }

 private:
  void copy_to(void* to, size_t size) {
    invariant(size <= bytes_.size(), "a rank's message is cut short");
    if (size > 0) std::memcpy(to, bytes_.data(), size);
    bytes_.remove_prefix(size);
  }

  template <class Value>
  void fill(Value& value) {
    if constexpr (Flat<Value>) {
      copy_to(&value, sizeof value);
    } else if constexpr (requires { value.size(); }) {
      value.resize(take<size_t>());
      if constexpr (Flat<typename Value::value_type>) {
        copy_to(value.data(), std::span(value).size_bytes());
      } else {
        for (auto& item : value) fill(item);
      }
    } else {
      each_field(value, [this](auto&... fields) { (this->fill(fields), ...); });
    }
  }

  std::string_view bytes_;
};

}  // namespace sluice::parallel
