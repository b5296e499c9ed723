// The HTTP server behind `perfvault serve`. See docs/reference/http.md.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "schema/store/store.hpp"

namespace perfvault {

struct ServerOptions {
  StoreOptions store;       // its cancellation is not used: each request has its own
  std::string store_name;   // as the user gave it, if at all
  std::uint16_t port = 0;   // on loopback; 0 is any that is free
  std::string socket_path;  // in place of a port
  double idle_s = 0;        // how long it goes on without a request; 0 is for ever
};

struct ServerAddress {
  std::uint16_t port = 0;  // 0 for a socket
  std::string token;
};

enum class ServerEnd : std::uint8_t { signal, idle };

/// Calls `on_listening` once it takes connections, and serves until SIGINT, SIGTERM or SIGHUP, or until it
/// has been idle. Throws Error if it cannot open the store or listen.
ServerEnd serve(const ServerOptions& options, const std::function<void(const ServerAddress&)>& on_listening);

}  // namespace perfvault
