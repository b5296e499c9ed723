#include "explorer/server/listener.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace perfvault {
namespace {

bool is_abandoned(const sockaddr_un& address) {
  struct stat file {};
  if (lstat(address.sun_path, &file) != 0 || !S_ISSOCK(file.st_mode) || file.st_uid != geteuid())
    return false;
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool is_refused = connect(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
                          errno == ECONNREFUSED;
  close(probe);
  return is_refused;
}

}  // namespace

ListeningSocket::ListeningSocket(const ServerOptions& options)
    : path_(options.socket_path),
      port_(options.port),
      descriptor_(socket(family(), SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  if (descriptor_ < 0) fail(errno, "");
  path_.empty() ? bind_port() : bind_path();
  if (listen(descriptor_, SOMAXCONN) != 0) fail(errno, "");
}

ListeningSocket::~ListeningSocket() {
  if (!path_.empty()) unlink(path_.c_str());
}

int ListeningSocket::family() const { return path_.empty() ? AF_INET : AF_UNIX; }

void ListeningSocket::bind_port() {
  const int on = 1;
  setsockopt(descriptor_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);  // its connections inherit it
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port_), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(descriptor_, generic, size) != 0 || getsockname(descriptor_, generic, &size) != 0)
    fail(errno, "; name another, or leave out --port to take any that is free");
  port_ = ntohs(address.sin_port);
}

void ListeningSocket::bind_path() {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path_.size() >= sizeof address.sun_path)
    fail(ENAMETOOLONG, fmt::format("; a socket's path may have {} bytes", sizeof address.sun_path - 1));
  path_.copy(address.sun_path, path_.size());
  if (is_abandoned(address)) unlink(address.sun_path);
  // Linux gives the file the socket's mode, so others cannot open it even for a moment.
  if (fchmod(descriptor_, S_IRUSR | S_IWUSR) != 0 ||
      bind(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    fail(errno == EADDRINUSE ? EEXIST : errno, "; name another path");
  chmod(address.sun_path, S_IRUSR | S_IWUSR);
}

void ListeningSocket::fail(int cause, const std::string& advice) const {
  close(descriptor_);
  throw Error(fmt::format("cannot listen on {}: {}{}", path_.empty() ? fmt::format("port {}", port_) : path_,
                          std::strerror(cause), advice));
}

}  // namespace perfvault
