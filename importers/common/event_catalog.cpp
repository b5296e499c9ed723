#include "importers/common/event_catalog.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault {
namespace {

struct PathKey {
  EventIndex parent;
  std::uint32_t region_or_file;
  std::int64_t line;
  PathRole role;
  bool operator==(const PathKey&) const = default;
};

struct PathKeyHash {
  std::size_t operator()(const PathKey& key) const noexcept {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    return ((std::uint64_t{key.parent} << 32 | key.region_or_file) * golden_ratio) +
           static_cast<std::uint64_t>(key.line);
  }
};

}  // namespace

struct EventCatalog::Index {
  std::unordered_map<std::string, EventIndex> regions, overlays, files;
  std::unordered_map<PathKey, EventIndex, PathKeyHash> paths;
};

EventCatalog::EventCatalog(std::vector<Event>& events) : events_(events), index_(std::make_unique<Index>()) {}
EventCatalog::~EventCatalog() = default;

EventIndex EventCatalog::add(Event event) {
  limits::events.check(events_.size() + 1);
  make_valid_utf8(event.name);
  auto& known = event.kind == EventKind::overlay ? index_->overlays : index_->regions;
  const auto [entry, is_new] = known.try_emplace(event.name, static_cast<EventIndex>(events_.size()));
  if (!is_new) return entry->second;

  for (auto* text : {&event.function, &event.short_name, &event.file, &event.groups, &event.module})
    make_valid_utf8(*text);
  if (event.function.empty()) event.function = event.name;
  if (event.short_name.empty()) event.short_name = short_function_name(event.function);
  events_.push_back(std::move(event));
  return entry->second;
}

EventIndex EventCatalog::frame(EventIndex parent, EventIndex region, PathRole role) {
  limits::events.check(events_.size() + 1);
  const auto [entry, is_new] =
      index_->paths.try_emplace({parent, region, 0, role}, static_cast<EventIndex>(events_.size()));
  if (is_new) events_.push_back({.kind = EventKind::path, .role = role, .parent = parent, .region = region});
  return entry->second;
}

EventIndex EventCatalog::place(EventIndex parent, PathRole role, std::string_view file, std::int64_t line) {
  limits::events.check(events_.size() + 1);
  const auto file_entry =
      index_->files.try_emplace(valid_utf8(file), static_cast<std::uint32_t>(index_->files.size())).first;
  const auto [entry, is_new] = index_->paths.try_emplace({parent, file_entry->second, line, role},
                                                         static_cast<EventIndex>(events_.size()));
  if (!is_new) return entry->second;

  const std::string_view base = base_name(file_entry->first);
  const std::string name =
      fmt::format("{}{}:{}", role == PathRole::loop ? "loop at " : "", base.empty() ? "?" : base, line);
  events_.push_back({.kind = EventKind::path,
                     .name = name,
                     .function = name,
                     .short_name = name,
                     .file = file_entry->first,
                     .line = line,
                     .role = role,
                     .parent = parent,
                     .region = events_.at(parent).region});
  return entry->second;
}

}  // namespace perfvault
