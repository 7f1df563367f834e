#pragma once

// A part of http.cpp. It is a header because each file that includes Beast is slow to compile.

#include <fmt/format.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <sstream>

#include "base/stopwatch.h"
#include "base/strings.h"
#include "server/http.h"

namespace sluice::server {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using ErrorCode = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

// One client's requests, one after another. All but Exchange's functions run on the server's
// thread.
class Connection final : public Exchange, public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, HttpHandler& handler)
      : socket_(std::move(socket)), executor_(socket_.get_executor()), handler_(handler) {}

  void start() {
    ErrorCode ignored;
    ignored = socket_.set_option(asio::ip::tcp::no_delay(true), ignored);
    ignored = socket_.non_blocking(true, ignored);
    read_header();
  }

  void close() {
    ErrorCode ignored;
    ignored = socket_.close(ignored);
    closed_ = true;
    request_.memory.reset();
  }

  // Lets it finish the request that it has, if any.
  void drain() {
    draining_ = true;
    if (state_ == State::header || state_ == State::lingering) close();
  }

  // How long it has been the client's turn. Nothing while it is ours.
  std::optional<double> seconds_stalled() const {
    const bool is_ours =
        state_ == State::waiting || (state_ == State::answering && writing_.empty());
    return is_ours ? std::nullopt : std::optional(since_.seconds());
  }

  bool is_answering() const { return state_ == State::answering; }

  // For a request that waits for memory, which it does for so many seconds.
  void look_for_room(double patience) {
    if (closed_ || state_ != State::waiting) return;
    since_.seconds() > patience ? refuse(RequestMemory::busy()) : read_body();
  }

  void keep_stream_alive() {
    if (!streaming_ || !writing_.empty()) return;
    if (events_.heartbeat && events_.since_last.seconds() >= events_.heartbeat_seconds)
      return write_event(events_.heartbeat);
    if (since_.seconds() >= 1) write_chunk(":\n\n");
  }

  void respond(HttpResponse response) override {
    post([this, response = std::move(response)] { write_response(response); });
  }
  void open_stream() override {
    post([this] {
      streaming_ = true;
      events_ = {};
      keep_alive_ &= has_chunks_;
      // The second header tells nginx not to hold events back.
      write_head({200, "text/event-stream", "", {{"X-Accel-Buffering", "no"}}});
    });
  }
  void send_comments(std::string lines) override {
    post([this, lines = std::move(lines)] { write_chunk(lines); });
  }
  void send_event(EventWriter event) override {
    post([this, event = std::move(event)] { write_event(event); });
  }
  void set_heartbeat(double seconds, EventWriter event) override {
    post([this, seconds, event = std::move(event)] {
      events_.heartbeat_seconds = seconds;
      events_.heartbeat = event;
    });
  }
  void close_stream(EventWriter last) override {
    post([this, last = std::move(last)] {
      write_event(last);
      streaming_ = false;
      is_whole_ = true;
      write_chunk("");
    });
  }
  bool client_has_left() const override { return closed_; }

 private:
  enum class State : uint8_t { header, waiting, body, answering, lingering };

  struct Events {
    size_t count = 0;
    Stopwatch since_last;
    EventWriter heartbeat;
    double heartbeat_seconds = 0;
  };

  static constexpr size_t max_header_bytes = size_t{32} << 10;
  static constexpr size_t max_body_bytes = size_t{16} << 20;

  void post(std::function<void()> work) {
    asio::post(executor_, [self = shared_from_this(), work = std::move(work)] {
      if (!self->closed_) work();
    });
  }

  // One type for every handler keeps the number of instantiations down.
  auto then(void (Connection::*next)(ErrorCode)) {
    return [self = shared_from_this(), next](ErrorCode error, size_t = 0) {
      if (!self->closed_) ((*self).*next)(error);
    };
  }

  void enter(State state) {
    state_ = state;
    since_ = {};
  }

  void read_header() {
    enter(State::header);
    request_ = {};
    keep_alive_ = is_whole_ = is_head_ = false;
    parser_.emplace();
    parser_->header_limit(max_header_bytes);
    parser_->body_limit(max_body_bytes);
    http::async_read_header(socket_, buffer_, *parser_, then(&Connection::on_header));
  }

  void on_header(ErrorCode error) {
    const auto& message = parser_->get();
    request_.method = message.method_string();
    request_.path = message.target().substr(0, message.target().find('?'));
    for (const auto& field : message)
      request_.headers[lower_case(field.name_string())] = field.value();
    common_headers_ = handler_.common_headers(request_);
    if (error) return refuse(error);
    is_head_ = message.method() == http::verb::head;
    has_chunks_ = message.version() >= 11;
    if (const std::optional<HttpResponse> response = handler_.screen(request_)) {
      keep_alive_ = parser_->is_done() && message.keep_alive();
      return write_response(*response);
    }
    request_.memory = std::make_shared<RequestMemory::Claim>(handler_.memory());
    expects_continue_ = lower_case(request_.header("expect")) == "100-continue";
    read_body();
  }

  // A chunked body claims its memory as it comes.
  void read_body() {
    const uint64_t bytes = parser_->content_length().value_or(parser_->get().body().size());
    try {
      if (!request_.memory->try_resize(bytes * RequestMemory::bytes_a_body_byte)) {
        if (state_ != State::waiting) enter(State::waiting);
        return;
      }
    } catch (const Refusal& refused) {
      return refuse(refused);
    }
    if (parser_->is_done()) return hand_over();
    if (state_ != State::body) enter(State::body);
    if (std::exchange(expects_continue_, false)) write("HTTP/1.1 100 Continue\r\n\r\n");
    http::async_read_some(socket_, buffer_, *parser_, then(&Connection::on_body));
  }

  void on_body(ErrorCode error) { error ? refuse(error) : read_body(); }

  void hand_over() {
    enter(State::answering);
    keep_alive_ = parser_->keep_alive();
    request_.body = std::move(parser_->get().body());
    watch();
    handler_.handle(std::move(request_), shared_from_this());
  }

  void refuse(const Refusal& refused) {
    std::string().swap(parser_->get().body());
    request_.memory.reset();
    write_response(handler_.refusal(request_, refused));
  }

  void refuse(ErrorCode error) {
    if (error == http::error::body_limit) {
      refuse(Refusal(413, "The body is larger than 16 MiB. Send less text."));
    } else if (error == http::error::header_limit) {
      refuse(Refusal(431, "The headers are larger than 32 KiB. Send fewer."));
    } else if (error.category() == ErrorCode(http::error::bad_method).category() &&
               error != http::error::end_of_stream && error != http::error::partial_message) {
      refuse(Refusal(400, "This is not plain HTTP: " + error.message() + "."));
    } else {
      close();
    }
  }

  // Only a read shows that a client has left while nothing is being written to it.
  void watch() { socket_.async_wait(Socket::wait_read, then(&Connection::on_readable)); }

  void on_readable(ErrorCode error) {
    if (error || (state_ != State::answering && state_ != State::lingering)) return;
    if (state_ == State::lingering) buffer_.clear();
    buffer_.commit(socket_.read_some(buffer_.prepare(max_header_bytes / 2), error));
    if (error && error != asio::error::would_block) return close();
    if (buffer_.size() < max_header_bytes) watch();
  }

  void write_head(const HttpResponse& response) {
    http::response<http::empty_body> head(static_cast<http::status>(response.status), 11);
    if (!response.content_type.empty()) head.set(http::field::content_type, response.content_type);
    for (const auto& [name, value] : common_headers_) head.set(name, value);
    for (const auto& [name, value] : response.headers) head.set(name, value);
    head.set(http::field::connection, keep_alive_ && !draining_ ? "keep-alive" : "close");
    if (streaming_) {
      head.chunked(has_chunks_);
    } else {
      head.content_length(response.body.size());
    }
    std::ostringstream text;
    text << head.base();
    write(text.str() + (is_head_ ? "" : response.body));
  }

  void write_response(const HttpResponse& response) {
    state_ = State::answering;
    is_whole_ = true;
    write_head(response);
  }

  void write_event(const EventWriter& event) {
    write_chunk(event(events_.count++));
    events_.since_last = {};
  }

  void write_chunk(const std::string& text) {
    write(has_chunks_ ? fmt::format("{:x}\r\n{}\r\n", text.size(), text) : text);
  }

  void write(const std::string& text) {
    unsent_ += text;
    if (writing_.empty()) on_written({});
  }

  void on_written(ErrorCode error) {
    if (error) return close();
    writing_ = std::exchange(unsent_, {});
    since_ = {};
    if (!writing_.empty()) {
      asio::async_write(socket_, asio::buffer(writing_), then(&Connection::on_written));
    } else if (is_whole_) {
      after_response();
    }
  }

  void after_response() {
    ErrorCode ignored;
    ignored = socket_.cancel(ignored);
    if (keep_alive_ && !draining_) return read_header();
    if (draining_ || parser_->is_done()) return close();
    // Closing with bytes unread would reset the connection, and the client might lose the answer.
    enter(State::lingering);
    ignored = socket_.shutdown(Socket::shutdown_send, ignored);
    watch();
  }

  Socket socket_;
  Socket::executor_type executor_;
  HttpHandler& handler_;
  std::atomic<bool> closed_ = false;
  State state_ = State::header;
  Stopwatch since_;  // the last change of state, or the last write
  bool draining_ = false;

  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  bool expects_continue_ = false;
  bool is_head_ = false;
  bool has_chunks_ = false;  // which HTTP/1.0 lacks
  bool keep_alive_ = false;

  Headers common_headers_;
  bool streaming_ = false;
  Events events_;
  bool is_whole_ = false;  // all of the response has been handed to write()
  std::string writing_;
  std::string unsent_;
};

}  // namespace sluice::server
