#pragma once

#include "engine/generation.h"
#include "eval/subject.h"

namespace sluice::ruler {

// How well each drop layer's attention finds what an answer needs, when nothing is dropped before.
class Survey {
 public:
  struct Layer {
    size_t layer;
    double usual_need;  // the median of the least --keep-mass that holds a prompt's needle
    double worst_need;
    double kept;  // the mean share of the blocks that survive at the worst need
  };

  // A prompt whose needle lies where nothing is dropped shows nothing, and is not counted.
  void add(const Subject& subject, const Tokenizer& tokenizer, Request request,
           const std::string& needle);

  size_t samples() const { return prompts_.size(); }
  std::vector<Layer> layers(const Graph& graph) const;

 private:
  struct Prompt {
    std::vector<std::vector<double>> mass_ahead;
    size_t first_block;  // of the needle
    size_t last_block;
  };

  std::vector<Prompt> prompts_;
};

}  // namespace sluice::ruler
