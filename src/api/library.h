#pragma once

#include <deque>

#include "base/digest.h"
#include "retrieval/indexing.h"
#include "retrieval/retriever.h"

namespace sluice {

constexpr auto default_embedder = "sentence-transformers/all-MiniLM-L6-v2";
constexpr auto default_reranker = "cross-encoder/ms-marco-MiniLM-L6-v2";

// The indices and the encoders that a process searches with. Each is opened when it is first
// wanted. Threads may share one.
class Library {
 public:
  // Sets memory aside until what it returns is destroyed, or throws.
  using Reserve = std::function<std::shared_ptr<void>(uint64_t bytes)>;
  struct Loaded {
    std::shared_ptr<void> memory;
    std::unique_ptr<Encoder> encoder;
  };

  // Fails if the options name an index that cannot be opened.
  explicit Library(ModelOptions options);

  // Before any encoder is loaded.
  void set_profile(Profile* profile) { profile_ = profile; }

  // The same. Encoders take their memory from `reserve`, and the indices of attached documents
  // are kept for later turns within `recent_bytes`.
  void limit_memory(Reserve reserve, uint64_t recent_bytes) {
    reserve_ = std::move(reserve);
    recent_bytes_ = recent_bytes;
  }
  const ModelOptions& options() const { return options_; }

  // As update_index(), with embeddings if the options ask for them or the index has some.
  IndexSummary update(const std::filesystem::path& out, const std::vector<std::string>& paths,
                      Indexing reports);

  Encoder& encoder(const std::string& name);

  // The one that the options name, or else `stored`, or else the default.
  Encoder& embedder(const std::string& stored = "");
  Encoder& reranker();

  // Those that hybrid will use.
  std::pair<Encoder*, Encoder*> load_encoders();
  // Of those that the options call for, from their headers.
  uint64_t bytes_of_named_encoders();

  // The options' index as it is now, or null.
  std::shared_ptr<Index> index();

  // Over that index and the documents. For hybrid, the index gains embeddings if it has none.
  Retriever retriever(bool is_hybrid, std::span<const Document> documents, const Indexing& reports,
                      Digest salt = {});

 private:
  struct Recent {
    Digest key;
    uint64_t bytes;
    std::shared_ptr<Index> index;
  };

  std::shared_ptr<Index> index_of(std::span<const Document> documents, Encoder* embedder,
                                  const OnProgress& progress, Digest salt);

  ModelOptions options_;
  Profile* profile_ = nullptr;

  Reserve reserve_;
  uint64_t recent_bytes_ = UINT64_MAX;
  std::mutex loading_;
  std::map<std::string, Loaded> encoders_;

  std::mutex mutex_;
  std::shared_ptr<Index> index_;
  std::string index_stamp_;
  std::deque<Recent> recent_;  // for a chat's later turns
};

}  // namespace sluice
