// Simulated nightly runs with normal noise, on which the change detector is measured.
#pragma once

#include <cstdint>
#include <vector>

namespace perfvault::testing {

struct SeriesShape {
  std::size_t regions = 10;
  bool skewed = false;  // the k-th region takes a share in proportion to 1/k; otherwise all are equal
  std::size_t runs = 120;
  double machine_noise = 0.01;  // standard deviations: of all regions of a run alike, and of each by itself
  double region_noise = 0.02;
};

/// A value a region for each run. Without noise, a run's values would add up to 1.
struct SeededSeries {
  SeededSeries(const SeriesShape& shape, std::uint64_t seed);

  /// From `first_run` on, `region` takes longer by `fraction` of the original total.
  void add_step(std::size_t first_run, std::size_t region, double fraction);
  void slow_down(std::size_t run, double factor);
  std::vector<double> totals() const;

  std::vector<double> shares;
  std::vector<std::vector<double>> runs;
};

}  // namespace perfvault::testing
