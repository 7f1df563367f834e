#include "eval/speed.h"

#include <deque>

#include "base/random.h"
#include "base/stopwatch.h"
#include "engine/sequence.h"

namespace sluice {
namespace {

// One timed run, from an empty cache.
class Trial {
 public:
  Trial(const Subject& subject, size_t batch) : subject_(subject), pool_(subject.settings.pages) {
    for (size_t i = 0; i < batch; ++i) sequences_.emplace_back(subject.graph, pool_);
  }

  double prefill(size_t length) {
    const Stopwatch watch;
    for (Sequence& sequence : sequences_) {
      for (size_t left = length; left > 0;) {
        const size_t rows = std::min(left, subject_.settings.max_rows);
        left -= rows;
        subject_.executor.run({{sequence.extend(tokens(rows), left == 0 ? 1 : 0)}});
      }
    }
    return static_cast<double>(length * sequences_.size()) / watch.seconds();
  }

  double decode(size_t depth, size_t length) {
    for (Sequence& sequence : sequences_) fill(sequence, depth);
    const Stopwatch watch;
    for (size_t i = 0; i < length; ++i) {
      Batch batch;
      for (Sequence& sequence : sequences_) batch.groups.push_back(sequence.extend(tokens(1), 1));
      subject_.executor.run(batch);
    }
    return static_cast<double>(length * sequences_.size()) / watch.seconds();
  }

 private:
  std::vector<Token> tokens(size_t count) {
    std::vector<Token> drawn(count);
    for (Token& token : drawn)
      token = static_cast<Token>(random_bits(1, draws_++) % subject_.graph.vocabulary());
    return drawn;
  }

  void fill(Sequence& sequence, size_t depth) {
    while (sequence.tokens().size() < depth) {
      sequence.extend(
          tokens(std::min(subject_.settings.max_rows, depth - sequence.tokens().size())), 0);
    }
    // Each page is a different stretch of one run of numbers.
    constexpr size_t stretches = 4096;
    std::vector<float> values;
    for (size_t layer = 0; layer < subject_.graph.layers.size(); ++layer) {
      const KvShape& shape = subject_.graph.layers[layer].cache;
      const size_t count = page_slots * 2 * shape.heads * shape.head_dim;
      while (values.size() < count + stretches) values.push_back(random_signed(2, values.size()));
      for (const PageId page : sequence.table(layer).pages) {
        subject_.executor.fill_page(layer, page,
                                    std::span(values).subspan(page % stretches, count));
      }
    }
  }

  const Subject& subject_;
  PagePool pool_;
  std::deque<Sequence> sequences_;
  uint64_t draws_ = 0;
};

template <class Measure>
double median_of(size_t repeat, Measure measure) {
  std::vector<double> rates(repeat);
  std::ranges::generate(rates, measure);
  std::ranges::sort(rates);
  return (rates[repeat / 2] + rates[(repeat - 1) / 2]) / 2;
}

}  // namespace

Speed measure_speed(const Subject& subject, const Workload& workload) {
  const auto trial = [&] { return Trial(subject, workload.batch); };
  Speed speed;
  // Each phase first runs briefly, which brings in the buffers' pages.
  if (workload.prompt > 0) {
    trial().prefill(std::min(workload.prompt, subject.settings.max_rows));
    speed.prefill = median_of(workload.repeat, [&] { return trial().prefill(workload.prompt); });
  }
  if (workload.generate > 0) {
    trial().decode(0, 1);
    speed.decode = median_of(workload.repeat,
                             [&] { return trial().decode(workload.depth, workload.generate); });
  }
  return speed;
}

}  // namespace sluice
