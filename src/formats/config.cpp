#include "formats/config.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"

namespace sluice {
namespace {

bool is_positive(const Json& value) { return value.is_number() && value > 1e-30 && value < 1e31; }

bool is_whole(const Json& value, size_t least, size_t most) {
  if (!value.is_number()) return false;
  const auto number = value.get<double>();
  return number >= least && number <= most && number == std::trunc(number);
}

}  // namespace

Config::Config(Json object, std::string source)
    : object_(std::make_shared<const Json>(std::move(object))), source_(std::move(source)) {
  if (!object_->is_object()) fail("{} must hold a JSON object.", source_);
}

Config Config::with_defaults(std::string_view defaults) const {
  return Config(Json::parse(defaults), source_).overlaid(*this);
}

Config Config::overlaid(const Config& other) const {
  Json merged = *object_;
  merged.update(*other.object_);
  return {std::move(merged), source_};
}

Config Config::only(std::string_view key) const {
  return {has(key) ? Json{{key, at(key)}} : Json::object(), source_};
}

Config Config::without(std::string_view key) const {
  Json rest = *object_;
  rest.erase(std::string(key));
  return {std::move(rest), source_};
}

Config Config::section(std::string_view key) const {
  if (has(key) && !at(key).is_object()) refuse(key, "it must be an object");
  return {has(key) ? at(key) : Json::object(), source_};
}

bool Config::has(std::string_view key) const {
  const auto found = object_->find(key);
  return found != object_->end() && !found->is_null();
}

std::string Config::canonical_text() const {
  return nlohmann::json(*object_).dump(-1, ' ', false, Json::error_handler_t::replace);
}

bool Config::empty() const { return object_->empty(); }

bool Config::is_negative(std::string_view key) const {
  return has(key) && at(key).is_number() && at(key) < 0;
}

const Json& Config::at(std::string_view key) const {
  if (!has(key)) fail("{} has no value for \"{}\", which this model needs.", source_, key);
  return *object_->find(key);
}

bool Config::flag(std::string_view key, bool fallback) const {
  if (!has(key)) return fallback;
  if (!at(key).is_boolean()) refuse(key, "it must be true or false");
  return at(key).get<bool>();
}

std::string Config::text(std::string_view key) const {
  if (!at(key).is_string()) refuse(key, "it must be a string");
  return at(key).get<std::string>();
}

std::vector<std::string> Config::texts(std::string_view key) const {
  if (at(key).is_string()) return {text(key)};
  if (!at(key).is_array() || !std::ranges::all_of(at(key), &Json::is_string)) {
    refuse(key, "it must be a list of strings");
  }
  return at(key).get<std::vector<std::string>>();
}

size_t Config::count(std::string_view key, size_t least, size_t most) const {
  if (!is_whole(at(key), least, most)) {
    refuse(key, fmt::format("it must be a whole number from {} to {}", least, with_commas(most)));
  }
  return at(key).get<size_t>();
}

std::vector<size_t> Config::counts(std::string_view key) const {
  if (!has(key)) return {};
  const auto is_count = [](const Json& value) { return is_whole(value, 0, max_config_count); };
  if (!at(key).is_array() || !std::ranges::all_of(at(key), is_count))
    refuse(key, "it must be a list of whole numbers");
  return at(key).get<std::vector<size_t>>();
}

size_t Config::count_or(std::string_view key, size_t fallback) const {
  return has(key) ? count(key) : fallback;
}

double Config::number(std::string_view key) const { return at(key) == 0 ? 0 : positive(key); }

double Config::signed_number(std::string_view key) const {
  if (!at(key).is_number()) refuse(key, "it must be a number");
  return at(key).get<double>();
}

double Config::positive(std::string_view key) const {
  if (!is_positive(at(key))) refuse(key, "it must be a positive number");
  return at(key).get<double>();
}

double Config::positive_or(std::string_view key, double fallback) const {
  return has(key) ? positive(key) : fallback;
}

std::vector<double> Config::positives(std::string_view key) const {
  if (!at(key).is_array() || !std::ranges::all_of(at(key), is_positive)) {
    refuse(key, "it must be a list of positive numbers");
  }
  return at(key).get<std::vector<double>>();
}

std::vector<Token> Config::tokens(std::string_view key) const {
  std::vector<Token> ids;
  if (!has(key) || is_negative(key)) return ids;
  // Iterating over a single value yields that value.
  for (const Json& id : at(key)) {
    if (!is_whole(id, 0, max_config_count)) refuse(key, "it must be a token id or a list of them");
    ids.push_back(id.get<Token>());
  }
  return ids;
}

std::vector<std::vector<Token>> Config::token_lists(std::string_view key) const {
  std::vector<std::vector<Token>> lists;
  if (!has(key)) return lists;
  for (const Json& list : at(key)) {
    lists.push_back(Config(Json{{key, list}}, source_).tokens(key));
    if (lists.back().empty()) lists.pop_back();
  }
  return lists;
}

void Config::refuse_unless(std::string_view key, std::string_view harmless) const {
  if (has(key) && at(key) != Json::parse(harmless)) {
    refuse(key, harmless == "null" ? "Sluice does not implement it"
                                   : fmt::format("Sluice implements only {}", harmless));
  }
}

void Config::refuse(std::string_view key, std::string_view reason) const {
  fail("{} sets \"{}\" to {:.80}, but {}.", source_, key,
       at(key).dump(-1, ' ', true, Json::error_handler_t::replace), reason);
}

}  // namespace sluice
