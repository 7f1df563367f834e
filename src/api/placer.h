#pragma once

#include "api/boards.h"
#include "dataflow/timing.h"

namespace sluice {

// Predicts one method's work on a host and a board, with the design that `compile` would make.
class Placer {
 public:
  struct Subject {
    std::shared_ptr<const Graph> graph;  // with its method
    ModelOptions options;                // for notes, with the design's context
    std::optional<plan::SegmentSizes> segments;
    plan::Pair pair;
    double megahertz = usual_megahertz;
    size_t generate = 128;
  };

  // Without `compiled`, it fits a selector to the board.
  explicit Placer(Subject subject, std::optional<dataflow::SelectorShape> compiled = std::nullopt);

  const Subject& subject() const { return subject_; }

  // The size is the context, or for bm25 the passages, or for segments the prompt.
  plan::Placement place(size_t size, size_t batch);

  // The same, with a selector's cycles counted in its RTL.
  plan::Placement simulate(size_t size, size_t batch);

  // Rising, at which it is worth asking.
  std::vector<size_t> sizes() const;

 private:
  plan::Placement place(size_t size, size_t batch,
                        const std::function<double(const plan::SearchWork&)>& cycles);

  Subject subject_;
  MemoryKind kind_;
  dataflow::Board board_;
  std::optional<dataflow::SelectorShape> selector_;
  std::unique_ptr<dataflow::Design> design_;
  std::optional<dataflow::Stopclock> clock_;
};

}  // namespace sluice
