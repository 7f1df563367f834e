#include "retrieval/index.h"

#include <bit>

#include "base/error.h"
#include "base/strings.h"
#include "base/utf8.h"
#include "memory/select.h"
#include "retrieval/indexing.h"

namespace sluice {

std::unique_ptr<Database> open_index(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    fail("There is no index at {0}. Make one with `sluice index FOLDER --out {0}`.", path.string());
  auto database = std::make_unique<Database>(path, false, path);
  // One long read, which spares each statement the locking.
  database->execute("BEGIN");
  check_index(*database);
  return database;
}

Index::Index(const std::filesystem::path& path) : Index(open_index(path)) {}

Index::Index(std::unique_ptr<Database> database)
    : database_(std::move(database)),
      embedder_(index_setting(*database_, "embedder")),
      find_term_(database_->prepare("SELECT postings FROM terms WHERE term = ?")),
      find_passage_(database_->prepare("SELECT path, start_line, end_line, page, text FROM "
                                       "passages JOIN files ON files.id = file "
                                       "WHERE passages.id = ?")),
      bm25_(passage_lengths(*database_)) {
  std::error_code ignored;
  working_folder_ = (std::filesystem::current_path(ignored) / "").string();
}

const Bm25::Impacts* Index::impacts_of(const std::string& term) {
  if (const auto known = impacts_.find(term); known != impacts_.end()) return &known->second;
  if (!find_term_.run(term)) return nullptr;
  const auto postings = decode_postings(*database_, find_term_.bytes(0), bm25_.passage_limit());
  return &(impacts_[term] = bm25_.impacts_of(postings));
}

std::vector<Passage> Index::by_words(std::string_view query, size_t count, Profile* profile,
                                     PassageSelector* selector) {
  query.remove_prefix(
      character_start(query, query.size() - std::min(query.size(), max_query_bytes)));
  const std::lock_guard lock(mutex_);
  std::vector<Bm25::Term> terms;
  {
    const Timed timed(profile, MemoryStep::score, "read_postings");
    std::map<std::string, size_t> repeats;
    for (std::string& term : analyzer_.terms(query)) ++repeats[std::move(term)];
    for (const auto& [term, times] : repeats) {
      if (const Bm25::Impacts* impacts = impacts_of(term)) terms.push_back({impacts, times});
    }
  }
  // A server's client may ask for more passages than the selector was compiled to keep.
  if (selector && count <= selector->most_picks() && selector->pays(bm25_.passage_limit(), 1))
    return passages_at(bm25_.best_on(*selector, terms, count, profile), profile);
  return passages_at(bm25_.best(std::move(terms), count, profile), profile);
}

void Index::read_embeddings(size_t width) {
  VectorIndex all(width, false);
  embedded_.clear();
  auto rows = database_->prepare("SELECT passage, step, codes FROM embeddings ORDER BY passage");
  for (bool more = rows.run(); more; more = rows.next()) {
    const std::string_view codes = rows.bytes(2);
    if (codes.size() != width)
      fail("{} was embedded by another model than {} is now. Delete it, and index again.",
           database_->name(), embedder_);
    embedded_.push_back(rows.integer(0));
    all.add({reinterpret_cast<const int8_t*>(codes.data()), width},
            std::bit_cast<float>(static_cast<uint32_t>(rows.integer(1))));
  }
  embeddings_ = std::move(all);
}

std::vector<Passage> Index::by_meaning(std::span<const float> query, size_t count,
                                       Profile* profile) {
  const std::lock_guard lock(mutex_);
  std::vector<double> scores;
  {
    Timed timed(profile, MemoryStep::score, "inner_product");
    if (!embeddings_) read_embeddings(query.size());
    scores = embeddings_->scores(query);
    timed.bytes = embeddings_->bytes();
    timed.flops = 2 * timed.bytes;
  }
  std::vector<Hit> hits;
  {
    Timed timed(profile, MemoryStep::select, "top_k");
    for (const uint32_t i : top_k(scores, count)) hits.push_back({embedded_[i], scores[i]});
    timed.flops = scores.size();
    timed.bytes = timed.flops * sizeof(double);
  }
  return passages_at(hits, profile);
}

bool Index::is_stale(const Passage& passage) {
  const std::lock_guard lock(mutex_);
  if (!stamps_) {
    stamps_.emplace();
    auto rows = database_->prepare("SELECT path, stamp FROM files WHERE length(stamp) > 0");
    for (bool more = rows.run(); more; more = rows.next())
      stamps_->emplace(rows.bytes(0), rows.bytes(1));
  }
  const auto stored = stamps_->find(std::filesystem::path(working_folder_) / passage.path);
  return stored != stamps_->end() && stored->second != stamp_of(stored->first);
}

std::vector<Passage> Index::passages_at(std::span<const Hit> hits, Profile* profile) {
  Timed timed(profile, MemoryStep::select, "read_passages");
  std::vector<Passage> passages;
  passages.reserve(hits.size());
  for (const Hit& hit : hits) {
    if (!find_passage_.run(int64_t{hit.passage})) database_->fail_damaged();
    std::string_view path = find_passage_.bytes(0);
    if (working_folder_ != "/") eat(path, working_folder_);
    const auto number = [&](int column) {
      return static_cast<size_t>(find_passage_.integer(column));
    };
    passages.push_back({std::string(path), number(1), number(2), number(3),
                        std::string(find_passage_.bytes(4)), hit.score});
    timed.bytes += passages.back().text.size();
  }
  return passages;
}

}  // namespace sluice
