#include "importers/table/nesting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "importers/common/lines.hpp"
#include "importers/table/columns.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

using RegionPositions = std::unordered_map<std::string_view, std::size_t>;
constexpr std::size_t deepest = 64;

bool names_the_total(std::string_view name, bool is_heading) {
  const std::initializer_list<std::string_view> keys{"total",     "totaltime", "totalruntime",
                                                     "overall",   "all",       "walltime",
                                                     "wallclock", "elapsed",   "elapsedtime"};
  return std::ranges::count(keys, heading_key(name)) > 0 || (is_heading && names_the_time(name));
}

/// The region whose name starts this one's: "solve" for "solve/halo" or "solve => halo".
std::size_t outer_by_name(std::string_view name, const RegionPositions& positions) {
  for (std::size_t level = 0; level < deepest; ++level) {
    const std::size_t slash = name.rfind('/'), arrow = name.rfind("=>");
    if (slash == arrow) break;
    name = trim(name.substr(0, std::max(slash + 1, arrow + 1) - 1));
    if (const auto found = positions.find(name); found != positions.end()) return found->second;
  }
  return Nesting::outermost;
}

void check_depths(const Nesting& nesting, std::span<const std::string> regions) {
  for (std::size_t region = 0; region < regions.size(); ++region) {
    std::size_t depth = 0;
    for (std::size_t at = region; at != Nesting::outermost; at = nesting.outer[at]) {
      if (++depth > deepest) {
        throw Error(fmt::format("{} lies within itself, or more than {} deep; check --inside",
                                excerpt(regions[region]), deepest));
      }
    }
  }
}

}  // namespace

Nesting find_nesting(std::span<const std::string> regions, const TableOptions& options, bool are_headings) {
  RegionPositions positions;
  for (const std::string& name : regions) positions.emplace(name, positions.size());
  const auto position_of = [&](const std::string& name) {
    const auto found = positions.find(name);
    if (found == positions.end())
      throw Error(fmt::format("it has no region {}; check the spelling", excerpt(name)));
    return found->second;
  };

  Nesting nesting;
  if (options.total_region) nesting.total = position_of(*options.total_region);
  for (std::size_t region = 0; region < regions.size(); ++region) {
    nesting.outer.push_back(outer_by_name(regions[region], positions));
    if (!nesting.total && nesting.outer.back() == Nesting::outermost &&
        names_the_total(regions[region], are_headings))
      nesting.total = region;
  }
  for (const auto& [inner, outer] : options.outer_regions)
    nesting.outer[position_of(inner)] = position_of(outer);

  std::string example;
  for (std::size_t region = 0; region < regions.size(); ++region) {
    std::size_t& outer = nesting.outer[region];
    if (outer != Nesting::outermost && example.empty())
      example = fmt::format("{} within {}", excerpt(regions[region]), excerpt(regions[outer]));
    if (outer == Nesting::outermost && nesting.total && region != *nesting.total) outer = *nesting.total;
  }
  check_depths(nesting, regions);
  if (regions.size() < 2) return nesting;
  nesting.note = nesting.total ? fmt::format("took {} for the whole run, with the other regions within it",
                                             excerpt(regions[*nesting.total]))
                               : "took the regions to add up to the whole run";
  if (!example.empty()) {
    nesting.note += "; those within another count once, such as " + example;
  } else if (!nesting.total) {
    nesting.note += "; if one holds others, say so with --total-region or --inside";
  }
  return nesting;
}

}  // namespace perfvault::table
