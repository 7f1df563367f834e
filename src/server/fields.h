#pragma once

#include <optional>
#include <vector>

#include "formats/json.h"

namespace sluice::server {

constexpr JsonLimits request_limits = {.values = size_t{1} << 20, .keys_an_object = 1024};

// Reads an object of a request, which must outlive it. A null counts as absent, and a wrong value
// throws a Refusal that names its place.
class Fields {
 public:
  explicit Fields(const Json& object, std::string path = "");

  const Json& json() const { return *object_; }
  const Json* find(const std::string& key) const;
  bool is_list(const std::string& key) const;

  std::optional<bool> flag(const std::string& key) const;
  std::optional<std::string> text(const std::string& key) const;
  std::optional<double> number(const std::string& key, double least, double most) const;
  std::optional<int64_t> integer(const std::string& key, int64_t least, int64_t most) const;
  std::optional<Fields> object(const std::string& key) const;
  std::vector<Fields> objects(const std::string& key) const;

  std::string required_text(const std::string& key) const;
  Fields required_object(const std::string& key) const;

  // The message is the field's place, followed by `predicate`.
  [[noreturn]] void refuse(const std::string& key, std::string_view predicate) const;

 private:
  std::string place_of(const std::string& key) const;

  const Json* object_;
  std::string path_;
};

}  // namespace sluice::server
