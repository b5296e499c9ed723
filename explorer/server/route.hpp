// What the server answers at one path. The file explorer/server/routes/NAME.cpp defines
// `Routes routes_NAME()`, and the build lists those files. See docs/reference/http.md.
#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "engine/registry/request.hpp"
#include "explorer/server/message.hpp"
#include "explorer/server/shared_store.hpp"

namespace perfvault {

struct ServerOptions;
class Workers;

/// One that has passed the server's checks.
struct Request {
  std::vector<NamedValue> arguments;  // of the URL's query
  std::string_view body;
  const ServerOptions& server;
  SharedStore& store;
  const Cancellation& cancellation;  // requested when the client hangs up
  Workers& drawer;                   // see drawn_alone

  /// Runs `work(StoreReader&)` and returns its result, by when the store has been let go. A slow `work` may
  /// be stopped for a writer and run again, so it must keep its state to itself.
  template <class Work>
  auto read_store(Work work) const {
    std::optional<std::invoke_result_t<Work&, StoreReader&>> result;
    store.read(cancellation, [&](StoreReader& reader) { result.emplace(work(reader)); });
    return std::move(*result);
  }

  /// For the commands that a reply offers. Empty if the user did not name it.
  const std::string& store_name() const;
};

struct Route {
  /// "/api/ANALYSIS" is kept for analyses. Other public routes begin "/api/-/", and the page's own "/page/".
  std::string path;
  /// Runs beside other requests. What it throws becomes the reply (see failure.hpp).
  std::function<Reply(const Request&)> answer;
  std::string method = "GET";
  bool needs_token = true;
};
using Routes = std::vector<Route>;

/// Bytes that are not UTF-8 are replaced.
std::string json_text(const nlohmann::json& value);
Reply json_reply(const nlohmann::json& value);
/// For JSON that is already written.
Reply json_text_reply(std::string text);

/// Removes from `arguments` those that have one of the names, and returns them.
std::vector<NamedValue> take_arguments(std::vector<NamedValue>& arguments,
                                       const std::vector<std::string>& names);

}  // namespace perfvault
