#include "server/openai/encoders.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/math.h"
#include "memory/select.h"
#include "server/base64.h"
#include "server/fields.h"
#include "server/wire.h"

namespace sluice::server::openai {
namespace {

constexpr size_t max_texts = 2048;

std::vector<std::string> read_texts(const Fields& body, const std::string& key) {
  const Json* given = body.find(key);
  if (!given || given->empty()) body.refuse(key, "is missing");
  if (given->size() > max_texts)
    body.refuse(key, fmt::format("may have at most {} texts", max_texts));
  std::vector<std::string> texts;
  // A lone string iterates as a list of one.
  for (const Json& item : *given) {
    const Json& text = item.contains("text") ? item["text"] : item;
    if (given->is_object() || !text.is_string())
      body.refuse(key, "must be text or a list of texts. Token ids cannot be read");
    texts.push_back(text);
  }
  return texts;
}

template <class Encode>
Encoder::Encoded in_pieces(std::span<const std::string> texts, const Exchange& exchange,
                           Encode encode) {
  constexpr size_t together = 16;
  Encoder::Encoded all;
  for (size_t i = 0; i < texts.size(); i += together) {
    if (exchange.client_has_left()) fail("The client has left.");
    Encoder::Encoded some = encode(texts.subspan(i, std::min(together, texts.size() - i)));
    std::ranges::move(some.vectors, std::back_inserter(all.vectors));
    all.tokens += some.tokens;
    all.cut_texts += some.cut_texts;
  }
  return all;
}

HttpResponse response_of(Json json, const Encoder& encoder, const Encoder::Encoded& encoded) {
  json["model"] = encoder.name();
  json["usage"] = {{"prompt_tokens", encoded.tokens}, {"total_tokens", encoded.tokens}};
  json["truncated"] = encoded.cut_texts;
  return json_response(json);
}

}  // namespace

HttpResponse embeddings(std::string_view body, Library& library, const Exchange& exchange) {
  const Json json = parse_json(body, "The body", request_limits);
  const Fields fields(json);
  const std::vector<std::string> texts = read_texts(fields, "input");
  const std::string format = fields.text("encoding_format").value_or("float");
  if (format != "float" && format != "base64")
    fields.refuse("encoding_format", "must be float or base64");
  Encoder& embedder = library.embedder();
  if (fields.integer("dimensions", 1, INT64_MAX).value_or(embedder.width()) !=
      static_cast<int64_t>(embedder.width()))
    fields.refuse("dimensions", fmt::format("can only be {} with this model", embedder.width()));
  const Encoder::Encoded encoded =
      in_pieces(texts, exchange, [&](auto some) { return embedder.embed(some); });
  Json data = Json::array();
  for (const std::vector<float>& vector : encoded.vectors) {
    data.push_back(
        {{"object", "embedding"},
         {"index", data.size()},
         {"embedding",
          format == "float" ? Json(vector) : Json(to_base64(std::as_bytes(std::span(vector))))}});
  }
  return response_of({{"object", "list"}, {"data", std::move(data)}}, embedder, encoded);
}

HttpResponse rerank(std::string_view body, Library& library, const Exchange& exchange) {
  const Json json = parse_json(body, "The body", request_limits);
  const Fields fields(json);
  const std::string query = fields.required_text("query");
  const std::vector<std::string> texts = read_texts(fields, "documents");
  const size_t count = fields.integer("top_n", 1, INT64_MAX).value_or(max_texts);
  const bool returns_texts = fields.flag("return_documents").value_or(true);
  Encoder& reranker = library.reranker();
  const Encoder::Encoded encoded =
      in_pieces(texts, exchange, [&](auto some) { return reranker.rate(query, some); });
  std::vector<double> logits(texts.size());
  for (size_t i = 0; i < logits.size(); ++i) logits[i] = encoded.vectors[i][0];
  Json results = Json::array();
  for (const uint32_t i : top_k(logits, count)) {
    results.push_back({{"index", i}, {"relevance_score", 1 / (1 + exponential(-logits[i]))}});
    if (returns_texts) results.back()["document"] = {{"text", texts[i]}};
  }
  return response_of({{"results", std::move(results)}}, reranker, encoded);
}

}  // namespace sluice::server::openai
