#include "retrieval/segments.h"

#include <cmath>
#include <numeric>

#include "memory/select.h"

namespace sluice {
namespace {

// The model's last hidden state for the tokens between two copies of an embedding.
std::vector<float> embedding_of(std::span<const Token> tokens, const std::vector<float>& around,
                                Session& session, MemoryStep step) {
  Request request{.prompt = std::vector<Token>(tokens.size() + 2),
                  .max_tokens = 1,
                  .wants_logprobs = false,
                  .given = {{0, around}, {static_cast<uint32_t>(tokens.size() + 1), around}},
                  .glimpse = Glimpse::hidden};
  std::ranges::copy(tokens, request.prompt.begin() + 1);
  const ModelServes serves(session.profile, step);
  std::vector<float> hidden;
  session.run(std::move(request), [&](const Event& event) {
    hidden = event.glimpse;
    return true;
  });
  return hidden;
}

}  // namespace

SegmentMemory::SegmentMemory(const Config& config, const Graph& graph)
    : in_floats_(graph.scores_in_floats()) {
  const Config settings =
      config.section("segments")
          .with_defaults(
              R"({"segment_length": 1024, "overlap": 32, "summary_length": 512, "memories": 300})");
  const size_t width = graph.residual_width();
  length_ = settings.count("segment_length");
  overlap_ = settings.count("overlap", 0);
  summary_length_ = settings.count("summary_length");
  capacity_ = settings.count("memories");
  top_k_ = settings.count_or("top_k", capacity_);
  key_width_ = settings.has("key_size") ? settings.count("key_size", 1, 1 << 16) : width;
  weights_ = {{.name = "segments.marker", .tensor_shape = {width}, .rows = width}};
  for (const char* name : {"segments.query.weight", "segments.key.weight"})
    weights_.push_back({.name = name,
                        .tensor_shape = {key_width_, width},
                        .rows = key_width_,
                        .columns = width,
                        .stays_f32 = true});
}

void SegmentMemory::load(const WeightSource& source) {
  const Weight* weight = weights_.data();
  for (Vector* values : {&marker_, &query_matrix_, &key_matrix_}) {
    values->resize(weight->values());
    source.read(*weight++, 0, std::as_writable_bytes(std::span(*values)));
  }
}

SegmentMemory::Vector SegmentMemory::projected(const Vector& matrix, const Vector& x,
                                               Timed& timed) const {
  Vector out(key_width_);
  for (size_t i = 0; i < out.size(); ++i)
    out[i] = static_cast<float>(std::inner_product(x.begin(), x.end(), &matrix[i * x.size()], 0.0));
  timed.flops += 2.0 * matrix.size();
  timed.bytes += sizeof(float) * matrix.size();
  return out;
}

SegmentMemory::Vector SegmentMemory::recall(const SegmentStore& memories,
                                            std::span<const Token> segment,
                                            Session& session) const {
  if (memories.size() == 0) return marker_;
  const Vector summary = embedding_of(segment.first(std::min(summary_length_, segment.size())),
                                      marker_, session, MemoryStep::score);
  SegmentStore::Recalled found;
  {
    Timed timed(session.profile, MemoryStep::score, "inner_product");
    found = memories.best(projected(query_matrix_, summary, timed), top_k_);
    timed.flops += 2.0 * memories.size() * key_width_;
    timed.bytes += memories.key_bytes();
  }
  Timed timed(session.profile, MemoryStep::select, "weighted_sum");
  const auto& [best, kept] = found;
  const std::vector<double> shares = softmax(kept, 1 / std::sqrt(key_width_));
  Vector recalled(marker_.size());
  for (size_t i = 0; i < best.size(); ++i) {
    for (size_t j = 0; j < recalled.size(); ++j)
      recalled[j] += static_cast<float>(shares[i]) * memories.embedding(best[i])[j];
  }
  timed.flops = 2.0 * best.size() * recalled.size();
  timed.bytes = 2 * timed.flops;
  return recalled;
}

void SegmentMemory::answer(Request request, Session& session, EntrySelector* selector) const {
  const std::vector<Token> prompt = std::move(request.prompt);
  SegmentStore memories(key_width_, in_floats_, capacity_,
                        selector && selector->pays(prompt.size(), 1) ? selector : nullptr);
  // The first segment is the short one, so that the last has the whole question.
  for (size_t begin = 0, end = (prompt.size() - 1) % length_ + 1;;
       begin = std::exchange(end, end + length_)) {
    const Vector recalled = recall(memories, std::span(prompt).first(end).subspan(begin), session);
    const auto read = std::span(prompt).first(end).subspan(begin - std::min(begin, overlap_));
    session.progress("tokens remembered", end == prompt.size() ? end : begin, prompt.size());
    if (end == prompt.size()) {
      request.prompt.assign(read.size() + 1, 0);
      std::ranges::copy(read, request.prompt.begin() + 1);
      request.given = {{0, recalled}};
      request.prefill = {};
      const ModelServes serves(session.profile, MemoryStep::apply);
      return session.run(std::move(request), [&](const Event& event) {
        if (event.output && session.profile) session.profile->lend_model_to(MemoryStep::model);
        session.show(event);
        return true;
      });
    }
    Vector embedding = embedding_of(read, recalled, session, MemoryStep::prepare);
    Timed timed(session.profile, MemoryStep::prepare, "project_memory");
    const Vector key = projected(key_matrix_, embedding, timed);
    memories.add(key, std::move(embedding));
  }
}

}  // namespace sluice
