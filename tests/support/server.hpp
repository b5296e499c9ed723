// Runs `perfvault serve`, and talks to it over plain sockets, so that a test can also send what no client
// would.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>

#include "tests/support/support.hpp"

namespace perfvault::testing {

/// False for a build that left it out.
bool can_serve();

struct HttpReply {
  int status = 0;
  std::map<std::string, std::string> headers;
  std::string body;
};

/// A client's end. It throws if the server is silent for five minutes.
class Connection {
 public:
  explicit Connection(std::uint16_t loopback_port);
  explicit Connection(const std::string& socket_path);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  void send(std::string_view bytes) const;
  /// Tells the server that nothing more will come, as a client that hangs up does.
  void finish() const;
  /// The status is 0 if the server closed the connection instead.
  HttpReply receive(bool has_body = true);

 private:
  bool receive_more();

  int descriptor_;
  std::string received_;
};

struct HttpCall {
  std::string target;
  std::string method = "GET";
  std::string body;
  /// They replace the usual Host and Authorization. An empty value leaves the header out.
  std::map<std::string, std::string> headers;
};

class Server {
 public:
  /// Returns once it listens. Throws, with its standard error, if it ends instead.
  explicit Server(const Vault& vault, const std::vector<std::string>& options = {});
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// The line that it printed.
  const std::string& address() const { return address_; }
  std::string token() const;
  std::uint16_t port() const;
  pid_t process() const { return process_; }

  Connection connect() const;
  std::string text_of(const HttpCall& call) const;
  /// On a new connection.
  HttpReply ask(const HttpCall& call) const;
  HttpReply get(const std::string& target) const { return ask({target}); }
  HttpReply post(const std::string& target, const std::string& body) const {
    return ask({target, "POST", body});
  }

  /// Waits for its end, and gives its status and standard error. A `signal` of 0 is not sent.
  Outcome stop(int signal);

 private:
  Scratch streams_;
  std::string address_, socket_path_;
  pid_t process_ = 0;
};

struct CrowdOutcome {
  std::size_t replies = 0;
  std::vector<std::string> failures;
};

/// Each client asks for the targets in turn, without a pause, from before `work` begins until it has ended.
CrowdOutcome crowd_beside(const Server& server, int clients, const std::vector<std::string>& targets,
                          const std::function<void()>& work);

}  // namespace perfvault::testing
