#include "eval/ruler/survey.h"

#include <algorithm>

#include "eval/prompt_reader.h"
#include "eval/statistics.h"

namespace sluice::ruler {

void Survey::add(const Subject& subject, const Tokenizer& tokenizer, Request request,
                 const std::string& needle) {
  request.prefill.keep_mass = 1;
  const std::optional<SparsePrompt> sparse = sparse_prompt(request.prefill, request.prompt.size());
  if (!sparse)
    fail("A prompt of {} tokens has too little to drop. Raise --length.", request.prompt.size());
  std::string text;
  std::vector<size_t> ends;
  ends.reserve(request.prompt.size());
  for (const Token token : request.prompt)
    ends.push_back(text.append(tokenizer.piece(token)).size());
  const size_t at = text.find(needle);
  if (at == std::string::npos)
    fail("This model's tokenizer changes numbers, so none can be found.");
  const size_t first = std::ranges::upper_bound(ends, at) - ends.begin();
  const size_t last = std::ranges::upper_bound(ends, at + needle.size() - 1) - ends.begin();
  if (!sparse->droppable[first] && !sparse->droppable[last]) return;
  PagePool pool(subject.executor, subject.settings.pages);
  const PromptReader reader(subject, pool, request.prompt, request.prefill);
  prompts_.push_back({reader.survival().mass_ahead, first / page_slots, last / page_slots});
}

std::vector<Survey::Layer> Survey::layers(const Graph& graph) const {
  if (prompts_.empty()) fail("Every needle lay where nothing is dropped. Raise --samples.");
  std::vector<Layer> layers;
  for (size_t i = 0; i < graph.drop_layers.size(); ++i) {
    std::vector<double> needs;
    needs.reserve(prompts_.size());
    for (const auto& [ahead, first, last] : prompts_)
      needs.push_back(std::max(ahead[i][first], ahead[i][last]));
    const double worst = std::ranges::max(needs);
    std::vector<double> kept;
    for (const Prompt& prompt : prompts_) {
      for (const double mass : prompt.mass_ahead[i]) kept.push_back(mass <= worst ? 1 : 0);
    }
    layers.push_back({graph.drop_layers[i], median(needs), worst, mean(kept)});
  }
  return layers;
}

}  // namespace sluice::ruler
