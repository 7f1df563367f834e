#include "formats/safetensors.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/file.h"
#include "base/sizes.h"
#include "formats/json.h"

namespace sluice {
namespace {

constexpr auto single_file = "model.safetensors";
constexpr auto index_file = "model.safetensors.index.json";

// A model may have a hundred thousand tensors, which is too many for Json's linear look-ups. No
// value of a Table is copied or printed, so its depth needs no limit.
using Table = nlohmann::json;

Table parse_table(std::string_view text, const std::string& file) {
  refuse_placeholder(text, file);
  Table table = Table::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!table.is_object()) fail("{} has a damaged list of tensors. Download it again.", file);
  return table;
}

std::optional<Format> format_of(const std::string& type) {
  if (type == "F32") return Format::f32;
  if (type == "F16") return Format::f16;
  if (type == "BF16") return Format::bf16;
  return std::nullopt;
}

std::string read_header_text(Repository& repository, const std::string& file, uint64_t size) {
  const std::string start = repository.read(file, 0, std::min<uint64_t>(size, 64));
  refuse_placeholder(start, file);
  uint64_t length = 0;
  if (size <= sizeof length) fail_cut_short(file, size, sizeof length + 2);
  std::memcpy(&length, start.data(), sizeof length);
  if (length > max_safetensors_header_bytes || start[sizeof length] != '{') {
    fail("{} is not a safetensors file with a header of at most {}. Download it again.", file,
         human_bytes(max_safetensors_header_bytes));
  }
  if (sizeof length + length > size) fail_cut_short(file, size, sizeof length + length);
  return repository.read(file, sizeof length, length);
}

bool is_list_of_sizes(const Table& entry, const char* key) {
  return entry.contains(key) && entry[key].is_array() &&
         std::ranges::all_of(entry[key], &Table::is_number_unsigned);
}

std::vector<StoredTensor> read_header(Repository& repository, const std::string& file) {
  const uint64_t size = repository.size(file);
  const std::string text = read_header_text(repository, file, size);
  const uint64_t data_start = sizeof(uint64_t) + text.size();
  const Table header = parse_table(text, file);
  std::vector<StoredTensor> tensors;
  uint64_t needed = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const auto require = [&, &tensor_name = name](bool sound) {
      if (!sound) fail("{} describes tensor {} wrongly. Download it again.", file, tensor_name);
    };
    require(is_list_of_sizes(entry, "shape") && is_list_of_sizes(entry, "data_offsets") &&
            entry["data_offsets"].size() == 2 && entry.contains("dtype") &&
            entry["dtype"].is_string());
    const auto [begin, end] = entry["data_offsets"].get<std::pair<uint64_t, uint64_t>>();
    StoredTensor tensor{.name = name,
                        .shape = entry["shape"].get<std::vector<size_t>>(),
                        .type = entry["dtype"].get<std::string>(),
                        .file = file,
                        .offset = data_start + begin};
    tensor.format = format_of(tensor.type);
    require(begin <= end && (!tensor.format || stored_bytes(tensor) == end - begin));
    needed = std::max(needed, checked_add(data_start, end, file));
    tensors.push_back(std::move(tensor));
  }
  if (needed > size) fail_cut_short(file, size, needed);
  return tensors;
}

using Shards = std::map<std::string, std::set<std::string>>;

Shards tensor_names_by_shard(Repository& repository) {
  const Table index =
      parse_table(read_file(repository.path(index_file), max_json_bytes), index_file);
  if (!index.contains("weight_map") || !index["weight_map"].is_object()) {
    fail("{} has no \"weight_map\" object. Download it again.", index_file);
  }
  Shards shards;
  for (const auto& [name, file] : index["weight_map"].items()) {
    const std::filesystem::path path = file.is_string() ? file.get<std::string>() : "";
    if (path.empty() || path.is_absolute() || std::ranges::count(path, "..") > 0) {
      fail("{} names \"{}\" for {}, which is not a file inside the model's folder.", index_file,
           path.string(), name);
    }
    shards[path].insert(name);
  }
  return shards;
}

}  // namespace

std::vector<StoredTensor> read_safetensors_headers(Repository& repository) {
  Shards shards;
  if (repository.has(index_file)) shards = tensor_names_by_shard(repository);
  // Saving a model whole, into a folder that held its shards, leaves their index behind.
  if ((shards.empty() || !repository.has(shards.begin()->first)) && repository.has(single_file)) {
    return read_header(repository, single_file);
  }
  if (shards.empty())
    fail_missing(repository, single_file, "Sluice reads safetensors and GGUF weights.");
  std::vector<StoredTensor> tensors;
  for (const auto& [file, names] : shards) {
    for (StoredTensor& tensor : read_header(repository, file)) {
      if (names.contains(tensor.name)) tensors.push_back(std::move(tensor));
    }
  }
  return tensors;
}

}  // namespace sluice
