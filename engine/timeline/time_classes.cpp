#include "engine/timeline/time_classes.hpp"

#include <algorithm>

#include "engine/event_names.hpp"
#include "engine/focus/window.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// `no_event` for an activity too.
EventIndex region_of_class(std::uint32_t number) {
  return number < activity_count ? no_event : static_cast<EventIndex>(number - activity_count - 1);
}

}  // namespace

TimeClasses::TimeClasses(const TraceScope& scope, std::optional<std::size_t> depth, Colouring colouring)
    : events_(scope.trial.events()) {
  const std::vector<EventIndex> regions = scope.stacks.naming_regions(depth, scope.activities);
  for (std::size_t at = 0; at <= events_.size(); ++at) {
    const auto event = static_cast<EventIndex>(at - 1);
    const Activity activity = scope.activity(event);
    const bool by_activity =
        colouring == Colouring::activity || (colouring == Colouring::task && activity != Activity::working);
    by_slot_.push_back(!scope.counts[at] ? outside
                       : by_activity     ? static_cast<std::uint32_t>(activity)
                                         : of_region(event == no_event ? no_event : regions[event]));
  }
}

std::vector<std::uint32_t> TimeClasses::in_order(std::span<const double> time_by_class) {
  std::vector<std::uint32_t> found;
  for (std::uint32_t number = activity_count; number < time_by_class.size(); ++number) {
    if (time_by_class[number] > 0) found.push_back(number);
  }
  std::ranges::stable_sort(found, std::greater{},
                           [&](std::uint32_t number) { return time_by_class[number]; });
  for (const Activity activity :
       {Activity::working, Activity::communication, Activity::overhead, Activity::idle}) {
    const auto number = static_cast<std::uint32_t>(activity);
    if (time_by_class[number] > 0) found.push_back(number);
  }
  return found;
}

std::vector<TimelinePicture::Key> TimeClasses::keys(std::span<const std::uint32_t> classes) const {
  std::vector<const Event*> regions;
  for (const std::uint32_t number : classes) {
    if (region_of_class(number) != no_event) regions.push_back(&events_[region_of_class(number)]);
  }
  const std::vector<std::string> labels = region_labels(regions);
  std::vector<TimelinePicture::Key> keys;
  std::size_t next = 0;
  for (const std::uint32_t number : classes) {
    TimelinePicture::Key& key = keys.emplace_back();
    if (number < activity_count) {
      key.activity = static_cast<Activity>(number);
      key.name = word(*key.activity);
    } else if (region_of_class(number) == no_event) {
      key.name = no_activity;
    } else {
      key.name = labels[next];
      key.event = regions[next]->name;
      key.region = match_key(*regions[next++]);
    }
    if (key.name == no_activity) key.activity = Activity::idle;
  }
  return keys;
}

TimeClasses::Legend TimeClasses::legend(std::span<const double> share_by_class,
                                        std::size_t most_named) const {
  const std::vector<std::uint32_t> found = in_order(share_by_class);
  const std::vector<TimelinePicture::Key> all = keys(found);
  const auto functions = static_cast<std::size_t>(
      std::ranges::count_if(found, [](std::uint32_t number) { return number >= activity_count; }));
  const std::size_t named = functions > most_named ? most_named - 1 : functions;
  Legend legend{.key_of = std::vector<std::uint8_t>(size(), TimelinePicture::untraced)};
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (i < named || i >= functions) {
      legend.keys.push_back(all[i]);
    } else if (i == named) {
      legend.keys.push_back({.name = counted(functions - named, "other"), .is_rest = true});
    }
    legend.keys.back().share += share_by_class[found[i]];
    legend.key_of[found[i]] = static_cast<std::uint8_t>(legend.keys.size() - 1);
  }
  return legend;
}

}  // namespace perfvault
