#pragma once

#include "retrieval/analyzer.h"
#include "retrieval/document.h"
#include "retrieval/encoder.h"
#include "retrieval/index_format.h"

namespace sluice {

// Changes an index that nobody else has open. This is the prepare step of bm25 and hybrid.
class IndexWriter {
 public:
  IndexWriter(const Database& database, bool is_new, OnProgress progress);

  void remove(int64_t file);
  void add(const Document& document, std::string_view stamp = "", std::string_view digest = "");
  void set_stamp(int64_t file, std::string_view stamp);

  // Drops the embeddings of any other.
  void set_embedder(const std::string& name);

  // The passages that this model has not yet embedded.
  void embed(Encoder& embedder);

  void finish();

 private:
  uint32_t free_number();
  void write_postings(const std::function<void(size_t done, size_t total)>& report);

  const Database& database_;
  OnProgress progress_;
  Analyzer analyzer_;
  std::vector<uint32_t> lengths_;
  std::vector<uint32_t> free_numbers_;
  std::vector<bool> removed_;  // passages whose stored postings no longer count
  std::unordered_map<std::string, std::vector<Posting>> added_;
};

}  // namespace sluice
