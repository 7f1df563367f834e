#include "text/tokenizer_file.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/file.h"
#include "formats/json.h"
#include "text/bpe.h"

namespace sluice {
namespace {

using nlohmann::json;

[[noreturn]] void fail_bad_merge() {
  fail("a merge is not a pair of tokens. Download the file again.");
}

// A handler for nlohmann's SAX parser.
class Scanner {
 public:
  explicit Scanner(json& settings) : settings_(settings) {}

  bool null() { return scalar(nullptr); }
  bool boolean(bool value) { return scalar(value); }
  bool number_integer(int64_t value) { return scalar(value); }
  bool number_float(double value, const std::string&) { return scalar(value); }
  bool binary(json::binary_t&) { return false; }

  bool number_unsigned(uint64_t value) {
    if (place_ != Place::vocabulary) return scalar(value);
    check_vocabulary_size(std::max<size_t>(std::min(value, UINT64_MAX - 1), ids_.size()) + 1);
    spellings_.push_back(key_);
    ids_.push_back(static_cast<Token>(value));
    return true;
  }

  bool string(std::string& value) {
    if (place_ == Place::merges) {
      append_merge(value, merges_);
    } else if (place_ == Place::merge) {
      merges_.push_back(value);
    } else {
      return scalar(std::move(value));
    }
    check_merge_count(merges_.size() / 2);
    return true;
  }

  bool key(std::string& name) {
    key_ = name;
    return true;
  }

  bool start_object(size_t) {
    const bool is_vocabulary = at_model_key("vocab");
    open(json::object());
    if (is_vocabulary) place_ = Place::vocabulary;
    return true;
  }

  bool start_array(size_t) {
    if (place_ == Place::merges) {
      place_ = Place::merge;
      merge_start_ = merges_.size();
      return true;
    }
    if (at_model_key("vocab")) fail("the model Unigram is not supported.");
    const bool is_merges = at_model_key("merges");
    open(json::array());
    if (is_merges) place_ = Place::merges;
    return true;
  }

  bool end_object() { return close(); }

  bool end_array() {
    if (place_ != Place::merge) return close();
    if (merges_.size() != merge_start_ + 2) fail_bad_merge();
    place_ = Place::merges;
    return true;
  }

  // nlohmann's own message may quote bytes that are not UTF-8.
  bool parse_error(size_t position, const std::string&, const json::exception&) {
    fail("it stops being valid JSON at byte {}. Download it again.", with_commas(position));
  }

  TokenizerLists finish() {
    constexpr Token unused = -1;
    std::vector<Token> entries(ids_.empty() ? 0 : std::ranges::max(ids_) + 1, unused);
    for (Token entry = 0; entry < std::ssize(ids_); ++entry) {
      if (std::exchange(entries[ids_[entry]], entry) != unused) {
        fail("two tokens have the id {}. Download the file again.", ids_[entry]);
      }
    }
    StringList by_id;
    for (const Token entry : entries) by_id.push_back(entry == unused ? "" : spellings_[entry]);
    return {Vocabulary(std::move(by_id)), std::move(merges_)};
  }

 private:
  enum class Place { settings, vocabulary, merges, merge };

  bool at_model_key(std::string_view name) const {
    return open_.size() == 2 && in_model_ && key_ == name;
  }

  json& store(json value) {
    if (place_ == Place::vocabulary) fail("a token's id is not valid. Download the file again.");
    if (place_ != Place::settings) fail_bad_merge();
    if (++stored_ > max_tokenizer_settings) {
      fail("it has more than the limit of {} settings.", with_commas(max_tokenizer_settings));
    }
    if (open_.empty()) return settings_ = std::move(value);
    json& parent = *open_.back();
    if (parent.is_array()) return parent.emplace_back(std::move(value));
    return parent[key_] = std::move(value);
  }

  bool scalar(json value) {
    store(std::move(value));
    return true;
  }

  void open(json container) {
    if (open_.size() == max_json_depth) fail("it nests deeper than {} levels.", max_json_depth);
    if (open_.size() == 1) in_model_ = key_ == "model" && container.is_object();
    open_.push_back(&store(std::move(container)));
  }

  bool close() {
    open_.pop_back();
    place_ = Place::settings;
    return true;
  }

  json& settings_;
  std::vector<json*> open_;
  std::string key_;
  size_t stored_ = 0;
  bool in_model_ = false;
  Place place_ = Place::settings;

  StringList spellings_;  // in the file's order, as are the ids
  std::vector<Token> ids_;
  StringList merges_;
  size_t merge_start_ = 0;
};

}  // namespace

TokenizerLists read_tokenizer_file(const std::filesystem::path& path, json& settings) {
  const File file(path);
  if (file.size() > max_json_bytes) {
    fail("it is larger than the limit of {}.", human_bytes(max_json_bytes));
  }
  refuse_placeholder(file.read(0, std::min<size_t>(file.size(), 256)), path.string());
  std::ifstream stream(path, std::ios::binary);
  Scanner scanner(settings);
  json::sax_parse(stream, &scanner);
  return scanner.finish();
}

void append_merge(std::string_view merge, StringList& merges) {
  const size_t space = merge.find(' ');
  if (space == std::string_view::npos) fail_bad_merge();
  merges.push_back(merge.substr(0, space));
  merges.push_back(merge.substr(space + 1));
}

}  // namespace sluice
