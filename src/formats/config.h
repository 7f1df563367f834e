#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/token.h"
#include "formats/json.h"

namespace sluice {

constexpr size_t max_config_count = size_t{1} << 24;

// A JSON object of settings. Getters check the type and the range, and name the key in an error.
// Null counts as absent, except that it overrides a default.
class Config {
 public:
  // `source` names the file in errors.
  Config(Json object, std::string source);

  // `defaults` is a JSON object.
  Config with_defaults(std::string_view defaults) const;

  // The keys of `other` replace ours.
  Config overlaid(const Config& other) const;

  // This key alone, if we have it.
  Config only(std::string_view key) const;

  Config without(std::string_view key) const;

  // The object under `key`, or an empty one.
  Config section(std::string_view key) const;

  // The same for any order of the keys.
  std::string canonical_text() const;

  bool has(std::string_view key) const;
  bool empty() const;
  bool is_negative(std::string_view key) const;
  bool flag(std::string_view key, bool fallback = false) const;
  std::string text(std::string_view key) const;
  std::vector<std::string> texts(std::string_view key) const;  // one or a list
  size_t count(std::string_view key, size_t least = 1, size_t most = max_config_count) const;
  std::vector<size_t> counts(std::string_view key) const;  // from zero; none if absent
  size_t count_or(std::string_view key, size_t fallback) const;
  double number(std::string_view key) const;  // zero or more
  double signed_number(std::string_view key) const;
  double positive(std::string_view key) const;
  double positive_or(std::string_view key, double fallback) const;
  std::vector<double> positives(std::string_view key) const;
  std::vector<Token> tokens(std::string_view key) const;  // none, one or a list; -1 is none
  std::vector<std::vector<Token>> token_lists(std::string_view key) const;  // none if absent

  // For a key that changes the arithmetic in a way that we do not implement. `harmless` is the
  // JSON value that means no change.
  void refuse_unless(std::string_view key, std::string_view harmless) const;
  [[noreturn]] void refuse(std::string_view key, std::string_view reason) const;

 private:
  const Json& at(std::string_view key) const;

  std::shared_ptr<const Json> object_;
  std::string source_;
};

}  // namespace sluice
