// All that lies between a parsed request and its reply. It knows no socket.
#pragma once

#include <optional>
#include <vector>

#include "explorer/server/message.hpp"
#include "explorer/server/server.hpp"
#include "explorer/server/shared_store.hpp"
#include "explorer/server/workers.hpp"

namespace perfvault {

struct Route;

class Site {
 public:
  /// The options must outlive it.
  explicit Site(const ServerOptions& options);
  ~Site();

  const std::string& token() const { return token_; }

  /// Looks at the head alone, so that a stranger's body is never read.
  std::optional<Reply> refusal(const HttpRequest& request) const;
  /// For a request that was not refused. It may run on several threads at once.
  Reply answer(const HttpRequest& request, const Cancellation& cancellation);

 private:
  const Route* route_of(const HttpRequest& request) const;

  const ServerOptions& options_;
  SharedStore store_;
  std::string token_;
  std::vector<Route> routes_;
  Workers drawer_{1};
};

}  // namespace perfvault
