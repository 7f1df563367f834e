#include <nlohmann/json.hpp>

#include "api/library.h"
#include "api/records.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "retrieval/passages.h"

namespace sluice::cli {
namespace {

std::vector<std::string> queries_of(const Arguments& arguments) {
  if (arguments.text && trimmed(*arguments.text).empty())
    throw UsageError("The query is empty. Give some words.");
  if (arguments.text) return {*arguments.text};
  if (!arguments.queries) throw UsageError("Give a QUERY, or --queries FILE.");
  const std::string text = read_document(*arguments.queries) + "\n";
  std::vector<std::string> queries;
  for (std::string_view rest = text; const auto line = take_until(rest, "\n");) {
    if (!trimmed(*line).empty()) queries.push_back(*line);
  }
  return queries;
}

void print_hits(const std::vector<Passage>& hits) {
  if (hits.empty()) note("No passage has any of these words.");
  for (const Passage& hit : hits) {
    std::string text = fmt::format("{}  (score {:.2f})\n  ", place_of(hit), hit.score);
    for (const char c : hit.text) text += c == '\n' ? "\n  " : std::string(1, c);
    print(text + "\n\n");
  }
}

}  // namespace

int search(const Arguments& arguments) {
  const std::vector<std::string> queries = queries_of(arguments);
  Library library(arguments.options);
  const Retriever retriever = library.retriever(arguments.options.memory == "hybrid", {},
                                                {.on_progress = WorkReporter(), .on_note = note});
  Json results = Json::array();
  for (const std::string& query : queries) {
    const Stopwatch watch;
    const std::vector<Passage> hits = retriever.find(query, arguments.top);
    const double milliseconds = 1000 * watch.seconds();
    if (arguments.json) {
      results.push_back({{"query", query}, {"search_ms", milliseconds}, {"hits", record_of(hits)}});
      continue;
    }
    if (arguments.queries) print(fmt::format("== {}\n", query));
    print_hits(hits);
  }
  if (arguments.json) print_json(arguments.queries ? Json{{"results", results}} : results[0]);
  return 0;
}

}  // namespace sluice::cli
