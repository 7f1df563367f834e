#include "cpu/mixture.h"

#include <cmath>
#include <map>

#include "base/math.h"
#include "cpu/for_rows.h"
#include "memory/select.h"

namespace sluice::cpu {

void ExpertMixer::choose_in_groups(const Experts& op, std::span<const float> scores,
                                   Choice* choices) const {
  const auto& [bias, groups, kept_groups, scale] = *op.grouping;
  const size_t each = scores.size() / groups;
  std::vector<float> weights(scores.size());
  kernels_.activate(Activation::sigmoid, scores.data(), nullptr, scores.size(), weights.data());
  std::vector<double> biased(scores.size());
  for (size_t i = 0; i < scores.size(); ++i) biased[i] = weights[i] + weights_.vector(bias)[i];
  std::vector<double> sums(groups);
  for (size_t group = 0; group < groups; ++group) {
    const auto members = std::span(biased).subspan(group * each, each);
    for (const uint32_t best : top_k(members, 2)) sums[group] += members[best];
  }
  std::vector<double> eligible(scores.size(), -INFINITY);
  for (const uint32_t group : top_k(sums, kept_groups))
    std::copy_n(&biased[group * each], each, &eligible[group * each]);
  const std::vector<uint32_t> ranked = top_k(eligible, op.active);
  double total = 1e-20;
  for (const uint32_t expert : ranked) total += weights[expert];
  for (const uint32_t expert : ranked)
    *choices++ = {expert,
                  static_cast<float>(scale * weights[expert] / (op.renormalises ? total : 1))};
}

void ExpertMixer::choose(const Experts& op, std::span<const float> scores, Choice* choices) const {
  if (op.grouping) return choose_in_groups(op, scores, choices);
  const std::vector<uint32_t> ranked =
      top_k(std::vector<double>(scores.begin(), scores.end()), op.active);
  std::vector<float> weights(scores.size());
  double total = exponentials(scores, scores[ranked[0]], 1, weights);
  if (op.renormalises) {
    total = 0;
    for (size_t rank = 0; rank < op.active; ++rank) total += weights[ranked[rank]];
  }
  for (const uint32_t expert : ranked) {
    const double scale = op.scales ? weights_.vector(*op.scales)[expert] : 1;
    *choices++ = {expert, static_cast<float>(scale * weights[expert] / total)};
  }
}

void ExpertMixer::run(const Experts& op, size_t experts, std::span<const MixtureRow> rows) {
  using Part = Experts::Part;
  const Weight& up = graph_.weights[op.up(0)];
  const Weight& down = graph_.weights[op.down(0)];
  const size_t stride = round_up(up.rows, lanes) + round_up(down.rows, lanes);
  choices_.resize(rows.size() * op.active);
  values_.reserve(choices_.size() * stride * sizeof(float));
  const auto hidden_row = [&](size_t choice) { return values_.floats() + choice * stride; };
  const auto result = [&](size_t choice) { return hidden_row(choice) + round_up(up.rows, lanes); };
  for_rows(pool_, rows.size(),
           [&](size_t i) { choose(op, {rows[i].scores, experts}, &choices_[i * op.active]); });

  std::map<size_t, std::vector<size_t>> by_expert;
  for (size_t i = 0; i < choices_.size(); ++i) by_expert[choices_[i].expert].push_back(i);
  const Experts::Clamping clamping = op.clamping.value_or(Experts::Clamping{});
  std::vector<MatmulRequest> ups;
  std::vector<MatmulRequest> downs;
  for (const auto& [expert, chosen] : by_expert) {
    ups.push_back({{.main = weights_.product(op.product(op.up(expert))),
                    .gate = weights_.product(op.product(op.gate(expert))),
                    .activation = op.activation,
                    .limit = clamping.limit,
                    .slope = clamping.slope,
                    .columns = up.columns,
                    .outputs = up.rows}});
    downs.push_back({{.main = weights_.product(op.product(op.down(expert))),
                      .columns = down.columns,
                      .outputs = down.rows}});
    for (const size_t choice : chosen) {
      const float* input = rows[choice / op.active].input;
      ups.back().input.push_back(input);
      ups.back().out.push_back(hidden_row(choice));
      downs.back().input.push_back(
          op.part == Part::output ? input + choice % op.active * down.columns : hidden_row(choice));
      downs.back().out.push_back(result(choice));
    }
  }
  if (op.part != Part::output) matmuls_.run(ups);
  if (op.part == Part::hidden) {
    return for_rows(pool_, choices_.size(), [&](size_t choice) {
      std::copy_n(hidden_row(choice), up.rows,
                  rows[choice / op.active].out + choice % op.active * up.rows);
    });
  }
  matmuls_.run(downs);

  for_rows(pool_, rows.size(), [&](size_t i) {
    std::fill_n(rows[i].out, down.rows, 0.0f);
    for (size_t choice = i * op.active; choice < (i + 1) * op.active; ++choice)
      kernels_.add_scaled(result(choice), choices_[choice].weight, down.rows, rows[i].out);
  });
}

}  // namespace sluice::cpu
