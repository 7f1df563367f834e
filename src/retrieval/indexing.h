#pragma once

#include "retrieval/index.h"
#include "retrieval/index_writer.h"

namespace sluice {

struct Indexing {
  // Gets the name of the index's embedder, which may be empty. Returns the one to use, or null to
  // have no embeddings.
  std::function<Encoder*(const std::string& stored)> embedder;
  OnSkip on_skip;
  OnProgress on_progress;
  std::function<void(std::string_view)> on_note;
  bool prunes = false;  // the files that cannot be read, and those of absent folders
};

struct IndexSummary {
  size_t files = 0;  // these two in the whole index
  size_t passages = 0;
  size_t added = 0;
  size_t changed = 0;
  size_t removed = 0;
  size_t kept = 0;  // as they were, since they could not be read
};

// Adds what is new under `paths`, and checks every file that the index already has. Whatever
// happens meanwhile, `out` is always whole: the old index, or the new.
IndexSummary update_index(const std::filesystem::path& out, const std::vector<std::string>& paths,
                          const Indexing& indexing);

// The same, but it reads no document.
void embed_index(const std::filesystem::path& path, Encoder& embedder, const Indexing& indexing);

// `embedder` may be null.
std::shared_ptr<Index> index_in_memory(std::span<const Document> documents, Encoder* embedder,
                                       const OnProgress& progress, Profile* profile);

// It changes whenever the file may have, and is empty if there is none.
std::string stamp_of(const std::filesystem::path& path);

}  // namespace sluice
