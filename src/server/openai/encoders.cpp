#include "server/openai/encoders.h"

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/math.h"
#include "base/strings.h"
#include "memory/select.h"
#include "server/base64.h"
#include "server/fields.h"
#include "server/unsupported.h"
#include "server/wire.h"

namespace sluice::server::openai {
namespace {

constexpr size_t max_texts = 2048;
// Of a vector, in a reply's JSON and in the copies of its text.
constexpr size_t bytes_a_number = 96;
constexpr size_t bytes_a_packed_number = 28;
constexpr auto remedy = "send `truncate: true`";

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

// Vectors of different models do not compare, so a default never answers in another's place.
void check_name(const Fields& body, const std::optional<std::string>& chosen,
                std::string_view ours) {
  const std::string wanted = lower_case(body.text("model").value_or(""));
  if (chosen || wanted.empty() || wanted == lower_case(ours) ||
      lower_case(ours).ends_with("/" + wanted))
    return;
  throw Refusal(404,
                fmt::format("This server has no model {:.100} for this route. It has {}. Ask for "
                            "that, or start the server with --embedder or --reranker.",
                            *body.text("model"), ours),
                "model", "model_not_found");
}

// The tokens to which the request asks that each text be cut, if it does.
std::optional<size_t> read_truncation(const Fields& body) {
  if (const auto limit = body.integer("truncate_prompt_tokens", -1, INT64_MAX); limit && limit != 0)
    return limit == -1 ? SIZE_MAX : *limit;
  return body.flag("truncate").value_or(false) ? std::optional(SIZE_MAX) : std::nullopt;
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

HttpResponse embeddings(const Fields& fields, Library& library, const Exchange& exchange,
                        RequestMemory::Claim& memory) {
  refuse_unsupported_in_encoder(fields);
  check_name(fields, library.options().embedder, default_embedder);
  const std::optional<size_t> limit = read_truncation(fields);
  const std::vector<std::string> texts = read_texts(fields, "input");
  const std::string format = fields.text("encoding_format").value_or("float");
  if (format != "float" && format != "base64")
    fields.refuse("encoding_format", "must be float or base64");
  Encoder& embedder = library.embedder();
  if (fields.integer("dimensions", 1, INT64_MAX).value_or(embedder.width()) !=
      static_cast<int64_t>(embedder.width()))
    fields.refuse("dimensions", fmt::format("can only be {} with this model", embedder.width()));
  if (!limit) embedder.check_lengths(texts, std::nullopt, remedy);
  memory.await(memory.bytes() + texts.size() * embedder.width() *
                                    (format == "float" ? bytes_a_number : bytes_a_packed_number));
  const Encoder::Encoded encoded = in_pieces(
      texts, exchange, [&](auto some) { return embedder.embed(some, limit.value_or(SIZE_MAX)); });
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

HttpResponse rerank(const Fields& fields, Library& library, const Exchange& exchange,
                    RequestMemory::Claim&) {
  refuse_unsupported_in_encoder(fields);
  check_name(fields, library.options().reranker, default_reranker);
  const std::optional<size_t> limit = read_truncation(fields);
  const std::string query = fields.required_text("query");
  const std::vector<std::string> texts = read_texts(fields, "documents");
  const size_t count = fields.integer("top_n", 1, INT64_MAX).value_or(max_texts);
  const bool returns_texts = fields.flag("return_documents").value_or(true);
  Encoder& reranker = library.reranker();
  const int64_t a_text = fields.integer("max_tokens_per_doc", 0, INT64_MAX).value_or(0);
  if (!limit && a_text == 0) reranker.check_lengths(texts, query, remedy);
  const Encoder::Encoded encoded = in_pieces(texts, exchange, [&](auto some) {
    return reranker.rate(query, some, limit.value_or(SIZE_MAX), a_text > 0 ? a_text : SIZE_MAX);
  });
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
