#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/request_memory.h"

namespace sluice::server {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct HttpRequest {
  std::string method;
  std::string path;                              // without the query
  std::map<std::string, std::string> headers;    // by lower-case name
  std::shared_ptr<RequestMemory::Claim> memory;  // for the body, and all that is made from it
  std::string body;

  std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct HttpResponse {
  unsigned status = 200;
  std::string content_type;
  std::string body;
  Headers headers;
};

// Called on the server's thread, with the number of events that the stream has had.
using EventWriter = std::function<std::string(size_t number)>;

// The way back to one request's client. Any thread may use it, and none waits.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual void respond(HttpResponse response) = 0;

  // Or server-sent events, with a comment whenever nothing has been sent for a second.
  virtual void open_stream() = 0;
  virtual void send_comments(std::string lines) = 0;
  virtual void send_event(EventWriter event) = 0;
  virtual void close_stream(EventWriter last) = 0;

  // From now on it is sent after so long without an event, since some clients count no comments.
  virtual void set_heartbeat(double seconds, EventWriter event) = 0;

  virtual bool client_has_left() const = 0;
};

// These are called on the one thread that serves every connection, so they must not wait.
class HttpHandler {
 public:
  virtual ~HttpHandler() = default;

  // The first two come before the body is read. A response from screen() is final.
  virtual Headers common_headers(const HttpRequest& request) const = 0;
  virtual std::optional<HttpResponse> screen(const HttpRequest& request) const = 0;
  virtual void handle(HttpRequest request, std::shared_ptr<Exchange> exchange) = 0;

  // For what is not HTTP, or is too large.
  virtual HttpResponse refusal(const HttpRequest& request, const Refusal& refused) const = 0;
  // A body is not read until this has room for it.
  virtual RequestMemory& memory() = 0;
};

class HttpServer {
 public:
  struct Settings {
    std::string host;
    uint16_t port;  // 0 for any that is free
    size_t max_connections;
    double client_timeout;  // seconds for a header, for a body, and for each write
    std::function<void(std::string_view)> note;
  };

  // Takes the address, so that a mistake shows before a model is loaded. It must outlive every
  // Exchange.
  explicit HttpServer(Settings settings);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  bool is_loopback() const;

  // Serves until SIGTERM or SIGINT, then finishes the requests in hand unless a second one comes.
  void run(HttpHandler& handler, const std::function<void(const std::string& url)>& on_ready);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace sluice::server
