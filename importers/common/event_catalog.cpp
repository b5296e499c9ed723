#include "importers/common/event_catalog.hpp"

#include <fmt/core.h>

#include <array>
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

/// Where the bracket that `text[close]` closes was opened, or npos.
std::size_t opening_bracket(std::string_view text, std::size_t close) {
  std::size_t depth = 0;
  for (std::size_t at = close + 1; at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

/// Whether `text` is what may follow a parameter list. "C" is TAU's mark of C linkage.
bool only_qualifiers(std::string_view text) {
  constexpr std::array<std::string_view, 6> qualifiers{"const", "volatile", "noexcept", "static", "&", "C"};
  for (std::size_t before = std::string_view::npos; text.size() < before;) {
    before = text.size();
    text = trim(text);
    for (const auto qualifier : qualifiers) {
      if (text.starts_with(qualifier)) text.remove_prefix(qualifier.size());
    }
  }
  return text.empty();
}

/// Where the qualified name at the end of `head` starts, past any return type.
std::size_t name_start(std::string_view head) {
  std::size_t depth = 0;
  const auto operator_at = head.rfind("operator");
  for (std::size_t at = operator_at == std::string_view::npos ? head.size() : operator_at; at-- > 0;) {
    const char letter = head[at];
    if (letter == '>' || letter == ')' || letter == '}' || letter == ']') ++depth;
    if ((letter == '<' || letter == '(' || letter == '{' || letter == '[') && depth > 0) --depth;
    if (depth > 0 || (letter != ' ' && letter != '*' && letter != '&')) continue;
    // A label such as "Loop: " or "[SAMPLE] " is no return type.
    return at > 0 && (head[at - 1] == ':' || head[at - 1] == ']') ? 0 : at + 1;
  }
  return 0;
}

}  // namespace

struct EventCatalog::Index {
  std::unordered_map<std::string, EventIndex> regions, overlays, files;
  std::unordered_map<PathKey, EventIndex, PathKeyHash> paths;
};

EventCatalog::EventCatalog(std::vector<Event>& events) : events_(events), index_(std::make_unique<Index>()) {}
EventCatalog::~EventCatalog() = default;

EventIndex EventCatalog::add(Event event) {
  limits::events.check(events_.size() + 1);
  event.name = valid_utf8(event.name);
  auto& known = event.kind == EventKind::overlay ? index_->overlays : index_->regions;
  const auto [entry, is_new] = known.try_emplace(event.name, static_cast<EventIndex>(events_.size()));
  if (!is_new) return entry->second;

  event.function = event.function.empty() ? event.name : valid_utf8(event.function);
  event.short_name =
      event.short_name.empty() ? short_function_name(event.function) : valid_utf8(event.short_name);
  event.file = valid_utf8(event.file);
  event.groups = valid_utf8(event.groups);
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

std::string short_function_name(std::string_view function) {
  const std::size_t close = function.rfind(')');
  if (close == std::string_view::npos || !only_qualifiers(function.substr(close + 1)))
    return std::string(function);
  const std::size_t open = opening_bracket(function, close);
  // With a blank before it, as in "solve (phase 2)", the bracket is a remark.
  if (open == std::string_view::npos || open == 0 || function[open - 1] == ' ') return std::string(function);
  const std::string_view head = function.substr(0, open);
  const std::string_view name = head.substr(name_start(head));
  return std::string(name.empty() ? function : name);
}

}  // namespace perfvault
