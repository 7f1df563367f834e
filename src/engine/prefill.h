#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace sluice {

enum class PrefillMode : uint8_t { dense, sparse, automatic };

// "dense", "sparse" or "auto".
std::optional<PrefillMode> prefill_mode_named(std::string_view name);

// So many of a prompt's first tokens, and of its last, always survive. The last do the scoring.
constexpr size_t kept_edge = 128;

// So many at each end of a long final message survive too, since clients put a question there.
constexpr size_t question_tokens = 256;

// A prompt with fewer tokens to drop is read densely.
constexpr size_t least_droppable = 512;

// How a request wants its prompt read.
struct Prefill {
  PrefillMode mode = PrefillMode::dense;
  double keep_mass = 1;
  std::vector<bool> droppable;  // for each token; if empty, the prompt counts as one message
};

// A prompt that is read sparsely.
struct SparsePrompt {
  std::vector<bool> droppable;  // for each token
  size_t lead;                  // the whole blocks before the first that may be dropped, in tokens
  double keep_mass;

  size_t tokens() const { return droppable.size(); }
};

// Nothing if it is to be read densely.
std::optional<SparsePrompt> sparse_prompt(const Prefill& prefill, size_t tokens);

// What became of a sparse prompt's tokens.
struct Survival {
  std::vector<uint16_t> depths;  // for each token, the layers that it entered
  std::vector<size_t> kept;      // for each layer, the tokens that entered it

  // For each drop layer and each of its blocks, the least --keep-mass that it would survive.
  std::vector<std::vector<double>> mass_ahead;
};

}  // namespace sluice
