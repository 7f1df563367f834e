#include "formats/gguf.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/sizes.h"
#include "formats/json.h"

namespace sluice {
namespace {

enum ValueType : uint32_t { u8, i8, u16, i16, u32, i32, f32, boolean, text, array, u64, i64, f64 };
constexpr std::array<size_t, 13> value_bytes = {1, 1, 2, 2, 4, 4, 4, 1, 0, 0, 8, 8, 8};
constexpr size_t max_entries = 1 << 16;

struct TensorType {
  uint32_t id;
  std::string_view name;
  std::optional<Format> format;
};

// Types without a format are listed so that an error can name them.
constexpr TensorType tensor_types[] = {
    {0, "F32", Format::f32},
    {1, "F16", Format::f16},
    {2, "Q4_0", Format::q4_0},
    {3, "Q4_1", Format::q4_1},
    {6, "Q5_0", Format::q5_0},
    {7, "Q5_1", Format::q5_1},
    {8, "Q8_0", Format::q8_0},
    {9, "Q8_1"},
    {10, "Q2_K", Format::q2_k},
    {11, "Q3_K", Format::q3_k},
    {12, "Q4_K", Format::q4_k},
    {13, "Q5_K", Format::q5_k},
    {14, "Q6_K", Format::q6_k},
    {15, "Q8_K"},
    {16, "IQ2_XXS"},
    {17, "IQ2_XS"},
    {18, "IQ3_XXS"},
    {19, "IQ1_S"},
    {20, "IQ4_NL", Format::iq4_nl},
    {21, "IQ3_S"},
    {22, "IQ2_S"},
    {23, "IQ4_XS", Format::iq4_xs},
    {24, "I8"},
    {25, "I16"},
    {26, "I32"},
    {27, "I64"},
    {28, "F64"},
    {29, "IQ1_M"},
    {30, "BF16", Format::bf16},
    {34, "TQ1_0"},
    {35, "TQ2_0"},
    {39, "MXFP4", Format::mxfp4},
    {40, "NVFP4"},
};

template <class T>
T load(const char* bytes) {
  static_assert(std::endian::native == std::endian::little);
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

double load_number(uint32_t type, const char* bytes) {
  switch (type) {
    case i8:
      return load<int8_t>(bytes);
    case u16:
      return load<uint16_t>(bytes);
    case i16:
      return load<int16_t>(bytes);
    case u32:
      return load<uint32_t>(bytes);
    case i32:
      return load<int32_t>(bytes);
    case f32:
      return load<float>(bytes);
    case u64:
      return static_cast<double>(load<uint64_t>(bytes));
    case i64:
      return static_cast<double>(load<int64_t>(bytes));
    case f64:
      return load<double>(bytes);
    default:
      return load<uint8_t>(bytes);
  }
}

}  // namespace

// The header's length is not stored, so the parser reads more of the file whenever it runs out.
class GgufHeader::Parser {
 public:
  Parser(GgufHeader& header, Repository& repository)
      : header_(header), repository_(repository), file_size_(repository.size(header.file_)) {}

  void parse() {
    check_signature();
    const auto tensor_count = next<uint64_t>();
    const auto entry_count = next<uint64_t>();
    if (std::max(tensor_count, entry_count) > max_entries) damaged("over 65,536 keys or tensors");
    for (size_t i = 0; i < entry_count; ++i) parse_entry();
    for (size_t i = 0; i < tensor_count; ++i) parse_tensor();
    place_tensors();
    header_.bytes_.resize(position_);
  }

 private:
  [[noreturn]] void damaged(std::string_view what) const {
    fail("{} is damaged: its header has {}. Download it again.", header_.file_, what);
  }

  size_t take(size_t length) {
    std::string& bytes = header_.bytes_;
    const size_t end = checked_add(position_, length, header_.file_);
    if (end > max_gguf_header_bytes) damaged("more than 256 MiB");
    if (end > file_size_) fail_cut_short(header_.file_, file_size_, end);
    if (end > bytes.size()) {
      const size_t wanted = std::min(file_size_, std::max(end, 2 * bytes.size() + (1 << 20)));
      bytes += repository_.read(header_.file_, bytes.size(), wanted - bytes.size());
    }
    return std::exchange(position_, end);
  }

  template <class T>
  T next() {
    const size_t offset = take(sizeof(T));
    return load<T>(header_.bytes_.data() + offset);
  }

  std::string next_string() {
    const auto length = next<uint64_t>();
    const size_t offset = take(length);
    return header_.bytes_.substr(offset, length);
  }

  void check_signature() {
    take(4);
    refuse_placeholder(header_.bytes_, header_.file_);
    if (!header_.bytes_.starts_with("GGUF")) {
      fail("{} is not a GGUF file. Name a .gguf file, a model's folder or a Hub model.",
           header_.file_);
    }
    if (const auto version = next<uint32_t>(); version != 2 && version != 3) {
      fail("{} has GGUF version {}; Sluice reads little-endian versions 2 and 3.", header_.file_,
           version);
    }
  }

  void parse_entry() {
    std::string key = next_string();
    Entry entry{.type = next<uint32_t>(), .count = 1};
    if (entry.type == array) {
      entry.type = next<uint32_t>();
      entry.count = next<uint64_t>();
    }
    if (entry.type == array || entry.type >= value_bytes.size()) damaged("an unknown value type");
    entry.offset = take(checked_mul(entry.count, value_bytes[entry.type], header_.file_));
    for (size_t i = 0; entry.type == text && i < entry.count; ++i) take(next<uint64_t>());
    header_.entries_.emplace(std::move(key), entry);
  }

  void parse_tensor() {
    StoredTensor tensor{.name = next_string(), .file = header_.file_};
    const auto rank = next<uint32_t>();
    if (rank > 4) damaged("a tensor of more than four dimensions");
    tensor.shape.resize(rank);
    for (size_t i = rank; i-- > 0;) tensor.shape[i] = next<uint64_t>();
    const auto id = next<uint32_t>();
    tensor.type = fmt::format("number {}", id);
    if (const auto* type = std::ranges::find(tensor_types, id, &TensorType::id);
        type != std::end(tensor_types)) {
      tensor.type = type->name;
      tensor.format = type->format;
    }
    tensor.offset = next<uint64_t>();
    header_.tensors_.push_back(std::move(tensor));
  }

  void place_tensors() {
    const int64_t alignment = header_.integer("general.alignment").value_or(32);
    if (alignment <= 0) damaged("an impossible alignment");
    uint64_t needed = 0;
    for (StoredTensor& tensor : header_.tensors_) {
      tensor.offset = checked_add(round_up(position_, alignment), tensor.offset, header_.file_);
      if (!tensor.format) continue;
      needed = std::max(needed, checked_add(tensor.offset, stored_bytes(tensor), header_.file_));
    }
    if (needed > file_size_) fail_cut_short(header_.file_, file_size_, needed);
  }

  GgufHeader& header_;
  Repository& repository_;
  size_t file_size_;
  size_t position_ = 0;
};

GgufHeader::GgufHeader(Repository& repository, std::string file) : file_(std::move(file)) {
  Parser(*this, repository).parse();
}

std::vector<std::string> GgufHeader::keys() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.push_back(name);
  return names;
}

std::optional<int64_t> GgufHeader::integer(std::string_view key) const {
  const std::optional<double> value = number(key);
  if (!value) return std::nullopt;
  if (*value != std::trunc(*value) || std::abs(*value) > 0x1p53) {
    fail("{}: {} must be a whole number.", file_, key);
  }
  return static_cast<int64_t>(*value);
}

std::optional<double> GgufHeader::number(std::string_view key) const {
  const std::vector<double> values = numbers(key);
  if (values.size() > 1) fail("{}: {} must be one number, not a list.", file_, key);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

std::optional<std::string_view> GgufHeader::string(std::string_view key) const {
  const std::vector<std::string_view> values = strings(key);
  if (values.size() > 1) fail("{}: {} must be one string, not a list.", file_, key);
  return values.empty() ? std::nullopt : std::optional(values[0]);
}

std::vector<double> GgufHeader::numbers(std::string_view key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return {};
  const auto [type, count, offset] = found->second;
  if (type == text) fail("{}: {} must hold numbers, not text.", file_, key);
  std::vector<double> values(count);
  for (size_t i = 0; i < count; ++i) {
    values[i] = load_number(type, bytes_.data() + offset + i * value_bytes[type]);
  }
  return values;
}

std::vector<std::string_view> GgufHeader::strings(std::string_view key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return {};
  if (found->second.type != text) fail("{}: {} must hold text, not numbers.", file_, key);
  std::vector<std::string_view> values(found->second.count);
  const char* next = bytes_.data() + found->second.offset;
  for (std::string_view& value : values) {
    value = {next + sizeof(uint64_t), load<uint64_t>(next)};
    next = value.data() + value.size();
  }
  return values;
}

}  // namespace sluice
