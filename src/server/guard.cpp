#include "server/guard.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include "base/strings.h"

namespace sluice::server {
namespace {

std::string host_in(std::string_view authority) {
  const size_t colon = authority.rfind(':');
  return lower_case(authority.ends_with(']') ? authority : authority.substr(0, colon));
}

bool is_loopback_name(const std::string& host) {
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

bool is_same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace

Guard::Guard(Access access, bool is_loopback)
    : access_(std::move(access)), is_loopback_(is_loopback) {
  for (std::string& origin : access_.origins) {
    if (origin.ends_with('/')) origin.pop_back();
  }
}

bool Guard::lists_host(std::string_view authority) const {
  return std::ranges::count(access_.hosts, host_in(authority), host_in) > 0;
}

bool Guard::lists_origin(const std::string& origin) const {
  return std::ranges::any_of(access_.origins, [&](const std::string& listed) {
    return listed == "*" || lower_case(listed) == lower_case(origin);
  });
}

std::optional<std::string> Guard::key_of(const HttpRequest& request) const {
  constexpr std::string_view scheme = "bearer ";
  const std::string header = request.header("authorization");
  const std::string bearer(lower_case(header).starts_with(scheme)
                               ? trimmed(std::string_view(header).substr(scheme.size()))
                               : "");
  for (const std::string& given : {bearer, request.header("x-api-key")}) {
    if (std::ranges::any_of(access_.api_keys,
                            [&](const std::string& key) { return is_same_secret(given, key); }))
      return given;
  }
  return std::nullopt;
}

std::string Guard::tenant(const HttpRequest& request) const {
  return access_.api_keys.size() > 1 ? key_of(request).value() : "";
}

std::optional<Refusal> Guard::check(const HttpRequest& request, bool needs_key) const {
  // A page can point its own name at 127.0.0.1, but it cannot change the name that it sends.
  const std::string host = request.header("host");
  if (is_loopback_ && !host.empty() && !is_loopback_name(host_in(host)) && !lists_host(host)) {
    return Refusal(403,
                   fmt::format("This server does not answer to the name {:.100}. Use localhost, or "
                               "start it with --allow-host and that name.",
                               host_in(host)),
                   "", "host_not_allowed");
  }
  // A browser hides the answer from another site, but would still send its POST.
  const std::string origin = request.header("origin");
  std::string_view site = origin;
  take_until(site, "://");
  if (!origin.empty() && lower_case(site) != lower_case(host) && !lists_host(site) &&
      !lists_origin(origin) && request.method != "GET") {
    return Refusal(403,
                   fmt::format("Pages from {:.100} may not call this server. Start it with --cors "
                               "and that origin.",
                               origin),
                   "", "origin_not_allowed");
  }
  if (needs_key && !access_.api_keys.empty() && !key_of(request)) {
    return Refusal(401,
                   "The API key is missing or wrong. Send it as `Authorization: Bearer KEY` or "
                   "`x-api-key: KEY`.",
                   "", "invalid_api_key");
  }
  return std::nullopt;
}

Headers Guard::cors_headers(const HttpRequest& request) const {
  const std::string origin = request.header("origin");
  if (origin.empty() || !lists_origin(origin)) return {};
  Headers headers = {{"Access-Control-Allow-Origin", origin},
                     {"Access-Control-Expose-Headers", "Retry-After"},
                     {"Vary", "Origin"}};
  if (request.method == "OPTIONS") {
    headers.emplace_back("Access-Control-Allow-Methods", "GET, POST");
    headers.emplace_back("Access-Control-Allow-Headers",
                         request.header("access-control-request-headers"));
  }
  return headers;
}

}  // namespace sluice::server
