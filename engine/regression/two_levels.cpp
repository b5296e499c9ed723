#include "engine/regression/two_levels.hpp"

#include <algorithm>
#include <cmath>

#include "engine/regression/student.hpp"
#include "schema/statistics.hpp"

namespace perfvault {
namespace {

constexpr std::size_t fewest_at_a_level = 4;
constexpr double least_gap = 0.02;

/// Each run's height above the lower runs of its stretch.
std::vector<double> heights_of(const Signal& signal, const std::vector<Stretch>& levels) {
  std::vector<double> heights;
  for (const Stretch runs : levels) {
    const auto values = signal.scaled().subspan(runs.begin, runs.size());
    const double low = quantile({values.begin(), values.end()}, 0.15);
    for (const double value : values) heights.push_back(value - low);
  }
  return heights;
}

}  // namespace

std::optional<TwoLevels> find_two_levels(const Signal& signal, const std::vector<Stretch>& levels) {
  const std::size_t fewest = std::max(fewest_at_a_level, signal.size() / 20);
  if (signal.size() < 3 * fewest) return std::nullopt;
  const std::vector<double> heights = heights_of(signal, levels);
  std::vector<double> sorted = heights;
  std::ranges::sort(sorted);
  // The few most extreme runs may be outliers from both levels.
  for (double& height : sorted)
    height = std::clamp(height, sorted[fewest - 1], sorted[sorted.size() - fewest]);

  Moments all, lower;
  for (const double height : sorted) all.add(height);
  double between = 0, gap = 0, border = 0;
  for (std::size_t count = 1; count + fewest <= sorted.size(); ++count) {
    lower.add(sorted[count - 1]);
    const double on_top = all.count - lower.count, distance = (all.mean - lower.mean) * all.count / on_top;
    const double squares = distance * distance * lower.count * on_top / all.count;
    if (count < fewest || squares <= between) continue;
    between = squares;
    gap = distance;
    border = lower.mean + distance / 2;
  }
  // Cut in two, one level of normal noise gives a gap of about 3 deviations, and more by chance if it is
  // short.
  const double deviation = std::sqrt(std::max(all.squares - between, 0.0) / (all.count - 2));
  if (gap < least_gap || gap < (4.5 + 150 / all.count) * deviation) return std::nullopt;

  TwoLevels found{std::expm1(gap)};
  std::size_t jumps = 0;
  for (const double height : heights) {
    jumps += !found.higher.empty() && found.higher.back() != (height > border) ? 1U : 0U;
    found.higher.push_back(height > border);
  }
  return jumps > fewest_at_a_level ? std::optional(found) : std::nullopt;
}

}  // namespace perfvault
