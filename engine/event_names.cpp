#include "engine/event_names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "engine/nearest_names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/region_names.hpp"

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

void MatchKeys::add_construct(const Event& region, Constructs& constructs) {
  std::string_view name = region.name;
  if (region.function.ends_with(openmp_mark)) {
    constructs[region.short_name].located.insert(match_key(region));
  } else if (region.file.empty() && take_throttle_mark(name)) {
    constructs[region.function].throttled = match_key(region);
  }
}

void MatchKeys::join_constructs(const Constructs& constructs) {
  const auto only_in = [](const Construct& one, const Construct& other) {
    std::vector<std::string> keys;
    std::ranges::set_difference(one.located, other.located, std::back_inserter(keys));
    return keys;
  };
  for (const auto& [name, now] : constructs) {
    Construct& before = earlier_[name];
    if (!now.throttled.empty() && before.throttled.empty()) {
      if (const auto lost = only_in(before, now); lost.size() == 1) {
        aliases_[now.throttled] = lost.front();
        settled_.insert(name);
      }
      before.throttled = now.throttled;
    } else if (now.throttled.empty() && !before.throttled.empty() && !settled_.contains(name)) {
      if (const auto gained = only_in(now, before); gained.size() == 1) {
        aliases_[gained.front()] = before.throttled;
        settled_.insert(name);
      }
    }
    before.located.insert(now.located.begin(), now.located.end());
  }
}

std::string MatchKeys::of(const Event& region) const {
  std::string key = match_key(region);
  const auto alias = aliases_.find(key);
  return alias == aliases_.end() ? key : alias->second;
}

std::vector<std::vector<const Event*>> readings_of_name(std::span<const Event* const> regions,
                                                        std::string_view typed) {
  const std::string_view wanted = trim(typed);
  const std::string lower = lower_case(wanted);
  std::vector<const Event*> by_name, by_function, in_any_case;
  for (const Event* region : regions) {
    if (region->name == typed || region->name == wanted) {
      by_name.push_back(region);
    } else if (region->function == wanted || region->short_name == wanted ||
               label_with_place(*region) == wanted) {
      by_function.push_back(region);
    } else if (lower_case(region->name) == lower || lower_case(region->short_name) == lower) {
      in_any_case.push_back(region);
    }
  }
  std::vector<std::vector<const Event*>> readings{by_name, by_function, in_any_case};
  std::erase(readings, std::vector<const Event*>());
  if (!readings.empty()) return readings;
  std::vector<std::string> known;
  for (const Event* region : regions) known.push_back(region->short_name);
  throw Error(fmt::format("there is no region '{}'{}", typed, did_you_mean(wanted, std::move(known))));
}

std::vector<const Event*> regions_named(std::span<const Event* const> regions, std::string_view typed) {
  return readings_of_name(regions, typed).front();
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
