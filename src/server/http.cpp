#include "server/http.h"

#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <csignal>
#include <thread>

#include "base/error.h"
#include "server/http_connection.h"

namespace sluice::server {

using asio::ip::tcp;

class HttpServer::Impl {
 public:
  explicit Impl(Settings settings) : settings_(std::move(settings)) {
    const tcp::endpoint endpoint(resolve(settings_.host), settings_.port);
    on_address([&] {
      acceptor_.open(endpoint.protocol());
      acceptor_.set_option(tcp::acceptor::reuse_address(true));
      acceptor_.bind(endpoint);
    });
  }

  bool is_loopback() const { return acceptor_.local_endpoint().address().is_loopback(); }

  void run(HttpHandler& handler, const std::function<void(const std::string&)>& on_ready) {
    handler_ = &handler;
    asio::signal_set signals(io_, SIGTERM, SIGINT);
    signals.async_wait([&](ErrorCode, int) {
      drain();
      signals.async_wait([&](ErrorCode, int) {
        // Some work cannot be cancelled, such as a step of a large model.
        std::thread([] {
          std::this_thread::sleep_for(std::chrono::milliseconds(800));
          std::_Exit(0);
        }).detach();
        io_.stop();
      });
    });

    on_address([&] { acceptor_.listen(); });
    std::ostringstream url;
    url << "http://" << acceptor_.local_endpoint();
    on_ready(url.str());
    accept();
    tick();
    io_.run();
    for (const auto& connection : connections_) connection->close();
  }

 private:
  asio::ip::address resolve(const std::string& host) {
    ErrorCode error;
    const auto found = tcp::resolver(io_).resolve(host, "", tcp::resolver::passive, error);
    if (error || found.empty())
      fail("--host \"{}\" is not an address. Try 127.0.0.1, or 0.0.0.0 for all.", host);
    // Not every client tries IPv6 for a name that has both.
    for (const auto& entry : found) {
      if (entry.endpoint().address().is_v4()) return entry.endpoint().address();
    }
    return found.begin()->endpoint().address();
  }

  void on_address(const std::function<void()>& work) const {
    try {
      work();
    } catch (const boost::system::system_error& error) {
      fail("Cannot listen on {}, port {}: {}. Choose another --port or --host.", settings_.host,
           settings_.port, error.code().message());
    }
  }

  void accept() {
    accepting_ = true;
    acceptor_.async_accept(io_, [this](ErrorCode error, Socket socket) {
      // After a failure, such as too many open files, the next tick tries again.
      accepting_ = false;
      if (error || !acceptor_.is_open()) return;
      if (make_room())
        connections_.emplace_back(std::make_shared<Connection>(std::move(socket), *handler_))
            ->start();
      accept();
    });
  }

  void forget_closed() {
    std::erase_if(connections_, [](const auto& one) { return one->client_has_left(); });
  }

  // At the limit, the client that has kept us waiting longest gives way.
  bool make_room() {
    forget_closed();
    if (connections_.size() < settings_.max_connections) return true;
    Connection& slowest = **std::ranges::max_element(connections_, {}, [](const auto& one) {
      return one->is_answering() ? std::nullopt : one->seconds_stalled();
    });
    if (!slowest.is_answering()) slowest.close();
    return slowest.client_has_left();
  }

  void tick() {
    for (const auto& connection : connections_) {
      connection->look_for_room(settings_.client_timeout);
      if (connection->seconds_stalled() > settings_.client_timeout) connection->close();
      if (!connection->client_has_left()) connection->keep_stream_alive();
    }
    forget_closed();
    if (!acceptor_.is_open() && connections_.empty()) return io_.stop();
    if (acceptor_.is_open() && !accepting_) accept();
    timer_.expires_after(std::chrono::milliseconds(250));
    timer_.async_wait([this](ErrorCode) { tick(); });
  }

  void drain() {
    acceptor_.close();
    for (const auto& connection : connections_) connection->drain();
    forget_closed();
    if (connections_.empty()) return io_.stop();
    settings_.note("Finishing the requests in hand. A second signal or Ctrl-C ends them at once.");
  }

  Settings settings_;
  asio::io_context io_;
  tcp::acceptor acceptor_{io_};
  asio::steady_timer timer_{io_};
  std::vector<std::shared_ptr<Connection>> connections_;
  bool accepting_ = false;
  HttpHandler* handler_ = nullptr;  // during run()
};

HttpServer::HttpServer(Settings settings) : impl_(std::make_unique<Impl>(std::move(settings))) {}

HttpServer::~HttpServer() = default;

bool HttpServer::is_loopback() const { return impl_->is_loopback(); }

void HttpServer::run(HttpHandler& handler,
                     const std::function<void(const std::string& url)>& on_ready) {
  impl_->run(handler, on_ready);
}

}  // namespace sluice::server
