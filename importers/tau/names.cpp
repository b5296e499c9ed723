#include "importers/tau/names.hpp"

#include <algorithm>

#include "schema/base/text.hpp"
#include "schema/rules/clocks.hpp"

namespace perfvault::tau {
namespace {

constexpr std::size_t none = std::string_view::npos;

bool contains(std::string_view text, std::string_view part) { return text.find(part) != none; }

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix) || text.size() == suffix.size()) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != none; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

std::int64_t leading_number(std::string_view text) {
  return parse_integer(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

/// Cuts " [{f.c} {3,1}-{7,1}]", " [{f.c} {3}]" or " [{f.c}]" off the end of a name.
void take_position(std::string_view& name, Event& event) {
  const std::size_t start = name.ends_with("}]") ? name.rfind(" [{") : none;
  if (start == none) return;
  std::string_view position = name.substr(start + 3);
  name = name.substr(0, start);
  const std::string_view file = position.substr(0, std::min(position.find("} {"), position.size() - 2));
  position.remove_prefix(file.size());
  if (file != "(unknown)" && file != "UNKNOWN") event.file = file;
  if (remove_prefix(position, "} {")) event.line = leading_number(position);
}

/// Cuts " [OpenMP location: file:/src/push.F95 <72, 150>]" off the end of a name.
bool take_openmp_location(std::string_view& name, Event& event) {
  constexpr std::string_view opening = " [OpenMP location: ";
  const std::size_t start = name.ends_with(']') ? name.rfind(opening) : none;
  if (start == none) return false;
  std::string_view location = name.substr(start + opening.size());
  name = name.substr(0, start);
  location.remove_suffix(1);
  remove_prefix(location, "file:");
  const std::size_t lines = location.rfind(" <");
  event.file = location.substr(0, lines);
  if (lines != none) event.line = leading_number(location.substr(lines + 2));
  return true;
}

/// Cuts " ADDR 0x7f31a2" off the end of a name.
void take_address(std::string_view& name) {
  constexpr std::string_view opening = " ADDR 0x";
  const std::size_t start = name.rfind(opening);
  if (start != none && name.find_first_not_of("0123456789abcdefABCDEF", start + opening.size()) == none) {
    name = name.substr(0, start);
  }
}

/// Returns the function, and gives `event` the position.
std::string describe_flat(std::string_view name, Event& event) {
  take_throttle_mark(name);
  const std::string parameters(take_parameters(name));
  take_throttle_mark(name);
  const bool openmp = take_openmp_location(name, event) || remove_suffix(name, openmp_mark);
  take_position(name, event);
  take_address(name);
  if (name.ends_with(") C")) name.remove_suffix(2);  // the instrumentor's mark for the language
  std::string function(name);
  function.append(openmp ? openmp_mark : "").append(parameters);
  return function;
}

}  // namespace

std::string clean_name(std::string_view raw) {
  std::string name = valid_utf8(trim(raw));
  name.erase(std::unique(name.begin(), name.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             name.end());
  if (name.empty()) name = "<unnamed>";
  return name;
}

std::vector<std::string_view> split_chain(std::string_view name) { return split(name, chain_separator); }

std::vector<std::string_view> split_groups(std::string_view groups) {
  std::vector<std::string_view> names;
  for (const std::string_view part : split(groups, "|")) {
    if (!trim(part).empty()) names.push_back(trim(part));
  }
  return names;
}

bool has_group(std::string_view groups, std::string_view group) {
  return contains(groups, group) && std::ranges::count(split_groups(groups), group) > 0;
}

bool is_overlay(std::string_view name, std::string_view groups) {
  return has_group(groups, "TAU_PARAM") || std::ranges::any_of(split_chain(name), [](std::string_view part) {
           take_throttle_mark(part);
           return !overlay_tag(part).empty() || !take_parameters(part).empty();
         });
}

Event describe_timer(std::string_view name, EventKind kind) {
  Event event;
  std::string functions;
  for (const std::string_view part : split_chain(name)) {
    event = {};
    if (part.data() != name.data()) functions += chain_separator;
    functions += describe_flat(part, event);
  }
  event.kind = kind;
  event.name = name;
  event.function = std::move(functions);
  refresh_names(event);
  return event;
}

Metric describe_metric(std::string_view name) {
  Metric metric{.name = std::string(name)};
  // ParaProf names a derived metric by its formula: "(PAPI_FP_INS / TIME)".
  if (name.find_first_of("/*") != none) {
    metric.unit = "ratio";
    metric.additive = false;
    return metric;
  }
  recognise_tau_clock(metric);
  return metric;
}

std::string activity_group(Activity activity) { return "perfvault_" + std::string(word(activity)); }

}  // namespace perfvault::tau
