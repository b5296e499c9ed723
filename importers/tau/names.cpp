#include "importers/tau/names.hpp"

#include <algorithm>
#include <array>

#include "importers/common/event_catalog.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::array<std::string_view, 6> overlay_tags{"[SAMPLE] ",  "[SUMMARY] ",      "[UNWIND] ",
                                                       "[CONTEXT] ", "[INTERMEDIATE] ", "[CALLSITE] "};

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

std::string_view overlay_tag(std::string_view name) {
  const auto tag =
      std::ranges::find_if(overlay_tags, [&](auto candidate) { return name.starts_with(candidate); });
  return tag == overlay_tags.end() ? std::string_view() : *tag;
}

/// Cuts " [ <size> = <100> ]" off the end of a name, and returns it.
std::string_view take_parameters(std::string_view& name) {
  const std::size_t start = name.ends_with("> ]") ? name.find(" [ <") : none;
  if (start == none || !contains(name.substr(start), "> = <")) return {};
  const std::string_view parameters = name.substr(start);
  name = name.substr(0, start);
  return parameters;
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

/// Shortens the function in a name, and keeps a label before it: "[SAMPLE] ", "OpenMP_IMPLICIT_BARRIER: ".
std::string shorten(std::string_view function) {
  std::string label(overlay_tag(function));
  function.remove_prefix(label.size());
  const std::size_t blank = function.find(' ');
  if (blank != none && (function.starts_with("OpenMP_") || function.starts_with("Loop: "))) {
    label += function.substr(0, blank + 1);
    function.remove_prefix(blank + 1);
    remove_prefix(function, "[OPENMP] ");
  }
  return label + short_function_name(function);
}

Event describe_flat(std::string_view name) {
  Event event;
  remove_suffix(name, " [THROTTLED]");
  const std::string parameters(take_parameters(name));
  remove_suffix(name, " [THROTTLED]");
  const bool openmp = take_openmp_location(name, event) || remove_suffix(name, " [OpenMP]");
  take_position(name, event);
  take_address(name);
  if (name.ends_with(") C")) name.remove_suffix(2);  // the instrumentor's mark for the language
  event.function = std::string(name) + (openmp ? " [OpenMP]" : "") + parameters;
  event.short_name = (openmp ? std::string(name) : shorten(name)) + parameters;
  return event;
}

}  // namespace

std::string clean_name(std::string_view raw) {
  std::string name = valid_utf8(trim(raw));
  name.erase(std::unique(name.begin(), name.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             name.end());
  return name.empty() ? "<unnamed>" : name;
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
           remove_suffix(part, " [THROTTLED]");
           return !overlay_tag(part).empty() || !take_parameters(part).empty();
         });
}

Event describe_timer(std::string_view name, EventKind kind) {
  Event event;
  std::vector<std::string> functions;
  std::vector<std::string> short_names;
  for (const std::string_view part : split_chain(name)) {
    event = describe_flat(part);
    functions.push_back(std::move(event.function));
    short_names.push_back(std::move(event.short_name));
  }
  event.kind = kind;
  event.name = name;
  event.function = join(functions, chain_separator);
  event.short_name = join(short_names, chain_separator);
  return event;
}

Metric describe_metric(std::string_view name) {
  Metric metric{.name = std::string(name)};
  const std::string lower = lower_case(name);
  // ParaProf names a derived metric by its formula: "(PAPI_FP_INS / TIME)".
  if (lower.find_first_of("/*") != none) {
    metric.unit = "ratio";
    metric.additive = false;
    return metric;
  }
  const bool hardware_counter = lower.starts_with("papi_") || contains(lower, "::");
  if (hardware_counter || !contains(lower, "time")) return metric;

  constexpr std::array<std::string_view, 6> wall_clocks{
      "time", "get_time_of_day", "p_wall_clock_time", "clock_get_time", "tau_mpi_wtime", "mpi_wtime"};
  metric.unit = "s";
  metric.stored_per_unit = 1e6;
  if (std::ranges::count(wall_clocks, lower) > 0 || lower.ends_with("timers")) {
    metric.clock = Clock::wall;
  } else {
    const bool other = contains(lower, "gpu") || contains(lower, "cuda") || lower.starts_with("other_time");
    metric.clock = other ? Clock::other : Clock::cpu;
  }
  return metric;
}

std::string activity_group(Activity activity) { return "perfvault_" + std::string(word(activity)); }

}  // namespace perfvault::tau
