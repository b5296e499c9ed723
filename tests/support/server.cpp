#include "tests/support/server.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <latch>
#include <mutex>
#include <sstream>
#include <stdexcept>
#include <thread>
#include <utility>

namespace perfvault::testing {
namespace {

template <class Address>
int connected_socket(int family, const Address& address) {
  const int descriptor = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const timeval patience{.tv_sec = 300};
  setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (connect(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return descriptor;
  close(descriptor);
  throw std::runtime_error("cannot connect to the server");
}

sockaddr_in loopback_address(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr_un socket_address(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace

bool can_serve() { return Vault().run({"serve"}).err.find("leaves out") == std::string::npos; }

Connection::Connection(std::uint16_t loopback_port)
    : descriptor_(connected_socket(AF_INET, loopback_address(loopback_port))) {}
Connection::Connection(const std::string& socket_path)
    : descriptor_(connected_socket(AF_UNIX, socket_address(socket_path))) {}
Connection::~Connection() { close(descriptor_); }

void Connection::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return;  // the server may refuse a request before its end
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void Connection::finish() const { shutdown(descriptor_, SHUT_WR); }

bool Connection::receive_more() {
  std::array<char, 65536> bytes{};
  const ssize_t count = recv(descriptor_, bytes.data(), bytes.size(), 0);
  if (count < 0 && errno == EAGAIN) throw std::runtime_error("the server does not answer");
  if (count > 0) received_.append(bytes.data(), static_cast<std::size_t>(count));
  return count > 0 || (count < 0 && errno == EINTR);
}

HttpReply Connection::receive(bool has_body) {
  while (received_.find("\r\n\r\n") == std::string::npos) {
    if (!receive_more()) return {};
  }
  const std::size_t start = received_.find("\r\n\r\n") + 4;
  std::istringstream head(received_.substr(0, start - 2));
  HttpReply reply;
  std::string line;
  head >> line >> reply.status;
  for (std::getline(head, line); std::getline(head, line);) {
    line.pop_back();
    reply.headers[line.substr(0, line.find(':'))] = line.substr(line.find(':') + 2);
  }
  const std::size_t length = has_body ? std::stoul(reply.headers.at("Content-Length")) : 0;
  while (received_.size() < start + length) {
    if (!receive_more()) throw std::runtime_error("the reply is cut short");
  }
  reply.body = received_.substr(start, length);
  received_.erase(0, start + length);
  return reply;
}

Server::Server(const Vault& vault, const std::vector<std::string>& options) {
  std::vector<std::string> words{build_path("perfvault"), "serve", "--db", vault.store()};
  words.insert(words.end(), options.begin(), options.end());
  if (const auto flag = std::ranges::find(words, "--socket"); flag != words.end()) socket_path_ = flag[1];
  std::vector<char*> command(words.size() + 1);
  std::ranges::transform(words, command.begin(), [](std::string& word) { return word.data(); });

  std::array<int, 2> output{};
  if (pipe2(output.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  const std::string errors = streams_.write("err", "");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, vault.folder().c_str());
  const int failure = posix_spawn(&process_, command[0], &actions, nullptr, command.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(output[1]);
  for (char letter = 0; read(output[0], &letter, 1) == 1 && letter != '\n';) address_ += letter;
  close(output[0]);
  if (failure != 0) throw std::runtime_error("cannot run " + words[0]);
  if (address_.empty()) throw std::runtime_error(stop(0).err);
}

Server::~Server() {
  if (process_ == 0) return;
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
}

std::string Server::token() const { return address_.substr(address_.find('=') + 1); }

std::uint16_t Server::port() const {
  return static_cast<std::uint16_t>(std::stoi(address_.substr(address_.rfind(':') + 1)));
}

Connection Server::connect() const {
  return socket_path_.empty() ? Connection(port()) : Connection(socket_path_);
}

std::string Server::text_of(const HttpCall& call) const {
  auto headers = call.headers;
  headers.emplace("Host", "127.0.0.1:" + std::to_string(port()));
  headers.emplace("Authorization", "Bearer " + token());
  if (!call.body.empty()) headers.emplace("Content-Length", std::to_string(call.body.size()));
  std::string text = call.method + " " + call.target + " HTTP/1.1\r\n";
  for (const auto& [name, value] : headers) {
    if (!value.empty()) text.append(name).append(": ").append(value).append("\r\n");
  }
  return text + "\r\n" + call.body;
}

HttpReply Server::ask(const HttpCall& call) const {
  Connection connection = connect();
  connection.send(text_of(call));
  return connection.receive(call.method != "HEAD");
}

Outcome Server::stop(int signal) {
  if (process_ == 0) throw std::logic_error("the server has been stopped");
  kill(process_, signal);
  int status = 0;
  waitpid(std::exchange(process_, 0), &status, 0);
  return {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .err = read_file(streams_.path("err"))};
}

CrowdOutcome crowd_beside(const Server& server, int clients, const std::vector<std::string>& targets,
                          const std::function<void()>& work) {
  CrowdOutcome outcome;
  std::mutex mutex;
  std::latch answered(clients);
  const auto failure_of = [&](const std::string& target) -> std::string {
    try {
      const HttpReply reply = server.get(target);
      return reply.status == 200 ? "" : target + ": " + std::to_string(reply.status) + " " + reply.body;
    } catch (const std::exception& error) {
      return target + ": " + error.what();
    }
  };
  const auto browse = [&](const std::stop_token& stop, std::size_t first) {
    for (std::size_t turn = first; turn == first || !stop.stop_requested(); ++turn) {
      std::string failure = failure_of(targets[turn % targets.size()]);
      const std::lock_guard lock(mutex);
      ++outcome.replies;
      if (!failure.empty()) outcome.failures.push_back(std::move(failure));
      if (turn == first) answered.count_down();
    }
  };
  {
    std::vector<std::jthread> crowd;
    crowd.reserve(static_cast<std::size_t>(clients));
    for (int client = 0; client < clients; ++client)
      crowd.emplace_back(browse, static_cast<std::size_t>(client));
    answered.wait();
    work();
    for (std::jthread& client : crowd) client.request_stop();
  }
  return outcome;
}

}  // namespace perfvault::testing
