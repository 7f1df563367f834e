#include "plan/pipelines.h"

#include <algorithm>

#include "memory/picking.h"
#include "plan/estimate.h"

namespace sluice::plan {
namespace {

// One by one, since the C library has a `select` too.
constexpr MemoryStep prepare = MemoryStep::prepare;
constexpr MemoryStep score = MemoryStep::score;
constexpr MemoryStep select = MemoryStep::select;
constexpr MemoryStep apply = MemoryStep::apply;
constexpr MemoryStep model = MemoryStep::model;

const StepSet score_and_select =
    1U << static_cast<size_t>(score) | 1U << static_cast<size_t>(select);

constexpr double word_bytes = 4;  // of an index, a token or a float
constexpr double score_bytes = 8;
constexpr double posting_bytes = 8;
constexpr size_t question_tokens = 64;

Job job_of(const Setting& setting, size_t prompt, size_t generate) {
  return {.prompt = prompt,
          .generate = generate,
          .depth = prompt,
          .batch = setting.batch,
          .context = prompt + generate,
          .kv = setting.kv};
}

Pipeline for_model(const Setting& setting, size_t context, StepSet offloaded) {
  const MemoryNeeds needs =
      memory_needs(setting.graph, setting.pair.host, job_of(setting, context, 0));
  const uint64_t bytes = needs.reserved(context).total();
  return {.offloaded = offloaded,
          .model_bytes = static_cast<double>(bytes),
          .fits_host = bytes <= setting.pair.host.usable_memory()};
}

double cache_bytes(const Setting& setting, size_t tokens) {
  return static_cast<double>(setting.batch) * tokens / page_slots * pages_a_block(setting.graph) *
         page_layout(setting.graph, setting.kv).bytes;
}

// So many times: writing `generate` tokens after a prompt or, with none, reading the prompt.
void add_model(Pipeline::Step& step, const Setting& setting, size_t prompt, size_t generate,
               double times = 1) {
  const auto cost_on = [&](const Hardware& hardware) {
    const Estimate all = estimate(setting.graph, hardware, job_of(setting, prompt, generate));
    Cost cost;
    cost.add(generate > 0 ? all.step.total : all.prefill.total,
             times * std::max<size_t>(1, generate));
    return cost;
  };
  step.on_host.add(cost_on(setting.pair.host));
  step.board_seconds += cost_on(setting.pair.board).seconds();
  step.runs_model = true;
}

// One op, on all of the batch, that reads so many bytes for each and handles so many values.
void add_scan(Pipeline::Step& step, const Setting& setting, double bytes, double values,
              double times) {
  const RowWork work{.values = values, .state_values = bytes / sizeof(float)};
  const Rows rows{.sequences = static_cast<double>(setting.batch)};
  step.on_host.add(cost_of(work, rows, setting.kv, setting.pair.host), times);
  step.board_seconds += times * cost_of(work, rows, setting.kv, setting.pair.board).seconds();
}

// What every selection has in common. It is made so many times for each of the batch.
void add_selection(Pipeline& pipeline, const Setting& setting, const SelectorModel& selector,
                   const SearchWork& work, double query_bytes, double picks, double times) {
  const double scores = work.searches * work.candidates;
  const double launches = times * setting.batch;
  if (launches > 0) pipeline[score].board_seconds = launches * selector.seconds(work);
  add_scan(pipeline[select], setting, scores * score_bytes, scores, times);
  pipeline.flows.insert(pipeline.flows.end(),
                        {{model, score, query_bytes, launches},
                         {score, select, scores * score_bytes, launches},
                         {select, apply, work.searches * picks * word_bytes, launches}});
  pipeline.fits_design = pipeline[score].board_bytes <= selector.capacity;
}

const Node& first_pick(const Graph& graph) {
  const auto found = std::ranges::find_if(
      graph.nodes, [](const Node& node) { return std::holds_alternative<Pick>(node.op); });
  invariant(found != graph.nodes.end(), "a graph has no Pick");
  return *found;
}

}  // namespace

SearchWork picking_work(const Graph& graph, size_t context) {
  const IndexShape& index = graph.layers[first_pick(graph).layer.value()].index.value();
  return {index.heads, ceil_div(context, index.entry_slots)};
}

SearchWork search_work(size_t passages) {
  return {1, passages, usual_terms, static_cast<size_t>(usual_terms * usual_term_share * passages)};
}

SearchWork recall_work(const SegmentSizes& sizes, size_t tokens) {
  return {1, std::clamp<size_t>(tokens / sizes.length / 2, 1, sizes.memories)};
}

Pipeline picking_pipeline(const Setting& setting, size_t context, const SelectorModel& selector) {
  const Graph& graph = setting.graph;
  const Node& picking = first_pick(graph);
  const Pick& op = std::get<Pick>(picking.op);
  const Layer& layer = graph.layers[picking.layer.value()];
  const IndexShape& index = layer.index.value();
  const bool picks = must_pick(op, index, context);
  Pipeline pipeline = for_model(setting, context + 1, score_and_select);
  double layers = 0;
  double attended_width = 0;
  for (const Node& node : graph.nodes) {
    const bool is_pick = std::holds_alternative<Pick>(node.op);
    const bool is_picked = std::holds_alternative<Attention>(node.op) && node.inputs.size() > 1;
    layers += is_pick;
    if (is_picked) attended_width = node.width;
    if (is_pick && !picks) continue;
    // The products that make a query stay with the model.
    Pipeline::Step& step = pipeline[is_pick                ? score
                                    : is_picked            ? apply
                                    : node.step == prepare ? prepare
                                                           : model];
    const RowWork work = row_work(graph, node);
    const Rows rows{.sequences = static_cast<double>(setting.batch),
                    .slots = mean_visible_slots(graph, node, context, context + 1),
                    .are_answers = true};
    step.on_host.add(cost_of(work, rows, setting.kv, setting.pair.host));
    step.board_seconds += cost_of(work, rows, setting.kv, setting.pair.board).seconds();
  }
  const SearchWork work = picking_work(graph, context);
  const double entry_bytes = index.heads * (index.width + 2);
  const double rows = setting.batch * word_bytes;
  const double key_width = layer.cache.heads * layer.cache.head_dim;
  pipeline[score].board_bytes = layers * setting.batch * work.candidates * entry_bytes;
  pipeline[apply].board_bytes = cache_bytes(setting, context) * layers / pages_a_block(graph);
  add_selection(pipeline, setting, selector, work,
                vector_count(op, index, graph.nodes[picking.inputs[0]].width) * entry_bytes,
                static_cast<double>(op.budget) / index.entry_slots, picks ? layers : 0);
  pipeline.flows.insert(pipeline.flows.end(),
                        {{model, prepare, rows * key_width, layers},
                         {prepare, score, entry_bytes, layers * setting.batch / index.entry_slots},
                         {model, apply, rows * (attended_width + 2 * key_width), layers},
                         {apply, model, rows * attended_width, layers}});
  return pipeline;
}

Pipeline search_pipeline(const Setting& setting, size_t passages, size_t budget,
                         const SelectorModel& selector) {
  constexpr double picks = 10;
  const size_t prompt = budget + question_tokens;
  Pipeline pipeline = for_model(setting, prompt + setting.generate, score_and_select);
  const SearchWork work = search_work(passages);
  pipeline[score].board_bytes = passages * usual_passage_terms * posting_bytes;
  add_scan(pipeline[score], setting, work.postings * posting_bytes, 2.0 * work.postings, 1);
  add_selection(pipeline, setting, selector, work, 32.0 * work.terms, picks, 1);
  add_model(pipeline[apply], setting, prompt, 0);
  if (setting.generate > 0) add_model(pipeline[model], setting, prompt, setting.generate);
  pipeline.flows.push_back({apply, model, cache_bytes(setting, prompt), 1});
  return pipeline;
}

Pipeline segments_pipeline(const Setting& setting, size_t tokens, const SegmentSizes& sizes,
                           const SelectorModel& selector) {
  const size_t last = std::min(tokens, sizes.length);
  const double earlier = ceil_div(tokens, sizes.length) - 1;
  Pipeline pipeline = for_model(setting, last + setting.generate, score_and_select);
  const SearchWork work = recall_work(sizes, tokens);
  const double bytes = work.candidates * sizes.key_width;
  pipeline[score].board_bytes = setting.batch * earlier * sizes.key_width;
  add_model(pipeline[prepare], setting, sizes.length, 0, earlier);
  add_model(pipeline[model], setting, std::min(sizes.summary_length, sizes.length), 0, earlier);
  add_scan(pipeline[score], setting, bytes, work.candidates, earlier);
  add_selection(pipeline, setting, selector, work, sizes.key_width, sizes.top_k, earlier);
  add_model(pipeline[apply], setting, last, 0);
  if (setting.generate > 0) add_model(pipeline[model], setting, last, setting.generate);
  const double times = earlier * setting.batch;
  pipeline.flows.insert(
      pipeline.flows.end(),
      {{model, prepare, word_bytes * (sizes.length + setting.graph.residual_width()), times},
       {prepare, score, static_cast<double>(sizes.key_width), times},
       {apply, model, cache_bytes(setting, last), 1}});
  return pipeline;
}

Pipeline notes_pipeline(const Setting& setting, size_t prompt, size_t note_tokens,
                        double token_seconds) {
  Pipeline pipeline = for_model(setting, prompt + note_tokens, 1U << static_cast<size_t>(prepare));
  add_model(pipeline[apply], setting, prompt, 0);
  add_model(pipeline[prepare], setting, prompt, note_tokens);
  const double steps = setting.batch * note_tokens;
  pipeline[prepare].board_seconds = steps * token_seconds;
  // The host samples, so each token's embedding goes to the board and its logits come back.
  pipeline.flows = {{apply, prepare, cache_bytes(setting, prompt), 1},
                    {model, apply, word_bytes * setting.batch * prompt, 1},
                    {model, prepare, score_bytes * setting.graph.residual_width(), steps},
                    {prepare, model, score_bytes * setting.graph.vocabulary(), steps}};
  return pipeline;
}

}  // namespace sluice::plan
