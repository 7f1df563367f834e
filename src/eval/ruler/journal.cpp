#include "eval/ruler/journal.h"

#include <nlohmann/json.hpp>

#include "base/file.h"
#include "base/strings.h"
#include "formats/json.h"

namespace sluice::ruler {
namespace {

constexpr std::string_view first_line = R"({"format":"sluice-ruler","version":1})";
constexpr size_t max_journal_bytes = size_t{1} << 30;
constexpr size_t max_tokens = size_t{1} << 24;

std::string name_of(Digest key) { return fmt::format("{:016x}{:016x}", key.high, key.low); }

Json to_json(const Attempt& attempt) {
  std::vector<std::pair<size_t, size_t>> runs;
  for (const size_t depth : attempt.survival.depths) {
    if (runs.empty() || runs.back().second != depth) runs.emplace_back(0, depth);
    ++runs.back().first;
  }
  Json top = Json::array();
  for (const auto& tokens : attempt.top) {
    Json& step = top.emplace_back(Json::array());
    for (const auto& [token, logprob] : tokens) step.push_back({token, logprob});
  }
  return {{"answer", attempt.answer},
          {"ttft_ms", attempt.ttft_ms},
          {"scoring_ms", attempt.scoring_ms},
          {"cache_bytes", attempt.cache_bytes},
          {"kl", attempt.kl ? Json(*attempt.kl) : Json()},
          {"kept", attempt.survival.kept},
          {"depths", runs},
          {"top", std::move(top)}};
}

Attempt from_json(const Json& json) {
  Attempt attempt{json.at("answer"), json.at("ttft_ms"), json.at("scoring_ms"),
                  json.at("cache_bytes")};
  if (!json.at("kl").is_null()) attempt.kl = json.at("kl").get<double>();
  json.at("kept").get_to(attempt.survival.kept);
  std::vector<uint16_t>& depths = attempt.survival.depths;
  for (const Json& run : json.at("depths")) {
    const size_t count = std::min(run.at(0).get<size_t>(), max_tokens - depths.size());
    depths.insert(depths.end(), count, run.at(1).get<uint16_t>());
  }
  for (const Json& step : json.at("top")) {
    attempt.top.emplace_back();
    for (const Json& pair : step) attempt.top.back().push_back({pair.at(0), pair.at(1)});
  }
  return attempt;
}

// Over the attempt too, so that a line which was changed is not found.
std::string checksum_of(const std::string& key, const Json& attempt) {
  return name_of(Digest().then_all(key).then_all(attempt.dump()));
}

}  // namespace

Journal::Journal(std::filesystem::path path) : path_(std::move(path)) {
  const std::string text =
      std::filesystem::exists(path_) ? read_file(path_, max_journal_bytes) : "";
  std::string_view rest = text;
  if (!text.empty() && take_until(rest, "\n") != first_line)
    fail("{} does not hold results of `eval ruler`. Give --results another file.", path_.string());
  // A run that was killed may have left half a line.
  append(text.empty() ? fmt::format("{}\n", first_line) : text.ends_with('\n') ? "" : "\n");
  while (const std::optional<std::string> line = take_until(rest, "\n")) {
    try {
      const Json json = parse_json(*line, "");
      const std::string key = json.at("key");
      if (json.at("checksum") == checksum_of(key, json.at("attempt")))
        attempts_[key] = from_json(json.at("attempt"));
    } catch (const std::exception&) {
      continue;  // that attempt is made again
    }
  }
}

const Attempt* Journal::find(Digest key) const {
  const auto found = attempts_.find(name_of(key));
  return found == attempts_.end() ? nullptr : &found->second;
}

void Journal::add(Digest key, const Attempt& attempt, const std::string& about) {
  const Json json = to_json(attempt);
  const Json line = {{"about", about},
                     {"key", name_of(key)},
                     {"checksum", checksum_of(name_of(key), json)},
                     {"attempt", json}};
  append(line.dump() + "\n");
}

void Journal::append(const std::string& text) const {
  write_private_file(path_, text, std::ios::app);
}

}  // namespace sluice::ruler
