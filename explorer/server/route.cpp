#include "explorer/server/route.hpp"

#include <algorithm>

#include "explorer/server/server.hpp"

namespace perfvault {

const std::string& Request::store_name() const { return server.store_name; }

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Reply json_reply(const nlohmann::json& value) { return json_text_reply(json_text(value)); }

Reply json_text_reply(std::string text) { return {"application/json", std::move(text)}; }

std::vector<NamedValue> take_arguments(std::vector<NamedValue>& arguments,
                                       const std::vector<std::string>& names) {
  const auto first = std::stable_partition(arguments.begin(), arguments.end(), [&](const NamedValue& one) {
    return std::ranges::count(names, one.name) == 0;
  });
  std::vector<NamedValue> taken(first, arguments.end());
  arguments.erase(first, arguments.end());
  return taken;
}

}  // namespace perfvault
