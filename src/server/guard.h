#pragma once

#include "server/http.h"
#include "server/refusal.h"

namespace sluice::server {

struct Access {
  std::vector<std::string> api_keys;
  std::vector<std::string> hosts;    // beside the loopback names
  std::vector<std::string> origins;  // whose pages may call; "*" is any
};

// Decides who may call. Without it, any page in the user's browser could reach a loopback port.
class Guard {
 public:
  Guard(Access access, bool is_loopback);

  std::optional<Refusal> check(const HttpRequest& request, bool needs_key) const;
  Headers cors_headers(const HttpRequest& request) const;
  // The request's key if the server has several, whose holders must not share a cache. Else empty.
  std::string tenant(const HttpRequest& request) const;

 private:
  bool lists_host(std::string_view authority) const;
  bool lists_origin(const std::string& origin) const;
  std::optional<std::string> key_of(const HttpRequest& request) const;

  Access access_;
  bool is_loopback_;
};

}  // namespace sluice::server
