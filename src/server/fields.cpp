#include "server/fields.h"

#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "server/refusal.h"

namespace sluice::server {

Fields::Fields(const Json& object, std::string path) : object_(&object), path_(std::move(path)) {
  if (object.is_object()) return;
  throw Refusal(400, fmt::format("{} must be a JSON object.", path_.empty() ? "The body" : path_),
                path_);
}

std::string Fields::place_of(const std::string& key) const {
  return path_.empty() ? key : fmt::format("{}.{:.100}", path_, key);
}

void Fields::refuse(const std::string& key, std::string_view predicate) const {
  throw Refusal(400, fmt::format("{} {}.", place_of(key), predicate), place_of(key));
}

const Json* Fields::find(const std::string& key) const {
  const auto found = object_->find(key);
  return found == object_->end() || found->is_null() ? nullptr : &*found;
}

bool Fields::is_list(const std::string& key) const { return find(key) && find(key)->is_array(); }

std::optional<bool> Fields::flag(const std::string& key) const {
  const Json* value = find(key);
  if (!value) return std::nullopt;
  if (!value->is_boolean()) refuse(key, "must be true or false");
  return value->get<bool>();
}

std::optional<std::string> Fields::text(const std::string& key) const {
  const Json* value = find(key);
  if (!value) return std::nullopt;
  if (!value->is_string()) refuse(key, "must be a string");
  return value->get<std::string>();
}

std::optional<double> Fields::number(const std::string& key, double least, double most) const {
  const Json* value = find(key);
  if (!value) return std::nullopt;
  if (!value->is_number() || value->get<double>() < least || value->get<double>() > most)
    refuse(key, fmt::format("must be a number from {} to {}", least, most));
  return value->get<double>();
}

std::optional<int64_t> Fields::integer(const std::string& key, int64_t least, int64_t most) const {
  const Json* value = find(key);
  if (!value) return std::nullopt;
  // A long double holds every integer that JSON's reader does.
  const long double number = value->is_number() ? value->get<long double>() : NAN;
  if (std::trunc(number) != number || number < least || number > most) {
    refuse(key, most < INT64_MAX ? fmt::format("must be a whole number from {} to {}", least, most)
                : least > INT64_MIN ? fmt::format("must be a whole number from {} up", least)
                                    : "must be a whole number that fits in 64 bits, with its sign");
  }
  return static_cast<int64_t>(number);
}

std::optional<Fields> Fields::object(const std::string& key) const {
  const Json* value = find(key);
  return value ? std::optional(Fields(*value, place_of(key))) : std::nullopt;
}

std::vector<Fields> Fields::objects(const std::string& key) const {
  const Json* list = find(key);
  if (!list) return {};
  if (!list->is_array()) refuse(key, "must be a list");
  std::vector<Fields> items;
  for (const Json& item : *list)
    items.emplace_back(item, fmt::format("{}[{}]", place_of(key), items.size()));
  return items;
}

std::string Fields::required_text(const std::string& key) const {
  if (!find(key)) refuse(key, "is missing");
  return *text(key);
}

Fields Fields::required_object(const std::string& key) const {
  if (!find(key)) refuse(key, "is missing");
  return *object(key);
}

}  // namespace sluice::server
