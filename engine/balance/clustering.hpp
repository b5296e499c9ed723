// Finds kinds among cost profiles: sets that spend their cost in different places, with nothing in between.
#pragma once

#include <cstddef>
#include <vector>

namespace perfvault {

/// A row for each member and a column for each place. Costs are finite and not negative.
struct Profiles {
  std::size_t places = 0;
  std::vector<double> costs;  // row by row

  std::size_t members() const { return places == 0 ? 0 : costs.size() / places; }
  const double* row(std::size_t member) const { return costs.data() + member * places; }
};

inline constexpr std::size_t most_kinds = 12;

/// The members of each kind, rising; the largest kind first. A single kind if they are all alike, or differ
/// by noise, by degrees, or in how much they do of the same things. Takes linear time, and nothing is random.
std::vector<std::vector<std::size_t>> find_kinds(const Profiles& profiles);

}  // namespace perfvault
