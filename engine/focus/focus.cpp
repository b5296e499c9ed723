#include "engine/focus/focus.hpp"

#include <fmt/core.h>

#include "schema/base/text.hpp"

namespace perfvault {

std::string FocusRequest::phrase() const {
  std::vector<std::string> parts;
  if (samples) parts.emplace_back("samples");
  if (within) parts.push_back("within " + *within);
  if (from_s) parts.push_back(fmt::format("from {} s", *from_s));
  if (to_s) parts.push_back(fmt::format("{} {} s", from_s ? "to" : "up to", *to_s));
  return join(parts, " ");
}

const Event& Focus::add_region(Event region) {
  region.id = ids_.try_emplace(region.name, -1 - std::ssize(ids_)).first->second;
  const std::int64_t id = region.id;
  return regions_.try_emplace(id, std::move(region)).first->second;
}

}  // namespace perfvault
