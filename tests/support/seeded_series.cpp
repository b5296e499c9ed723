#include "tests/support/seeded_series.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "examples/simulate/noise.hpp"

namespace perfvault::testing {
namespace {

/// Box and Muller's transform.
double normal(std::uint64_t seed, std::uint64_t run, std::uint64_t source) {
  const double radius = 1 - simulation::jitter(1, seed, run, 2 * source) / 2;
  const double angle = std::numbers::pi * simulation::jitter(1, seed, run, 2 * source + 1);
  return std::sqrt(-2 * std::log(radius)) * std::cos(angle);
}

}  // namespace

SeededSeries::SeededSeries(const SeriesShape& shape, std::uint64_t seed) {
  for (std::size_t region = 0; region < shape.regions; ++region)
    shares.push_back(shape.skewed ? 1 / static_cast<double>(region + 1) : 1);
  const double sum = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= sum;

  runs.assign(shape.runs, shares);
  for (std::size_t run = 0; run < shape.runs; ++run) {
    const double machine = 1 + shape.machine_noise * normal(seed, run, 0);
    for (std::size_t region = 0; region < shape.regions; ++region)
      runs[run][region] *= machine * (1 + shape.region_noise * normal(seed, run, region + 1));
  }
}

void SeededSeries::add_step(std::size_t first_run, std::size_t region, double fraction) {
  for (std::size_t run = first_run; run < runs.size(); ++run)
    runs[run][region] *= 1 + fraction / shares[region];
}

void SeededSeries::slow_down(std::size_t run, double factor) {
  for (double& value : runs[run]) value *= factor;
}

std::vector<double> SeededSeries::totals() const {
  std::vector<double> totals;
  totals.reserve(runs.size());
  for (const auto& run : runs) totals.push_back(std::accumulate(run.begin(), run.end(), 0.0));
  return totals;
}

}  // namespace perfvault::testing
