#include "engine/reading.h"

#include "engine/forecast.h"

namespace sluice {

using Kind = Stretch::Kind;

Stretch Reading::next(std::span<const Token> tokens) const {
  if (stages_) return stages_->next();
  const auto [read, exact] = sequence_.extent();
  const size_t layers = graph_.layers.size();
  if (!sparse_ && exact < read)
    return {Kind::catch_up, read - exact, {cut() + 1, layers}, exact, read};
  if (!sparse_ || has_selected()) return {Kind::whole, tokens.size() - read, {0, layers}, read};
  if (read < sparse_->lead) return {Kind::whole, sparse_->lead - read, {0, layers}, read};
  return {Kind::shallow, sparse_->tokens() - read, {0, cut() + 1}, read};
}

size_t Reading::pages_for(std::span<const Token> tokens, size_t rows) const {
  if (rows == 0) return 0;
  if (stages_) return stages_->pages_for(rows);
  const Stretch stretch = next(tokens);
  return sequence_.pages_to_extend(stretch.layers, rows) +
         (stretch.kind == Kind::shallow ? sequence_.pages_to_hold(rows) : 0);
}

RowGroup Reading::take(std::span<const Token> tokens, size_t rows) {
  const Stretch stretch = next(tokens);
  if (stretch.kind == Kind::catch_up) return sequence_.catch_up(rows);
  if (stretch.kind == Kind::shallow)
    return sequence_.extend_to_cut(tokens.subspan(stretch.first_slot, rows));
  RowGroup group =
      stages_ ? stages_->take(rows) : sequence_.extend(tokens.subspan(stretch.first_slot, rows), 0);
  if (group.held_out.empty() && !group.weighed && group.positions.back() + 1 == tokens.size())
    group.logit_rows = 1;
  return group;
}

size_t Reading::pages_for_draft(size_t length) const {
  return sequence_.pages_to_extend({0, graph_.layers.size()}, 1 + length) +
         (absorbs_rows(graph_) ? sequence_.pages_to_fork() : 0);
}

RowGroup Reading::take_draft(Token last, std::span<const Token> draft) {
  if (absorbs_rows(graph_)) before_draft_.emplace(graph_, pool_).fork(sequence_);
  std::vector<Token> tokens = {last};
  tokens.insert(tokens.end(), draft.begin(), draft.end());
  return sequence_.answer(tokens);
}

void Reading::reject(size_t rows) {
  if (!sequence_.drop_last(rows)) sequence_.swap(before_draft_.value());
}

void Reading::finish(std::span<const float>& shares) {
  before_draft_.reset();
  if (stages_) {
    stages_->finish(shares);
    if (stages_->is_done()) stages_.reset();
  } else if (sparse_ && !has_selected() && sequence_.tokens().size() == sparse_->tokens()) {
    survival_ = stages_.emplace(graph_, pool_, sequence_, *sparse_).survival();
  }
  sequence_.slide_windows();
}

size_t Reading::progress() const {
  const auto [read, exact] = sequence_.extent();
  if (read == exact || (has_selected() && !stages_)) return read;
  const double depth = stages_ ? stages_->depth() : cut() + 1;
  return std::min(read - 1,
                  exact + static_cast<size_t>((read - exact) * depth / graph_.layers.size()));
}

double Reading::work_left(const RowCost& cost, size_t tokens) const {
  const std::vector<size_t> kept =
      sparse_
          ? expected_kept(graph_, *sparse_, surviving_share(sparse_->keep_mass), survival_.get())
          : std::vector(graph_.layers.size(), tokens);
  double work = 0;
  for (size_t layer = 0; layer < kept.size(); ++layer)
    work += cost.of_slots(sequence_.slots(layer), kept[layer], {layer, layer + 1});
  return work;
}

}  // namespace sluice
