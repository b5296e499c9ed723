#include "importers/caliper/attribute.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>

namespace perfvault::caliper {
namespace {

bool is_among(std::string_view text, std::initializer_list<std::string_view> all) {
  return std::ranges::find(all, text) != all.end();
}

bool holds(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

/// A name is the history of its values, from the right: "avg#inclusive#sum#time.duration".
struct History {
  std::string_view base;
  std::string_view last;  // the operation on the left
  bool adds_up = true;    // leaving the last aside
  bool is_inclusive = false;
  std::size_t steps = 0;
};

bool keeps_sums(std::string_view step) { return is_among(step, {"sum", "inclusive", "scale", "iscale"}); }

History history_of(std::string_view name) {
  History history{.base = name};
  for (std::size_t end = 0; (end = history.base.find('#')) != std::string_view::npos;) {
    const std::string_view step = history.base.substr(0, end);
    if (history.steps++ == 0) {
      history.last = step;
    } else if (!keeps_sums(step)) {
      history.adds_up = false;
    }
    history.is_inclusive = history.is_inclusive || step == "inclusive" || step == "iscale";
    history.base.remove_prefix(end + 1);
  }
  return history;
}

Role role_in_context(const Attribute& attribute) {
  static const std::map<std::string_view, Role> roles{{"source.function#callpath.address", Role::stack},
                                                      {"mpi.rank", Role::rank},
                                                      {"omp.thread.id", Role::thread},
                                                      {"cupti.kernel.name", Role::kernel},
                                                      {"rocm.kernel.name", Role::kernel},
                                                      {"cupti.activity.kind", Role::gpu_activity},
                                                      {"rocm.activity", Role::gpu_activity},
                                                      {"spot.channel", Role::channel}};
  if (const auto found = roles.find(attribute.name); found != roles.end()) return found->second;
  return attribute.is_nested && !attribute.is_hidden ? Role::path : Role::none;
}

Role role_of_sum(const Attribute& attribute, const History& history) {
  const std::string_view base = history.base;
  if (is_among(base, {"cupti.activity.duration", "rocm.activity.duration"})) return Role::gpu_time;
  if (attribute.alias == "time" ||
      is_among(base, {"time.duration", "time.duration.ns", "time.inclusive.duration",
                      "time.inclusive.duration.ns", "cupti.host.duration", "rocm.host.duration"}))
    return Role::time;
  if (is_among(base, {"region.count", "rc.count", "rs.count"})) return Role::calls;
  if (base == "count") return Role::snapshots;
  if (holds(base, "/") || holds(attribute.unit, "/") || holds(base, "highwatermark")) return Role::level;
  return history.steps > 0 || base.starts_with("papi.") ? Role::count : Role::none;
}

Role role_of_number(const Attribute& attribute, const History& history) {
  // An order, a moment, or the profile's own time once more.
  if (is_among(history.base, {"aggregate.slot", "rs.sum"}) || history.base.starts_with("time.offset") ||
      history.base.starts_with("timeseries."))
    return Role::none;
  // Of a sum these are over ranks, and otherwise over snapshots.
  if (history.adds_up && history.steps > 1 && is_among(history.last, {"min", "avg", "max", "avg.count"}))
    return Role::over_ranks;
  // Where a query asked for the mean over ranks but not for the sum, the mean's hidden numerator is it.
  if (attribute.name == "avg.sum#inclusive#sum#time.duration") return Role::time;
  if (attribute.is_hidden) return Role::none;
  if (history.adds_up && (history.steps == 0 || keeps_sums(history.last)))
    return role_of_sum(attribute, history);
  return is_among(history.last, {"min", "avg", "max", "any", "ratio"}) ? Role::level : Role::none;
}

}  // namespace

void interpret(Attribute& attribute) {
  const History history = history_of(attribute.name);
  attribute.base = history.base;
  attribute.is_inclusive = history.is_inclusive || history.base.starts_with("time.inclusive.");
  attribute.role = role_in_context(attribute);
  if (attribute.role == Role::none) attribute.role = role_of_number(attribute, history);
}

std::string name_behind_alias(std::string_view heading) {
  static const std::map<std::string_view, std::string_view> names{
      {"time", "sum#time.duration"},
      {"time (inc)", "inclusive#sum#time.duration"},
      {"time (gpu)", "scale#cupti.activity.duration"},
      {"Calls", "sum#region.count"},
      {"Calls (total)", "sum#sum#region.count"},
      {"Min time/rank", "min#inclusive#sum#time.duration"},
      {"Avg time/rank", "avg#inclusive#sum#time.duration"},
      {"Max time/rank", "max#inclusive#sum#time.duration"},
      {"Total time", "sum#inclusive#sum#time.duration"},
      {"Min time/rank (exc)", "min#scale#sum#time.duration.ns"},
      {"Avg time/rank (exc)", "avg#scale#sum#time.duration.ns"},
      {"Max time/rank (exc)", "max#scale#sum#time.duration.ns"},
      {"Total time (exc)", "sum#scale#sum#time.duration.ns"}};
  const auto found = names.find(heading);
  return std::string(found != names.end() ? found->second : heading);
}

std::optional<double> ticks_per_second(const Attribute& attribute) {
  if (is_among(attribute.unit, {"sec", "s", "seconds"})) return 1;
  if (is_among(attribute.unit, {"msec", "ms"})) return 1e3;
  if (is_among(attribute.unit, {"usec", "us"})) return 1e6;
  if (is_among(attribute.unit, {"nsec", "ns"})) return 1e9;
  // Caliper's own queries scale a time only to make seconds of it.
  if (holds(attribute.name, "scale#")) return 1;
  if (attribute.base.ends_with(".ns") || attribute.base.starts_with("cupti.") ||
      attribute.base.starts_with("rocm."))
    return 1e9;
  return std::nullopt;
}

}  // namespace perfvault::caliper
