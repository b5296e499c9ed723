// The connections. One thread does all their reading and writing, so a slow client holds up nobody.
#define BOOST_ASIO_DISABLE_CO_AWAIT  // Boost 1.74's does not compile with GCC 12
#define BOOST_BEAST_USE_STD_STRING_VIEW

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/asio/basic_socket_acceptor.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <csignal>
#include <list>
#include <memory>
#include <utility>

#include "explorer/server/failure.hpp"
#include "explorer/server/guard.hpp"
#include "explorer/server/listener.hpp"
#include "explorer/server/reply_head.hpp"
#include "explorer/server/site.hpp"
#include "explorer/server/workers.hpp"

namespace perfvault {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;
using Socket = asio::basic_stream_socket<Protocol, asio::io_context::executor_type>;
using SteadyClock = std::chrono::steady_clock;
using std::chrono::seconds;

constexpr std::uint32_t most_head_bytes = 64 << 10;
constexpr std::size_t most_body_bytes = 1 << 20;
constexpr std::size_t most_connections = 256, most_workers = 32;
/// For a whole request, or for any progress with a reply. A client that has shown the token gets longer.
constexpr seconds strangers_timeout{10}, timeout{60}, parting_timeout{2};

class Link;

/// What the connections share. Only the workers' jobs run on other threads.
struct Hub {
  explicit Hub(const ServerOptions& options) : site(options) {}

  Site site;
  asio::io_context io{1};
  std::list<std::weak_ptr<Link>> links;  // oldest first
  SteadyClock::time_point last_use = SteadyClock::now();
  Workers workers{most_workers};  // last, so that its jobs end first
};

/// One client's connection. Its pending operations keep it alive.
class Link : public std::enable_shared_from_this<Link> {
 public:
  Link(Hub& hub, Socket socket) : hub_(hub), socket_(std::move(socket)) {}

  bool is_working() const { return work_ != nullptr; }
  bool is_known() const { return is_known_; }
  bool is_overdue() const { return !is_working() && SteadyClock::now() > deadline_; }

  void read_request() {
    parser_.emplace();
    parser_->header_limit(most_head_bytes);
    parser_->body_limit(most_body_bytes);
    request_ = {};
    allow(is_known_ ? timeout : strangers_timeout);
    http::async_read_header(socket_, buffer_, *parser_, then(&Link::check_head));
  }

  void close() {
    if (work_) work_->request();
    error_code ignored;
    socket_.close(ignored);
  }

 private:
  using Handler = std::function<void(error_code, std::size_t)>;
  Handler then(void (Link::*step)(error_code, std::size_t)) {
    return [self = shared_from_this(), step](error_code failure, std::size_t bytes) {
      ((*self).*step)(failure, bytes);
    };
  }

  void allow(seconds time) { deadline_ = SteadyClock::now() + time; }

  std::string header(http::field name) const {
    std::string values;
    for (auto [field, end] = parser_->get().equal_range(name); field != end; ++field)
      values.append(values.empty() ? "" : ",").append(field->value());
    return values;
  }

  void check_head(error_code failure, std::size_t bytes) {
    if (!failure && bytes > most_head_bytes) failure = http::error::header_limit;
    if (!failure && parser_->content_length().value_or(0) > most_body_bytes)
      failure = http::error::body_limit;
    if (failure) return refuse(failure);
    request_ = {std::string(parser_->get().method_string()),
                std::string(parser_->get().target()),
                header(http::field::host),
                header(http::field::origin),
                header(http::field::authorization),
                header(http::field::accept_encoding)};
    if (auto refusal = hub_.site.refusal(request_)) return send(std::move(*refusal), false);
    has_token_ = has_token(request_, hub_.site.token());
    is_known_ = is_known_ || has_token_;
    if (is_known_) allow(timeout);
    http::async_read(socket_, buffer_, *parser_, then(&Link::start_work));
  }

  void refuse(error_code failure) {
    if (failure == http::error::header_limit) {
      send(error_reply({431, "too_large", "the address and the headers may have 64 KiB together"}), false);
    } else if (failure == http::error::body_limit || failure == http::error::buffer_overflow) {
      send(error_reply({413, "too_large", "the body of a request may have 1 MiB"}), false);
    } else if (failure != http::error::end_of_stream &&
               failure.category() == error_code(http::error::bad_method).category()) {
      send(error_reply({400, "usage", "this is not an HTTP/1 request: " + failure.message()}), false);
    }
  }

  void start_work(error_code failure, std::size_t) {
    if (failure) return refuse(failure);
    request_.body = std::move(parser_->get().body());
    work_ = std::make_shared<Cancellation>();
    // A client that hangs up makes the socket readable, with nothing to read.
    socket_.async_receive(asio::buffer(scrap_), Socket::message_peek,
                          Handler([self = shared_from_this(), work = work_](error_code end, std::size_t) {
                            if (end) work->request();
                          }));
    hub_.workers.add([self = shared_from_this(), work = work_]() mutable {
      Reply reply = self->hub_.site.answer(self->request_, *work);
      asio::io_context& io = self->hub_.io;
      asio::post(io, [link = std::move(self), done = std::move(reply)]() mutable {
        link->end_work(std::move(done));
      });
    });
  }

  void end_work(Reply reply) {
    const bool has_left = std::exchange(work_, nullptr)->is_requested();
    if (has_token_) hub_.last_use = SteadyClock::now();
    error_code ignored;
    socket_.cancel(ignored);
    send(std::move(reply), parser_->keep_alive() && !has_left);
  }

  void send(Reply reply, bool stays_open) {
    stays_open_ = stays_open;
    head_ = fmt::format("HTTP/1.1 {} {}\r\n{}\r\n", reply.status,
                        std::string(http::obsolete_reason(http::int_to_status(reply.status))),
                        reply_headers(reply, stays_open));
    body_ = request_.method == "HEAD" ? "" : std::move(reply.body);
    unsent_ = {asio::buffer(head_), asio::buffer(body_)};
    send_more({}, 0);
  }

  void send_more(error_code failure, std::size_t sent) {
    if (failure) return;
    const std::size_t of_head = std::min(sent, unsent_[0].size());
    unsent_[0] += of_head;
    unsent_[1] += sent - of_head;
    allow(is_known_ ? timeout : strangers_timeout);
    if (asio::buffer_size(unsent_) > 0) return socket_.async_write_some(unsent_, then(&Link::send_more));
    std::string().swap(body_);
    if (stays_open_) return read_request();
    socket_.shutdown(Socket::shutdown_send, failure);
    allow(parting_timeout);
    drain(failure, 0);
  }

  /// To close with bytes unread would reset the connection, and the client might never see the reply.
  void drain(error_code failure, std::size_t) {
    if (!failure) socket_.async_read_some(asio::buffer(scrap_), then(&Link::drain));
  }

  Hub& hub_;
  Socket socket_;
  SteadyClock::time_point deadline_;
  bool is_known_ = false, has_token_ = false;  // in any request; in this one
  boost::beast::flat_buffer buffer_{2 * std::size_t{most_head_bytes}};
  std::optional<http::request_parser<http::string_body>> parser_;
  HttpRequest request_;
  std::shared_ptr<Cancellation> work_;  // while a worker has the request
  std::string head_, body_;
  std::array<asio::const_buffer, 2> unsent_;
  bool stays_open_ = false;
  std::array<char, 4096> scrap_{};
};

class HttpServer {
 public:
  explicit HttpServer(const ServerOptions& options)
      : hub_(options), idle_(options.idle_s), listening_(options) {
    acceptor_.assign(Protocol(listening_.family(), 0), listening_.descriptor());
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      struct sigaction present {};
      sigaction(signal, nullptr, &present);
      if (present.sa_handler != SIG_IGN) signals_.add(signal);  // as under nohup
    }
  }

  ServerAddress address() const { return {listening_.port(), hub_.site.token()}; }

  ServerEnd run() {
    signals_.async_wait([this](error_code, int) { hub_.io.stop(); });
    accept();
    tick();
    hub_.io.run();
    for (const auto& link : open_links()) link->close();
    return end_;
  }

 private:
  std::vector<std::shared_ptr<Link>> open_links() {
    hub_.links.remove_if([](const std::weak_ptr<Link>& link) { return link.expired(); });
    std::vector<std::shared_ptr<Link>> links;
    for (const auto& link : hub_.links) links.push_back(link.lock());
    return links;
  }

  void accept() {
    is_accepting_ = true;
    acceptor_.async_accept([this](error_code failure, Socket socket) {
      is_accepting_ = false;
      if (failure) return;  // such as for want of descriptors; the next tick tries again
      if (make_room()) {
        const auto link = std::make_shared<Link>(hub_, std::move(socket));
        hub_.links.push_back(link);
        link->read_request();
      }
      accept();
    });
  }

  /// So that connections which never show the token cannot keep out one that will.
  bool make_room() {
    const auto links = open_links();
    if (links.size() < most_connections) return true;
    const auto stranger = std::ranges::find(links, false, &Link::is_known);
    if (stranger == links.end()) return false;
    (*stranger)->close();
    hub_.links.erase(std::next(hub_.links.begin(), stranger - links.begin()));
    return true;
  }

  void tick() {
    for (const auto& link : open_links()) {
      if (link->is_overdue()) link->close();
      if (link->is_working() && link->is_known()) hub_.last_use = SteadyClock::now();
    }
    if (idle_.count() > 0 && SteadyClock::now() - hub_.last_use >= idle_) {
      end_ = ServerEnd::idle;
      return hub_.io.stop();
    }
    if (!is_accepting_) accept();
    timer_.expires_after(std::chrono::milliseconds(500));
    timer_.async_wait([this](error_code) { tick(); });
  }

  Hub hub_;
  std::chrono::duration<double> idle_;
  ListeningSocket listening_;
  asio::basic_socket_acceptor<Protocol, asio::io_context::executor_type> acceptor_{hub_.io};
  asio::signal_set signals_{hub_.io};
  asio::steady_timer timer_{hub_.io};
  bool is_accepting_ = false;
  ServerEnd end_ = ServerEnd::signal;
};

}  // namespace

ServerEnd serve(const ServerOptions& options, const std::function<void(const ServerAddress&)>& on_listening) {
  HttpServer server(options);
  on_listening(server.address());
  return server.run();
}

}  // namespace perfvault
