#include "formats/json.h"

#include <charconv>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/error.h"
#include "base/file.h"

namespace sluice {
namespace {

// A pass of its own, since the parser's callback takes quadratic time on a list of objects.
class LimitCheck : public nlohmann::json_sax<Json> {
 public:
  LimitCheck(std::string_view name, JsonLimits limits) : name_(name), limits_(limits) {}

  bool null() override { return value(); }
  bool boolean(bool) override { return value(); }
  bool number_integer(number_integer_t) override { return value(); }
  bool number_unsigned(number_unsigned_t) override { return value(); }
  bool number_float(number_float_t, const string_t&) override { return value(); }
  bool string(string_t&) override {
    ++allocations_;
    return value();
  }
  bool binary(binary_t&) override { return value(); }
  bool start_object(size_t) override { return open(); }
  bool start_array(size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool parse_error(size_t, const std::string&, const Json::exception&) override { return false; }

  bool key(string_t&) override {
    ++allocations_;
    if (++keys_.back() > limits_.keys_an_object)
      fail("{} has an object with more than {} keys.", name_, with_commas(limits_.keys_an_object));
    return true;
  }

  size_t tree_bytes() const { return sizeof(Json) * values_ + bytes_an_allocation * allocations_; }

 private:
  static constexpr size_t bytes_an_allocation = 48;

  bool value() {
    if (keys_.size() > max_json_depth)
      fail("{} nests deeper than {} levels.", name_, max_json_depth);
    if (++values_ > limits_.values)
      fail("{} has more than {} values.", name_, with_commas(limits_.values));
    return true;
  }
  bool open() {
    value();
    ++allocations_;
    keys_.push_back(0);
    return true;
  }
  bool close() {
    keys_.pop_back();
    return true;
  }

  std::string_view name_;
  JsonLimits limits_;
  size_t values_ = 0;
  size_t allocations_ = 0;
  std::vector<size_t> keys_;  // of each open object or list
};

// Of an escape such as \u00e9 at that place, or 0.
unsigned code_at(std::string_view text, size_t at) {
  unsigned code = 0;
  if (at + 6 > text.size() || text.substr(at, 2) != "\\u") return 0;
  return std::from_chars(&text[at + 2], &text[at + 2] + 4, code, 16).ptr == &text[at + 2] + 4 ? code
                                                                                              : 0;
}

// JavaScript cuts strings between the halves of a pair. Nothing if the text has no such half.
std::optional<std::string> with_halves_replaced(std::string_view text) {
  std::optional<std::string> mended;
  for (size_t at = text.find('\\'); at != std::string_view::npos; at = text.find('\\', at + 2)) {
    const unsigned code = code_at(text, at);
    if (code >> 10 == 0xD800 >> 10 && code_at(text, at + 6) >> 10 == 0xDC00 >> 10) {
      at += 6;
    } else if (code >> 11 == 0xD800 >> 11) {
      (mended ? *mended : mended.emplace(text)).replace(at, 6, "\\ufffd");
    }
  }
  return mended;
}

}  // namespace

Json parse_json(std::string_view text, std::string_view name, JsonLimits limits) {
  return parse_json(text, name, limits, [](size_t) {});
}

Json parse_json(std::string_view text, std::string_view name, JsonLimits limits,
                const std::function<void(size_t)>& admit) {
  refuse_placeholder(text, name);
  const std::optional<std::string> mended = with_halves_replaced(text);
  if (mended) text = *mended;
  LimitCheck check(name, limits);
  Json::sax_parse(text, &check);
  admit(check.tree_bytes());
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail("{} is not valid JSON: {:.200}", name, reason.substr(reason.find("] ") + 2));
  }
}

Json read_json(const std::filesystem::path& path) {
  return parse_json(read_file(path, max_json_bytes), path.string());
}

void refuse_placeholder(std::string_view start, std::string_view name) {
  if (start.starts_with("version https://git-lfs")) {
    fail("{} is a Git LFS pointer, not the file itself. Run `git lfs pull` in its folder.", name);
  }
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  for (const std::string_view tag : {"<!DOCTYPE", "<!doctype", "<html", "<HTML"}) {
    if (start.starts_with(tag)) {
      fail("{} is an HTML page, not the file itself. Download it again with `sluice pull`.", name);
    }
  }
}

}  // namespace sluice
