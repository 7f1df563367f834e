#include "eval/calibration.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "base/random.h"
#include "base/stopwatch.h"
#include "eval/statistics.h"
#include "plan/alike_formats.h"
#include "tensor/codec.h"

namespace sluice {
namespace {

using plan::Hardware;

constexpr Format probed_formats[] = {Format::f32,  Format::f16,  Format::bf16, Format::q8_0,
                                     Format::q4_0, Format::q5_0, Format::q4_k, Format::q6_k};

struct Probe {
  Rig* rig;
  LayerRange layers;
  size_t rows;
  std::vector<double> times;

  // Above 1 if the hardware is taken to be slower than it is.
  double ratio(const Hardware& hardware) const {
    return rig->predicted_seconds(layers, rows, hardware) / median(times);
  }

  // The rate that `set` must be given for the prediction to meet the measurement.
  template <class Set>
  double solve(const Hardware& hardware, Set set) const {
    constexpr double fastest = 1e14;
    double low = 1e3;
    double high = fastest;
    while (high > 1.001 * low) {
      const double middle = std::sqrt(low * high);
      set(middle);
      (ratio(hardware) > 1 ? low : high) = middle;
    }
    return high == fastest ? plan::unbounded : high;
  }

  void solve_rate(const Hardware& hardware, double& rate) const {
    rate = solve(hardware, [&](double tried) { rate = tried; });
  }
};

// The same kind of layer, as a prompt and as decoding use it.
struct ProbePair {
  const Probe* many_rows;
  const Probe* one_row;
};

class Probes {
 public:
  Probes(size_t threads, const ExecutorFactory& factory) {
    const Stopwatch loading;
    Rig& wide =
        rigs_.emplace_back(product_layers(probed_formats), Format::f16, 0, threads, factory);
    packing_rate_ = weight_bytes(wide.graph()) / loading.seconds();

    // A slow processor gets fewer rows, so that it too ends in time.
    const double a_row = wide.measured_seconds({0, 2 * std::size(probed_formats)}, 1);
    const size_t many = std::clamp<size_t>(std::lround(2 / a_row), 2, Rig::max_rows);
    // Between two uses of a layer, so much else is read that no cache still holds it.
    for (const size_t rows : {many, size_t{1}, size_t{4}, size_t{1}, size_t{16}}) {
      for (size_t i = 0; rows <= many && i < std::size(probed_formats); ++i) {
        const Probe* probe = add(wide, {2 * i, 2 * i + 2}, rows);
        if (rows == many) products_[probed_formats[i]].many_rows = probe;
        if (rows == 1) products_[probed_formats[i]].one_row = probe;
      }
    }
    // Many rows come first in each, while the threads of the rig before fall asleep.
    Rig& narrow = rigs_.emplace_back(narrow_layers(32), Format::f16, 0, threads, factory);
    narrow_ = {add(narrow, {0, 8}, many), add(narrow, {8, 32}, 1)};
    for (const Format kv : cache_formats) {
      Rig& deep = rigs_.emplace_back(attention_layers(8), kv, 3072, threads, factory);
      attention_[kv] = {add(deep, {0, 2}, many), add(deep, {2, 8}, 1)};
    }
    Rig& recurrent = rigs_.emplace_back(recurrent_layers(2), Format::f16, 1, threads, factory);
    recurrent_ = add(recurrent, {0, 2}, many);
  }

  // Taking turns spreads a busy moment of the machine over all the probes.
  void run_round() {
    for (Probe* probe : round_)
      probe->times.push_back(probe->rig->measured_seconds(probe->layers, probe->rows));
  }

  // Each rate has a probe that depends mostly on it, so solving them in turn converges.
  Hardware solved(Hardware hardware) const {
    for (int sweep = 0; sweep < 6; ++sweep) {
      solve_products(hardware);
      narrow_.many_rows->solve_rate(hardware, hardware.elementwise);
      hardware.op_overhead = 1 / narrow_.one_row->solve(hardware, [&](double ops_a_second) {
        hardware.op_overhead = 1 / ops_a_second;
      });
      for (const auto& [kv, probes] : attention_) {
        probes.many_rows->solve_rate(hardware, hardware.attention[kv]);
        probes.one_row->solve_rate(hardware, hardware.attention_unpack[kv]);
      }
      recurrent_->solve_rate(hardware, hardware.recurrence);
    }
    hardware.link = packing_rate_;
    return hardware;
  }

  double misfit(const Hardware& hardware) const {
    double sum = 0;
    for (const Probe& probe : probes_) sum += std::abs(std::log(probe.ratio(hardware)));
    return sum;
  }

 private:
  const Probe* add(Rig& rig, LayerRange layers, size_t rows) {
    const auto same = std::ranges::find_if(probes_, [&](const Probe& probe) {
      return probe.rig == &rig && probe.layers.begin == layers.begin && probe.rows == rows;
    });
    return round_.emplace_back(
        same != probes_.end() ? &*same : &probes_.emplace_back(Probe{&rig, layers, rows}));
  }

  // The format that reads fastest shows the bandwidth. What the others take longer is unpacking.
  void solve_products(Hardware& hardware) const {
    double best = 0;
    for (const auto& [format, probes] : products_) {
      probes.many_rows->solve_rate(hardware, hardware.compute[format]);
      Hardware trial = hardware;
      trial.unpack[format] = plan::unbounded;
      probes.one_row->solve_rate(trial, trial.bandwidth);
      // A slow processor may hide the memory altogether.
      if (trial.bandwidth != plan::unbounded) best = std::max(best, trial.bandwidth);
    }
    if (best > 0) hardware.bandwidth = best;
    for (const auto& [format, probes] : products_)
      probes.one_row->solve_rate(hardware, hardware.unpack[format]);
  }

  std::deque<Rig> rigs_;
  std::deque<Probe> probes_;
  std::vector<Probe*> round_;
  std::map<Format, ProbePair> products_;
  std::map<Format, ProbePair> attention_;
  ProbePair narrow_{};
  const Probe* recurrent_ = nullptr;
  double packing_rate_ = 0;
};

// Values a second on one thread, from a checkpoint's bf16.
double conversion_rate(Format format) {
  constexpr size_t count = size_t{1} << 16;
  std::vector<float> values(count);
  for (size_t i = 0; i < count; ++i) values[i] = random_signed(0, i);
  std::vector<std::byte> stored(row_bytes(Format::bf16, count));
  std::vector<std::byte> converted(row_bytes(format, count));
  encode(Format::bf16, values, stored.data());
  std::vector<double> rates(5);
  for (double& rate : rates) {
    const Stopwatch watch;
    decode(Format::bf16, stored.data(), values);
    encode(format, values, converted.data());
    rate = count / watch.seconds();
  }
  return median(rates);
}

}  // namespace

Hardware calibrate(Hardware guess, const CalibrationSettings& settings,
                   const ExecutorFactory& factory) {
  const Stopwatch watch;
  Probes probes(settings.threads, factory);
  for (const Format format : probed_formats)
    guess.convert[format] = settings.threads * conversion_rate(format);
  for (double last_round = 0; last_round == 0 || watch.seconds() + last_round < settings.seconds;) {
    if (settings.on_progress) settings.on_progress(watch.seconds() / settings.seconds);
    const Stopwatch round;
    probes.run_round();
    last_round = round.seconds();
  }

  std::vector<Hardware> candidates;
  for (const double overlap : {0.0, 0.25, 0.5}) {
    guess.overlap = overlap;
    candidates.push_back(probes.solved(guess));
  }
  Hardware best = std::ranges::min(
      candidates, {}, [&](const Hardware& candidate) { return probes.misfit(candidate); });
  for (const auto& [format, like] : plan::alike_formats) {
    for (plan::FormatRates* rates : {&best.compute, &best.unpack, &best.convert})
      (*rates)[format] = (*rates)[like];
  }
  return best;
}

}  // namespace sluice
