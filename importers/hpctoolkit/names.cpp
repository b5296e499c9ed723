#include "importers/hpctoolkit/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schema/base/text.hpp"
#include "schema/rules/clocks.hpp"
#include "schema/rules/region_names.hpp"

namespace perfvault::hpctoolkit {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Cuts " [libc.so.6]", " [nvidia] [[vmlinux]]" and the like from `name`, and returns the innermost module.
std::string_view cut_modules(std::string_view& name) {
  std::string_view module;
  while (name.ends_with(']')) {
    const std::size_t space = name.rfind(' ');
    if (space == npos || name[space + 1] != '[' || name.size() - space <= 3) break;
    module = name.substr(space + 2, name.size() - space - 3);
    name = name.substr(0, space);
  }
  return module;
}

/// The hexadecimal digits in hpcstruct's stand-ins "<unknown procedure> 0x1f720" and "targ53e7d".
std::string_view unnamed_address(std::string_view name) {
  for (const std::string_view prefix : {"<unknown procedure> 0x", "targ"}) {
    if (!name.starts_with(prefix)) continue;
    const std::string_view digits = name.substr(prefix.size());
    if (digits.find_first_not_of("0123456789abcdef") == npos && digits.find_first_of("0123456789") != npos) {
      return digits;
    }
  }
  return {};
}

std::optional<Activity> placeholder_activity(std::string_view name) {
  if (name == "<no activity>" || name == "<gpu sync>") return Activity::idle;
  if (!name.starts_with("<omp ")) return std::nullopt;
  if (name == "<omp overhead>") return Activity::overhead;
  if (name == "<omp idle>" || name.ends_with(" wait>") || name.ends_with("barrier>")) return Activity::idle;
  return std::nullopt;
}

bool has(std::string_view text, std::string_view part) { return text.find(part) != npos; }

bool is_gpu_metric(std::string_view name) {
  constexpr std::array<std::string_view, 11> families{"GPU",   "GKER", "GMEM",  "GMSET", "GXCOPY", "GICOPY",
                                                      "GSYNC", "GINS", "GSAMP", "GGMEM", "GLMEM"};
  return std::any_of(families.begin(), families.end(), [&](auto family) { return name.starts_with(family); });
}

double ticks_per_second(std::string_view name) {
  if (has(name, "(sec)") || has(name, "(s)")) return 1;
  if (has(name, "(msec)") || has(name, "(ms)")) return 1e3;
  if (has(name, "(usec)") || has(name, "(us)")) return 1e6;
  if (has(name, "(nsec)") || has(name, "(ns)")) return 1e9;
  return 0;
}

constexpr int gpu_detail = 4;

int standing(const Metric& metric) {
  if (metric.clock == Clock::wall) return 0;
  if (metric.clock == Clock::cpu) return 1;
  if (metric.name.starts_with("GPUOP")) return 2;
  return is_gpu_metric(metric.name) ? gpu_detail : 3;
}

}  // namespace

Event describe_procedure(std::string_view name) {
  Event region{.name = std::string(name), .activity = placeholder_activity(name)};
  std::string_view function = name;
  const std::string_view module = cut_modules(function);
  if (const std::string_view address = unnamed_address(function); !address.empty() && !module.empty()) {
    region.function = fmt::format("{}+0x{}", module, address);
  } else if (function.starts_with('<') || function.empty()) {
    region.function = name;
  } else {
    region.function = function.substr(0, function.find("@@", 1));  // a symbol's version
  }
  refresh_names(region);
  return region;
}

std::string address_name(std::string_view module, std::uint64_t offset) {
  return fmt::format("{}+0x{:x}", base_name(module), offset);
}

std::string_view known_file(std::string_view name) {
  const bool stand_in = name.starts_with("<unknown") || name.starts_with("~unknown") ||
                        (name.starts_with('[') && name.ends_with(']'));
  return stand_in ? std::string_view{} : name;
}

Metric describe_metric(std::string_view name) {
  Metric metric{.name = valid_utf8(name)};
  if (const double ticks = ticks_per_second(name); ticks > 0) {
    metric.unit = "s";
    metric.stored_per_unit = ticks;
    if (is_gpu_metric(name)) metric.clock = Clock::other;
    if (has(name, "CPUTIME")) metric.clock = Clock::cpu;
    if (has(name, "REALTIME") || has(name, "WALLCLOCK")) metric.clock = Clock::wall;
  } else if (has(name, "(B)") || has(name, "(b)")) {
    metric.unit = "B";
  }
  recognise_clock(metric);
  if (has(name, "_ACUMU"))
    metric.description = "A sum over kernel launches: divide by GKER:COUNT for the mean.";
  if (name.starts_with("GSAMP:PER")) {
    metric.additive = false;
    metric.description = "The period of instruction sampling, as HPCToolkit accumulated it.";
  }
  return metric;
}

bool comes_first(const Metric& one, const Metric& other) {
  const int first = standing(one);
  const int second = standing(other);
  if (first != second) return first < second;
  return first == gpu_detail && one.name < other.name;  // version 4 lists them in any order
}

}  // namespace perfvault::hpctoolkit
