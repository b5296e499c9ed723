#include "engine/event_names.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::string label_with_place(const Event& region) {
  if (region.file.empty()) return region.short_name;
  const std::string line = region.line > 0 ? ":" + std::to_string(region.line) : "";
  return fmt::format("{} ({}{})", region.short_name, base_name(region.file), line);
}

template <class Rename>
void rename_twins(std::vector<std::string>& labels, Rename rename) {
  std::unordered_map<std::string, std::size_t> uses;
  for (const auto& label : labels) ++uses[label];
  for (std::size_t at = 0; at < labels.size(); ++at) {
    if (uses[labels[at]] > 1) labels[at] = rename(at);
  }
}

}  // namespace

std::string match_key(const Event& region) {
  return fmt::format("{}\n{}", region.function, base_name(region.file));
}

std::vector<const Event*> regions_named(std::span<const Event* const> regions, std::string_view typed) {
  const std::string_view wanted = trim(typed);
  const std::string lower = lower_case(wanted);
  std::vector<const Event*> by_name, by_function, in_any_case;
  std::vector<std::string> known;
  for (const Event* region : regions) {
    if (region->name == typed || region->name == wanted) by_name.push_back(region);
    if (region->function == wanted || region->short_name == wanted || label_with_place(*region) == wanted) {
      by_function.push_back(region);
    }
    if (lower_case(region->name) == lower || lower_case(region->short_name) == lower)
      in_any_case.push_back(region);
    known.push_back(region->short_name);
  }
  for (const auto* found : {&by_name, &by_function, &in_any_case}) {
    if (!found->empty()) return *found;
  }
  throw Error(fmt::format("there is no region '{}'{}", typed, did_you_mean(wanted, std::move(known))));
}

EventIndex find_region(const std::vector<Event>& events, std::string_view typed) {
  std::vector<const Event*> regions;
  for (const Event& event : events) {
    if (event.kind == EventKind::region) regions.push_back(&event);
  }
  const auto found = regions_named(regions, typed);
  if (found.size() == 1) return static_cast<EventIndex>(found[0] - events.data());
  auto labels = region_labels(found);
  labels.resize(std::min<std::size_t>(labels.size(), 10));
  throw Error(fmt::format("'{}' names {} regions; choose one, such as '{}'", typed, found.size(),
                          join(labels, "', '")));
}

std::vector<std::string> region_labels(std::span<const Event* const> regions) {
  std::vector<std::string> labels;
  for (const Event* region : regions) labels.push_back(region->short_name);
  rename_twins(labels, [&](std::size_t at) { return label_with_place(*regions[at]); });
  rename_twins(labels, [&](std::size_t at) { return regions[at]->name; });
  return labels;
}

}  // namespace perfvault
