#include <algorithm>
#include <cmath>

#include "models/blocks.h"
#include "models/families.h"

namespace sluice {

Graph bert(const Config& stored) {
  const Config config = stored.with_defaults(R"({
    "vocab_size": 30522, "hidden_size": 768, "num_hidden_layers": 12, "num_attention_heads": 12,
    "intermediate_size": 3072, "max_position_embeddings": 512, "type_vocab_size": 2,
    "layer_norm_eps": 1e-12, "architectures": []})");
  config.refuse_unless("hidden_act", R"("gelu")");
  config.refuse_unless("position_embedding_type", R"("absolute")");
  config.refuse_unless("is_decoder", "false");
  const size_t width = config.count("hidden_size", 1, max_width);
  const size_t mlp_width = config.count("intermediate_size", 1, max_width);
  const size_t positions = config.count("max_position_embeddings", 8, 8192);
  const size_t heads = config.count("num_attention_heads", 1, max_heads);
  if (width % heads != 0 || width / heads > max_head_dim)
    config.refuse("num_attention_heads",
                  "it must cut hidden_size into heads of at most 1,024 values");
  const KvShape cache{.heads = heads, .head_dim = width / heads, .looks_ahead = true};
  const float scale = 1 / std::sqrt(static_cast<float>(cache.head_dim));
  const auto epsilon = static_cast<float>(config.positive("layer_norm_eps"));
  constexpr bool bias = true;

  Builder b;
  Value x = b.embed("embeddings.word_embeddings", config.count("vocab_size"), width);
  x = x +
      b.embed_type("embeddings.token_type_embeddings", config.count("type_vocab_size", 2), width);
  x = x + b.embed_position("embeddings.position_embeddings", positions, width);
  x = b.layer_norm("embeddings.LayerNorm", x, epsilon);
  for (const Scope& layer :
       b.layers("encoder.layer", config.count("num_hidden_layers", 1, max_layers))) {
    const auto add_and_norm = [&](const std::string& module, Value y) {
      x = x + layer.linear(module + ".dense", y, width, bias);
      x = layer.layer_norm(module + ".LayerNorm", x, epsilon);
    };
    const Value q = layer.linear("attention.self.query", x, width, bias);
    const Value k = layer.linear("attention.self.key", x, width, bias);
    const Value v = layer.linear("attention.self.value", x, width, bias);
    add_and_norm("attention.output", attend(q, k, v, cache, {scale}));
    add_and_norm("output", activate(Activation::gelu_erf,
                                    layer.linear("intermediate.dense", x, mlp_width, bias)));
  }
  if (std::ranges::count(config.texts("architectures"), "BertForSequenceClassification") > 0)
    x = b.linear("classifier", activate(Activation::tanh, b.linear("pooler.dense", x, width, bias)),
                 1, bias);
  return b.finish(x, positions);
}

}  // namespace sluice
