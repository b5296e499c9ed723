#include "engine/focus/samples.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "engine/focus/columns.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/region_names.hpp"

namespace perfvault {
namespace {

constexpr std::string_view sample_tag = "[SAMPLE] ", unwind_tag = "[UNWIND] ";

std::vector<std::string_view> links_of(std::string_view chain) {
  std::vector<std::string_view> links;
  for (std::size_t end = 0; (end = chain.find(chain_separator)) != std::string_view::npos;) {
    links.push_back(chain.substr(0, end));
    chain.remove_prefix(end + chain_separator.size());
  }
  links.push_back(chain);
  return links;
}

bool is_sample(const Event& event) {
  return event.kind == EventKind::overlay && links_of(event.name).back().starts_with(sample_tag);
}

/// Appends events to a trial's list, each once.
class SampleEvents {
 public:
  SampleEvents(std::vector<Event>& events, Focus& focus) : events_(events), focus_(focus) {
    for (EventIndex index = 0; index < events.size(); ++index) {
      if (events[index].kind != EventKind::path) by_name_.emplace(events[index].name, index);
    }
  }

  EventIndex named(std::string_view name) const {
    const auto found = by_name_.find(std::string(name));
    return found == by_name_.end() ? no_event : found->second;
  }

  /// The frame at the end of "timer => [CONTEXT] timer => [UNWIND] f => [SAMPLE] g".
  EventIndex frame_of(const std::vector<std::string_view>& links) {
    EventIndex frame = no_event;
    for (const std::string_view link : links) {
      const std::string_view tag = overlay_tag(link);
      if (tag == sample_tag || tag == unwind_tag) {
        frame = path(frame, function(link), 0);
      } else if (tag.empty() || (frame == no_event && tag != "[SUMMARY] ")) {
        frame = path(frame, timer(link.substr(tag.size())), 0);  // a context only repeats its timer
      }
    }
    return frame;
  }

  /// A frame, or with a `line` that line of the frame `parent`.
  EventIndex path(EventIndex parent, EventIndex region, std::int64_t line) {
    const auto [entry, is_new] = paths_.try_emplace({parent, region, line}, events_.size());
    if (!is_new) return entry->second;
    Event event{.kind = EventKind::path, .parent = parent, .region = region};
    if (line > 0) {
      event.role = PathRole::line;
      event.file = events_[region].file;
      event.line = line;
      event.name = event.short_name = fmt::format("{}:{}", base_name(event.file), line);
    }
    events_.push_back(std::move(event));
    return entry->second;
  }

 private:
  EventIndex region(Event event) {
    const auto [entry, is_new] = added_.try_emplace(event.name, events_.size());
    if (is_new) events_.push_back(focus_.add_region(std::move(event)));
    return entry->second;
  }

  EventIndex timer(std::string_view name) {
    take_parameters(name);
    EventIndex found = named(name);
    if (found == no_event && take_throttle_mark(name)) found = named(name);
    if (found != no_event && events_[found].kind == EventKind::region) return found;
    return region(
        {.name = std::string(name), .function = std::string(name), .short_name = short_function_name(name)});
  }

  /// One region for all the lines of a function, whether they were sampled or unwound.
  EventIndex function(std::string_view link) {
    const EventIndex flat = named(link);
    const Event about = flat == no_event ? Event{.function = std::string(link)} : events_[flat];
    std::string name = about.function.substr(overlay_tag(about.function).size());
    if (const std::size_t call_site = name.find(" [@] "); call_site != std::string::npos)
      name.erase(0, call_site + 5);
    return region(
        {.name = fmt::format("{}{}{}", sample_tag, name, about.file.empty() ? "" : " [{" + about.file + "}]"),
         .function = name,
         .short_name = short_function_name(name),
         .file = about.file,
         .module = about.module});
  }

  std::vector<Event>& events_;
  Focus& focus_;
  std::unordered_map<std::string, EventIndex> by_name_, added_;
  std::map<std::tuple<EventIndex, EventIndex, std::int64_t>, EventIndex> paths_;
};

/// What is left of a line's samples when those with a call path are taken away.
Column without_paths(const Column& all, const Column& with_paths) {
  constexpr double rounding = 1e-6;
  Column rest;
  for (std::size_t cell = 0; cell < all.size(); ++cell) {
    const auto place = std::ranges::lower_bound(with_paths.threads, all.threads[cell]);
    const bool has_paths = place != with_paths.threads.end() && *place == all.threads[cell];
    const double left =
        all.exclusive[cell] -
        (has_paths ? with_paths.exclusive[static_cast<std::size_t>(place - with_paths.threads.begin())] : 0);
    if (left > rounding * all.exclusive[cell]) rest.add(all.threads[cell], left, 0);
  }
  return rest;
}

}  // namespace

bool has_samples(const std::vector<Event>& events) { return std::ranges::any_of(events, is_sample); }

SampleTree::SampleTree(std::vector<Event>& events, Focus& focus) {
  // The timers' own paths get no values here. As overlays they keep their places, and no name finds them.
  for (Event& event : events) {
    if (event.kind == EventKind::path) event = {.kind = EventKind::overlay};
  }
  SampleEvents added(events, focus);
  const std::size_t stored = events.size();
  for (EventIndex overlay = 0; overlay < stored; ++overlay) {
    if (!is_sample(events[overlay])) continue;
    const std::string name = events[overlay].name;
    const std::vector<std::string_view> links = links_of(name);
    Sample sample{.frame = added.frame_of(links), .flat = added.named(links.back())};
    const std::int64_t line = sample.flat == no_event ? 0 : events[sample.flat].line;
    sample.place = line > 0 ? added.path(sample.frame, events[sample.frame].region, line) : sample.frame;
    samples_.emplace(overlay, sample);
  }
}

Cells SampleTree::read(StoreReader& reader, const TrialInfo& trial, const std::vector<Event>& events,
                       std::int64_t owner) const {
  std::vector<EventIndex> wanted;
  wanted.reserve(samples_.size());
  for (const auto& entry : samples_) wanted.push_back(entry.first);
  Cells paths, flat, with_paths;
  const auto count = [&](const Sample& sample, const Column& column) {
    if (column.size() == 0) return;
    add_column(paths[owner == calls_owner ? sample.frame : sample.place], column, {.inclusive = false});
  };
  const auto add = [&](EventIndex overlay, const Column& column) {
    const Sample& sample = samples_.at(overlay);
    if (sample.flat == overlay) return add_column(flat[overlay], column);
    count(sample, column);
    add_column(with_paths[sample.flat], column);
  };
  reader.scan(trial, owner, EventKind::overlay, add, &wanted);
  for (const auto& [overlay, all] : flat)
    count(samples_.at(overlay), without_paths(all, with_paths[overlay]));
  if (owner != calls_owner) add_up_paths(events, paths);
  return paths;
}

}  // namespace perfvault
