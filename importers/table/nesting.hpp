#pragma once

#include <span>

#include "importers/table/options.hpp"

namespace perfvault::table {

/// Which timers lie within others, whose times hold theirs.
struct Nesting {
  static constexpr std::size_t outermost = SIZE_MAX;
  std::vector<std::size_t> outer;    // by region
  std::optional<std::size_t> total;  // holds all others
  std::string note;                  // how they were understood
};

/// As the options say; "solve/halo" within "solve"; and all within one that is called "total" or the like.
/// With `are_headings`, the regions are a table's columns. Throws Error for a name that is no region.
Nesting find_nesting(std::span<const std::string> regions, const TableOptions& options, bool are_headings);

}  // namespace perfvault::table
