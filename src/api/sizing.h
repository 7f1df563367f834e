#pragma once

#include "runtime/executor.h"
#include "sluice/options.h"

namespace sluice {

constexpr size_t max_threads = 1024;
constexpr size_t max_chunk = 65536;
constexpr size_t max_context = size_t{1} << 24;  // a position must be exact as a float

// Fails for a setting that no model could use.
void check_options(const ModelOptions& options);
void check_prefill(const std::string& mode, std::optional<double> keep_mass);
void check_positions(const Graph& graph, size_t context);

Format kv_format(const std::string& name);

struct Sizing {
  ExecutorSettings executor;
  size_t context;
  // The rest are a server's.
  size_t idle_pages = 0;       // that the prefix cache may keep between requests
  uint64_t headroom = 0;       // with less of the system's memory available, it gives them up
  uint64_t request_bytes = 0;  // for requests' bodies, documents and replies, and other encoders
  uint64_t encoder_bytes = 0;  // beside those, for the encoders that were named
  uint64_t most_resident = UINT64_MAX;
};

// What bounds a model's memory, beside --memory-limit.
struct Room {
  struct OfRanks {
    size_t count;
    uint64_t least;  // that any has, within its own limit
    std::string tightest;
  };

  uint64_t draft_bytes = 0;        // of the host's, that a draft model takes
  std::optional<uint64_t> on_gpu;  // in place of the host's
  std::optional<OfRanks> ranks;    // in place of all the rest
};

// Settles the options' defaults for so many sequences at once, and refuses what cannot fit in
// memory. The default context is the model's own, or the most that fits.
Sizing size_for(const Graph& graph, const ModelOptions& options, size_t sequences = 1,
                const Room& room = {});

// Of a server's memory for requests, one part in so many keeps the indices of attached documents.
constexpr uint64_t recent_indices_share = 8;

// What a server gives to requests, of the memory that a whole context leaves.
uint64_t request_bytes_within(uint64_t spare_bytes);

// Requests that run at once, from one pool of pages.
struct Sharing {
  size_t parallel = 16;
  std::optional<size_t> cache_tokens;  // for all of them, and for the prefix cache
  uint64_t encoder_bytes = 0;          // of the host's memory, that go to encoders
};

// The pool holds at least one whole context. By default it has room for one for each request,
// within the memory limit or else half of the memory that is left. With no limit, an idle server
// keeps to half of the memory that was available.
Sizing size_for(const Graph& graph, ModelOptions options, const Sharing& sharing, const Room& room);

}  // namespace sluice
