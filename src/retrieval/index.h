#pragma once

#include <mutex>

#include "memory/entries.h"
#include "retrieval/analyzer.h"
#include "retrieval/bm25.h"
#include "sluice/options.h"

namespace sluice {

constexpr size_t max_query_bytes = size_t{64} << 10;

// Searches an index as it was when it was opened. Threads may share one. What it has read of
// postings and embeddings stays in memory.
class Index {
 public:
  explicit Index(const std::filesystem::path& path);
  explicit Index(std::unique_ptr<Database> database);

  // The model that embedded its passages, or nothing.
  const std::string& embedder() const { return embedder_; }

  // Each gives the best first. Only the last `max_query_bytes` of a query count.
  std::vector<Passage> by_words(std::string_view query, size_t count, Profile* profile = nullptr,
                                PassageSelector* selector = nullptr);
  std::vector<Passage> by_meaning(std::span<const float> query, size_t count,
                                  Profile* profile = nullptr);

  // Whether the passage is from a stored file, which has been touched or removed since.
  bool is_stale(const Passage& passage);

 private:
  const Bm25::Impacts* impacts_of(const std::string& term);
  void read_embeddings(size_t width);
  std::vector<Passage> passages_at(std::span<const Hit> hits, Profile* profile);

  std::unique_ptr<Database> database_;
  std::string embedder_;
  Database::Statement find_term_;
  Database::Statement find_passage_;
  std::mutex mutex_;
  Analyzer analyzer_;
  Bm25 bm25_;
  std::unordered_map<std::string, Bm25::Impacts> impacts_;
  std::optional<VectorIndex> embeddings_;
  std::vector<uint32_t> embedded_;                                      // the passage of each
  std::optional<std::unordered_map<std::string, std::string>> stamps_;  // by path
  std::string working_folder_;
};

// Fails, saying how to make one, unless it is an index.
std::unique_ptr<Database> open_index(const std::filesystem::path& path);

}  // namespace sluice
