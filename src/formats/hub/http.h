#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "formats/hub/settings.h"
#include "sluice/error.h"

namespace sluice::hub {

// The network or the server failed, as opposed to refusing: the cache may stand in.
class Unreachable : public Error {
 public:
  using Error::Error;
};

// A failure that another attempt may not meet.
class Interrupted : public Unreachable {
 public:
  using Unreachable::Unreachable;
};

struct Reply {
  long status = 0;
  std::map<std::string, std::string> headers;  // names in lower case
  std::string redirect;                        // an absolute URL, or empty

  // Empty when absent.
  std::string header(const std::string& name) const;
  std::optional<std::chrono::seconds> retry_after() const;
};

struct Request {
  std::string url;
  std::string range;  // "5-9" or "5-"; empty for everything
  std::chrono::seconds stall_limit{};
  // Takes each piece of a successful reply, and returns whether it wants more. It may throw.
  // A request without one is a HEAD.
  std::function<bool(const Reply&, std::string_view)> receive;
};

// Sends one request at a time over kept connections, and follows no redirect. The token goes only
// to the endpoint's own scheme, host and port.
class Http {
 public:
  explicit Http(Settings settings) : settings_(std::move(settings)) {}

  Reply send(const Request& request);

 private:
  Settings settings_;
  std::shared_ptr<void> handle_;  // made on first use: a cached model never starts libcurl
  bool answered_ = false;
};

// Percent-encodes all but the slashes.
std::string escape_path(std::string_view path);

}  // namespace sluice::hub
