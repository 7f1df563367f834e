#include "engine/fingerprint.h"

#include "base/random.h"
#include "engine/sequence.h"

namespace sluice {

void Fingerprint::read(const Weight& weight, size_t first_row, std::span<std::byte> into) const {
  source_.read(weight, first_row, into);
  const size_t stride = row_bytes(weight.format, weight.columns);
  const Digest tensor = Digest().then_all(weight.name).then_all(traits(weight.format).name);
  Digest sum;
  for (size_t row = 0; row < into.size() / stride; ++row) {
    const Digest one = Digest{tensor.high, tensor.low + weight.first_row + first_row + row}.then(
        into.subspan(row * stride, stride));
    sum = {sum.high + one.high, sum.low + one.low};
  }
  high_ += sum.high;
  low_ += sum.low;
}

Digest Fingerprint::finish(const Graph& graph, Executor& executor,
                           const ExecutorSettings& settings) const {
  Digest digest = of_weights().then_all(traits(settings.kv).name);
  for (const Layer& layer : graph.layers) digest = digest.then(layer.cache.window.value_or(0));
  // Two tokens fill no page and no chunk, so their logits would not show these.
  for (const Layer& layer : graph.layers) {
    if (layer.index) digest = digest.then(layer.index->entry_slots).then(layer.index->width);
  }
  for (const Node& node : graph.nodes) {
    const auto* pick = std::get_if<Pick>(&node.op);
    if (pick && pick->in_prompts) digest = digest.then(pick->budget);
    if (const auto* fast = std::get_if<FastWeights>(&node.op)) digest = digest.then(fast->chunk);
  }
  for (const Rotary& rotary : graph.rotaries) digest = digest.then_all(rotary.frequencies);

  // Two tokens' logits stand for the rest: each constant of the graph, and the executor's
  // arithmetic. A release that changes a bit thus never reads another's pages.
  PagePool pool(executor, settings.pages);
  Sequence sequence(graph, pool);
  for (size_t i = 0; i < 2; ++i) {
    const auto token = static_cast<Token>(random_bits(0, i) % graph.vocabulary());
    digest = digest.then_all(executor.run({{sequence.extend(std::span(&token, 1), 1)}}));
  }
  return digest;
}

}  // namespace sluice
