#pragma once

#include <cstdint>
#include <string>

#include "explorer/server/server.hpp"

namespace perfvault {

/// A socket that listens on loopback, or at a path that only this user may open. It removes that path.
class ListeningSocket {
 public:
  /// Throws Error. A socket that a dead server left at the path is replaced, and nothing else is.
  explicit ListeningSocket(const ServerOptions& options);
  ListeningSocket(const ListeningSocket&) = delete;
  ListeningSocket& operator=(const ListeningSocket&) = delete;
  ~ListeningSocket();

  /// The caller closes it.
  int descriptor() const { return descriptor_; }
  int family() const;
  /// 0 at a path.
  std::uint16_t port() const { return port_; }

 private:
  void bind_port();
  void bind_path();
  [[noreturn]] void fail(int cause, const std::string& advice) const;

  std::string path_;
  std::uint16_t port_;
  int descriptor_;
};

}  // namespace perfvault
