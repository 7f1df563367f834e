#include "formats/safetensors.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/sizes.h"
#include "formats/json.h"

namespace sluice {
namespace {

constexpr auto single_file = "model.safetensors";
constexpr auto index_file = "model.safetensors.index.json";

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

bool is_list_of_sizes(const Json& entry, const char* key) {
  return entry.contains(key) && entry[key].is_array() &&
         std::ranges::all_of(entry[key], &Json::is_number_unsigned);
}

std::vector<StoredTensor> read_header(Repository& repository, const std::string& file) {
  const uint64_t size = repository.size(file);
  const std::string text = read_header_text(repository, file, size);
  const uint64_t data_start = sizeof(uint64_t) + text.size();
  const Json header = parse_json(text, "The header of " + file);
  std::vector<StoredTensor> tensors;
  uint64_t needed = 0;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const auto require = [&, &tensor_name = name](bool sound) {
      if (!sound) fail("{} describes tensor {} wrongly. Download it again.", file, tensor_name);
    };
    require(is_list_of_sizes(entry, "shape") && is_list_of_sizes(entry, "data_offsets") &&
            entry["data_offsets"].size() == 2 && entry.value("dtype", Json()).is_string());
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

std::map<std::string, std::set<std::string>> tensor_names_by_shard(Repository& repository) {
  const Json index = read_json(repository.path(index_file));
  if (!index.contains("weight_map") || !index["weight_map"].is_object()) {
    fail("{} has no \"weight_map\" object. Download it again.", index_file);
  }
  std::map<std::string, std::set<std::string>> shards;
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
  if (!repository.has(index_file)) {
    if (repository.has(single_file)) return read_header(repository, single_file);
    fail("{} has neither {} nor {}. Sluice reads safetensors and GGUF weights.", repository.name(),
         single_file, index_file);
  }
  std::vector<StoredTensor> tensors;
  for (const auto& [file, names] : tensor_names_by_shard(repository)) {
    for (StoredTensor& tensor : read_header(repository, file)) {
      if (names.contains(tensor.name)) tensors.push_back(std::move(tensor));
    }
  }
  return tensors;
}

}  // namespace sluice
