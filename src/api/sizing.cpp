#include "api/sizing.h"

#include <algorithm>

#include "api/device_name.h"
#include "api/memory_kind.h"
#include "base/error.h"
#include "base/machine.h"
#include "base/sizes.h"
#include "cpu/isa.h"
#include "engine/drafter.h"
#include "engine/prefill.h"
#include "models/quantisation.h"
#include "plan/memory.h"

namespace sluice {
namespace {

void check_count(std::string_view flag, std::optional<size_t> value, size_t most) {
  if (value && (*value == 0 || *value > most))
    fail("{} must be from 1 to {}.", flag, with_commas(most));
}

}  // namespace

void check_positions(const Graph& graph, size_t context) {
  if (const auto limit = graph.position_limit(); limit && context > *limit) {
    fail("This model has only {} positions, so it cannot take {} tokens.", with_commas(*limit),
         with_commas(context));
  }
}

Format kv_format(const std::string& name) {
  for (const Format format : cache_formats) {
    if (traits(format).name == name) return format;
  }
  fail("--kv cannot be \"{}\". Choose from f32, f16, q8_0.", name);
}

void check_prefill(const std::string& mode, std::optional<double> keep_mass) {
  if (!prefill_mode_named(mode))
    fail("--prefill cannot be \"{}\". Choose from dense, sparse, auto.", mode);
  if (keep_mass && !(*keep_mass > 0 && *keep_mass <= 1))
    fail("--keep-mass must be above 0 and at most 1.");
}

void check_options(const ModelOptions& options) {
  check_prefill(options.prefill, options.keep_mass);
  check_memory_options(options);
  if (options.quant) check_quantisation(*options.quant);
  kv_format(options.kv);
  check_devices(options);
  check_count("--threads", options.threads, max_threads);
  check_count("--chunk", options.chunk, max_chunk);
  check_count("--context", options.context, max_context);
  if (options.cache_dir == "") fail("--cache-dir cannot be empty.");
  if (options.draft == "") fail("--draft needs the name of a model.");
  cpu::chosen_isa();
}

namespace {

// Rows a step. Fewer leave most of a GPU idle.
constexpr size_t gpu_chunk = 1024;

// Of a prompt that is being prepared, in all its copies.
constexpr uint64_t request_bytes_a_token = 128;

struct Fit {
  Sizing sizing;
  size_t affordable_pages;
  PageLayout layout;
  uint64_t bound;  // bytes, for everything
};

struct Bound {
  uint64_t bytes;
  std::string reason;
  std::string_view remedy;
};

Bound bound_of(const ModelOptions& options, const Room& room) {
  if (room.ranks) {
    return {room.ranks->least,
            fmt::format("{} has room for only {}", room.ranks->tightest,
                        human_bytes(room.ranks->least)),
            "more ranks"};
  }
  if (room.on_gpu && room.on_gpu < options.memory_limit.value_or(UINT64_MAX))
    return {*room.on_gpu, "the GPU has room for only " + human_bytes(*room.on_gpu), "--device cpu"};
  const uint64_t bytes = options.memory_limit.value_or(available_memory());
  return {bytes,
          options.memory_limit ? "--memory-limit is " + human_bytes(bytes)
                               : "only " + human_bytes(bytes) + " is available",
          "set --memory-limit higher"};
}

// For `sequences` whole contexts, and steps in which `outputs` rows want logits. A default context
// leaves `spared`, a share of the memory that the model itself does not take.
Fit fit(const Graph& graph, const ModelOptions& options, size_t sequences, size_t outputs,
        const Room& bounds, double spared = 0, uint64_t encoder_bytes = 0) {
  const uint64_t draft_bytes = bounds.on_gpu ? 0 : bounds.draft_bytes;
  const size_t chunk =
      options.chunk.value_or(bounds.on_gpu ? gpu_chunk : plan::default_chunk(graph));
  const size_t with_draft =
      options.speculate || options.draft ? std::max(outputs, 1 + max_draft) : outputs;
  const size_t wanted = options.context.value_or(graph.trained_context);
  check_positions(graph, wanted);
  const Format kv = kv_format(options.kv);
  const auto needs_at = [&](Format cache, size_t logit_rows) {
    return plan::MemoryNeeds(graph, {cache, chunk, sequences, logit_rows,
                                     options.prefill != "dense" && !graph.drop_layers.empty(),
                                     bounds.ranks ? bounds.ranks->count : 1});
  };
  const plan::MemoryNeeds needs = needs_at(kv, with_draft);
  const Bound bound = bound_of(options, bounds);
  const uint64_t whole = bound.bytes;
  const uint64_t limit = whole - std::min(whole, draft_bytes + encoder_bytes);
  const uint64_t left = limit - std::min(limit, needs.reserved(1).total());
  const uint64_t for_context = limit - (options.context ? 0 : static_cast<uint64_t>(spared * left));
  const size_t context = needs.largest_context(for_context, wanted);

  const std::string_view memory = bounds.ranks ? "memory on each rank" : "memory";
  std::string room = bound.reason;
  if (draft_bytes > 0) room += ", of which --draft takes " + human_bytes(draft_bytes);
  if (encoder_bytes > 0) room += ", of which the encoders take " + human_bytes(encoder_bytes);
  if (context == 0) {
    fail(
        "This model needs at least {} of {}, {} of it for weights, but {}. Try a smaller "
        "--quant (q4_0 is the smallest), or {}. `sluice plan` lists models that fit.",
        human_bytes(needs.reserved(1).total()), memory, human_bytes(needs.reserved(1).weights),
        room, bound.remedy);
  }
  if (context < wanted && options.context) {
    fail(
        "A context of {} tokens needs {} of {}, but {}. The largest that fits is {}: use "
        "--context {}{}.",
        with_commas(wanted), human_bytes(needs.reserved(wanted).total()), memory, room,
        with_commas(context), context,
        needs_at(Format::q8_0, with_draft).reserved(wanted).total() > limit
            ? ""
            : ", or --kv q8_0 for a smaller cache");
  }
  // Without a limit, a few megabytes are lost in how much happens to be available.
  if (context < wanted && (options.draft || (options.speculate && options.memory_limit)) &&
      options.on_note) {
    if (const size_t plain =
            needs_at(kv, outputs).largest_context(for_context + draft_bytes, wanted);
        plain > context)
      options.on_note(fmt::format("{} takes memory that lowers the context from {} to {} tokens.",
                                  options.draft ? "--draft" : "--speculate", with_commas(plain),
                                  with_commas(context)));
  }
  if (context > graph.trained_context && options.on_note) {
    options.on_note(
        fmt::format("This model was trained on {} tokens; beyond them its answers may be poor.",
                    with_commas(graph.trained_context)));
  }
  const ExecutorSettings settings{kv, needs.pages(context), needs.max_rows(context),
                                  options.threads.value_or(usable_cores())};
  return {{settings, context}, needs.affordable_pages(limit, context), needs.layout(), whole};
}

}  // namespace

// Enough for the largest body where that leaves the pool something, and else a quarter. The least
// comes out of what a plan allows for a large tokenizer.
uint64_t request_bytes_within(uint64_t spare_bytes) {
  constexpr uint64_t mib = 1 << 20;
  return std::max(
      {8 * mib, std::min(256 * mib, spare_bytes / 4 * 3), std::min(1024 * mib, spare_bytes / 4)});
}

Sizing size_for(const Graph& graph, const ModelOptions& options, size_t sequences,
                const Room& room) {
  return fit(graph, options, sequences, sequences, room).sizing;
}

Sizing size_for(const Graph& graph, ModelOptions options, const Sharing& sharing,
                const Room& room) {
  const std::optional<size_t> tokens = sharing.cache_tokens;
  if (tokens && options.context > tokens)
    fail("--context is larger than --cache-tokens, which must hold at least one request.");
  if (!options.context && tokens && tokens < graph.trained_context) options.context = tokens;
  // Requests need memory beside the pool, and without a limit so do other programs.
  const double spared = room.on_gpu ? 0 : options.memory_limit ? 0.125 : 0.25;
  auto [sizing, affordable, layout, bound] = fit(graph, options, 1, sharing.parallel, room, spared,
                                                 room.on_gpu ? 0 : sharing.encoder_bytes);
  sizing.encoder_bytes = sharing.encoder_bytes;
  const size_t a_block = pages_a_block(graph);
  const size_t states = sharing.parallel * (graph.layers.size() - a_block) * layout.state_pages;
  size_t pages =
      states + a_block * (tokens ? ceil_div(*tokens, page_slots)
                                 : sharing.parallel * ceil_div(sizing.context, page_slots));
  if (tokens && pages > affordable) {
    fail("--cache-tokens {} does not fit in memory. The most that fits is {}.", *tokens,
         (affordable - std::min(affordable, states)) / a_block * page_slots);
  }
  const size_t needed = std::max(sizing.executor.pages, tokens ? pages : 0);
  const uint64_t spare = (affordable - std::min(affordable, needed)) * layout.bytes;
  sizing.request_bytes = request_bytes_within(room.on_gpu            ? available_memory() / 2
                                              : options.memory_limit ? spare
                                                                     : spare / 2);
  // However little is spare, a prompt that fills the context must get in.
  sizing.request_bytes = std::max(sizing.request_bytes, request_bytes_a_token * sizing.context);
  const size_t for_requests =
      room.on_gpu ? 0 : std::min(affordable, ceil_div(sizing.request_bytes, layout.bytes));
  // Any request may ask for sparse prefill.
  if (!tokens) {
    pages = std::min(pages + staging_pages(layout, sizing.context),
                     options.memory_limit ? affordable - for_requests : affordable / 2);
  }
  sizing.idle_pages = sizing.executor.pages = std::max(needed, pages);
  if (room.on_gpu) return sizing;

  sizing.most_resident = bound;
  sizing.headroom = available_memory() / 8;
  if (tokens || options.memory_limit) return sizing;
  // A model that by itself takes about half, or more, still gets a small prefix cache.
  const uint64_t left = affordable * layout.bytes;
  const uint64_t within_half =
      left - std::min(left, bound / 2 + sizing.request_bytes / recent_indices_share);
  sizing.idle_pages =
      std::min<size_t>(sizing.idle_pages, std::max(within_half, left / 8) / layout.bytes);
  return sizing;
}

}  // namespace sluice
