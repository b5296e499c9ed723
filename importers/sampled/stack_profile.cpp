#include "importers/sampled/stack_profile.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "importers/common/derive_regions.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::sampled {
namespace {

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
}

/// "grid::solve" from gfortran's "__grid_MOD_solve", Intel's "grid_mp_solve_" and flang's "_QMgridPsolve".
std::string module_procedure(std::string_view symbol) {
  struct Scheme {
    std::string_view start, middle, end;
  };
  for (const auto& [start, middle, end] :
       {Scheme{"__", "_MOD_", ""}, Scheme{"_QM", "P", ""}, Scheme{"", "_mp_", "_"}}) {
    if (!symbol.starts_with(start) || !symbol.ends_with(end)) continue;
    const std::string_view inner = symbol.substr(start.size(), symbol.size() - start.size() - end.size());
    const std::size_t at = inner.find(middle);
    if (at == 0 || at == std::string_view::npos) continue;
    return fmt::format("{}::{}", inner.substr(0, at), inner.substr(at + middle.size()));
  }
  return std::string(symbol);
}

}  // namespace

Metric clock_metric(std::string name, Clock clock, std::string description) {
  return {.name = std::move(name),
          .unit = "s",
          .stored_per_unit = 1e9,
          .clock = clock,
          .description = std::move(description)};
}

Metric real_time_metric() {
  return clock_metric("real_time", Clock::wall,
                      "Wall-clock time of a thread: on a CPU, blocked or preempted");
}

std::string source_name(std::string_view symbol) {
  for (const std::string_view mark : {"@@", "@GLIBC", "@GOMP", "@OMP_", "@CXXABI", ".constprop.", ".isra.",
                                      ".part.", ".lto_priv.", ".llvm.", ".localalias"}) {
    if (const std::size_t at = symbol.find(mark); at > 0) symbol = symbol.substr(0, at);
  }
  if (symbol.size() > 5 && symbol.ends_with(".cold")) symbol.remove_suffix(5);
  // GCC's outlined OpenMP bodies stay apart from the function that they were taken from.
  const std::size_t outlined = std::min(symbol.find("._omp_fn."), symbol.size());
  const std::string_view base = symbol.substr(0, outlined);
  const std::string name = base.starts_with("_Z") ? demangled(std::string(base)) : module_procedure(base);
  return outlined == symbol.size() ? name : short_function_name(name).append(symbol.substr(outlined));
}

EventIndex StackProfile::region(const Function& function) {
  const auto [entry, is_new] =
      regions_.try_emplace(function.symbol + '\0' + function.module + '\0' + function.file);
  if (!is_new) return entry->second;

  Event event{.name = source_name(function.symbol), .file = function.file, .line = function.line};
  event.module = valid_utf8(base_name(function.module));
  // Clang gives the OpenMP bodies of all files the same few names.
  if (event.name.starts_with(".omp_") && function.line > 0)
    event.name = fmt::format("{} at {}:{}", event.name.substr(0, event.name.find('.', 1) + 1),
                             base_name(function.file), function.line);
  if (event.name.empty())
    event.name = event.module.empty() ? "<unknown>" : fmt::format("<unknown in {}>", event.module);
  if (event.name == blocked_region || event.name == preempted_region || event.name == not_running_region)
    event.activity = Activity::idle;
  entry->second = catalog_.add(event);

  Event& first = trial_.events[entry->second];
  if (first.module.empty()) first.module = event.module;
  const std::string file(base_name(event.file));
  const bool other_module = !event.module.empty() && first.module != event.module;
  const bool other_file = !file.empty() && !first.file.empty() && base_name(first.file) != file;
  if (!other_module && !other_file) return entry->second;
  // Another module's or file's function of the same name.
  event.function = event.name;
  event.name = fmt::format("{} [{}]", event.name, other_module ? event.module : file);
  return entry->second = catalog_.add(std::move(event));
}

EventIndex StackProfile::frame(EventIndex parent, EventIndex region, PathRole role) {
  // How many nameless frames follow each other says nothing, and would split the tree.
  const bool repeats_unknown = parent != no_event && trial_.events[parent].region == region &&
                               trial_.events[region].name.starts_with("<unknown");
  return repeats_unknown ? parent : catalog_.frame(parent, region, role);
}

MetricIndex StackProfile::add_metric(Metric metric) {
  limits::metrics.check(values_.size() + 1);
  trial_.metrics.push_back({.metric = std::move(metric)});
  values_.emplace_back();
  return static_cast<MetricIndex>(values_.size() - 1);
}

void StackProfile::add(MetricIndex metric, ThreadIndex thread, EventIndex event, double value) {
  if (value != 0) values_[metric][std::uint64_t{event} << 32 | thread] += value;
}

void StackProfile::finish(const std::vector<ThreadIndex>& order) {
  const bool has_tree = trial_.call_tree == CallTree::complete;
  for (std::size_t metric = 0; metric < values_.size(); ++metric) {
    Cells& cells = trial_.metrics[metric].cells;
    for (const auto& [key, value] : values_[metric]) {
      const auto thread = static_cast<ThreadIndex>(key);
      cells[static_cast<EventIndex>(key >> 32)].add(order.empty() ? thread : order[thread], value, value);
    }
    values_[metric] = {};
    for (auto& entry : cells) sort_and_merge(entry.second);
    if (has_tree) derive_inclusive_paths(trial_, cells);
  }
  if (has_tree) derive_regions(trial_);
}

}  // namespace perfvault::sampled
