#include "server/wire.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "api/records.h"

namespace sluice::server {

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string new_id(std::string_view prefix) {
  std::random_device random;
  return fmt::format("{}{:08x}{:08x}{:08x}", prefix, random(), random(), random());
}

HttpResponse json_response(const Json& json, unsigned status) {
  return {status, "application/json", dump(json)};
}

HttpResponse refusal_response(const Refusal& refusal, const Json& body) {
  HttpResponse response = json_response(body, refusal.status);
  if (refusal.status == 401) response.headers = {{"WWW-Authenticate", "Bearer"}};
  if (refusal.status == 429) response.headers = {{"Retry-After", "1"}};
  return response;
}

std::string named_event(const Json& data) {
  return fmt::format("event: {}\ndata: {}\n\n", data.at("type").get<std::string>(), dump(data));
}

EventWriter fixed_event(std::string text) {
  return [text = std::move(text)](size_t) { return text; };
}

WireReply::WireReply(std::shared_ptr<Exchange> exchange, bool streams)
    : exchange_(std::move(exchange)), streams_(streams) {
  if (streams_) exchange_->open_stream();
}

// An event without data would break OpenAI's Python client, so these are comments.
void WireReply::on_progress(size_t read, size_t total, std::optional<double> seconds_left) {
  if (!streams_) return;
  exchange_->send_comments(
      fmt::format(": prefill {}/{}\n{}\n", read, total,
                  seconds_left ? fmt::format(": seconds left {:.1f}\n", *seconds_left) : ""));
}

void WireReply::on_work(std::string_view what, uint64_t done, uint64_t total) {
  if (streams_) exchange_->send_comments(fmt::format(": work {}/{} {}\n\n", done, total, what));
}

void WireReply::on_note(const std::string& note) {
  notes_.push_back(note);
  if (streams_) exchange_->send_comments(fmt::format(": note {}\n\n", dump(note)));
}

void WireReply::on_sources(const std::string& memory, std::span<const Passage> sources) {
  memory_ = memory;
  sources_.assign(sources.begin(), sources.end());
}

void WireReply::note_ending(const Delta& delta) {
  looped_ |= delta.looped;
  if (delta.survival) survival_ = delta.survival;
}

Json WireReply::prefill() const {
  if (!survival_) return {{"mode", "dense"}};
  return {{"mode", "sparse"}, {"kept", survival_->kept}};
}

Json WireReply::provenance() const {
  return {{"prefill", prefill()},
          {"memory", {{"method", memory_}, {"notes", notes_}}},
          {"sources", record_of(sources_)},
          {"looped", looped_}};
}

}  // namespace sluice::server
