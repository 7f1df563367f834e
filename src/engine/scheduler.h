#pragma once

#include <list>
#include <memory>

#include "engine/sequence.h"

namespace sluice {

using RequestId = uint64_t;

// Decides which rows make up each step. A request starts once the pages that it could ever need
// are free, and takes over what the last finished request left in the cache.
class Scheduler {
 public:
  struct Progress {
    RequestId id;
    size_t tokens_read;
    bool has_logits;
  };
  struct Step {
    Batch batch;
    std::vector<Progress> progress;  // for each group
  };

  Scheduler(const Graph& graph, size_t pages, size_t chunk)
      : graph_(graph), pool_(pages), chunk_(chunk) {}

  // The request will never have more than `longest` tokens in the cache.
  void add(RequestId id, std::vector<Token> prompt, size_t longest);
  void append(RequestId id, Token token);
  void remove(RequestId id);

  // Decoding rows first, then prompt rows in order of arrival, up to `chunk` rows in all.
  Step next();

  size_t pages_in_use() const { return pool_.in_use(); }

 private:
  struct Request {
    RequestId id;
    std::vector<Token> tokens;
    size_t pages;
    std::unique_ptr<Sequence> sequence;  // null while it waits
  };

  void admit();

  const Graph& graph_;
  PagePool pool_;
  size_t chunk_;
  std::list<Request> requests_;
  std::unique_ptr<Sequence> last_finished_;
};

}  // namespace sluice
