#include "engine/regression/steps.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iterator>
#include <set>

#include "engine/regression/chance.hpp"

namespace perfvault {
namespace {

/// By about this factor Chernoff's bound is above the chance itself.
constexpr double chernoff_slack = 5;
/// Far looser than for a step, since a few spells say little of how long one may last.
constexpr double spell_significance = 0.02;

/// Less the first run's value, and with the median of five neighbours in place of each that is far from it.
std::vector<double> without_outliers(const Signal& signal, Stretch runs) {
  std::array<double, 2 * shortest_level - 1> near{};
  std::vector<double> values;
  for (std::size_t run = runs.begin; run < runs.end; ++run) {
    const std::size_t first =
        std::min(std::max(run, runs.begin + near.size() / 2) - near.size() / 2, runs.end - near.size());
    for (std::size_t at = 0; at < near.size(); ++at) near[at] = signal[first + at];
    std::ranges::sort(near);
    const double median = near[near.size() / 2];
    const bool outlier = std::abs(signal[run] - median) > signal.outlier_distance();
    values.push_back((outlier ? median : signal[run]) - signal[runs.begin]);
  }
  return values;
}

struct Split {
  Stretch interval;
  std::size_t at = 0;
  double gain = 0;  // by how much two means lower the sum of squares of one
};

Split best_split(const std::vector<double>& sums, Stretch interval) {
  Split best{interval};
  for (std::size_t at = interval.begin + shortest_level; at + shortest_level <= interval.end; ++at) {
    const auto left = static_cast<double>(at - interval.begin),
               right = static_cast<double>(interval.end - at);
    const double step = (sums[interval.end] - sums[at]) * left - (sums[at] - sums[interval.begin]) * right;
    const double gain = step * step / (left * right * (left + right));
    if (gain > best.gain) best = {interval, at, gain};
  }
  return best;
}

/// Seeded binary segmentation: the best split of overlapping intervals of every scale, so that a short
/// slowdown shows in a long series. The strongest come first, and rule out the intervals around them.
std::vector<std::size_t> candidates(const Signal& signal, Stretch runs) {
  std::vector<double> sums{0};
  for (const double value : without_outliers(signal, runs)) sums.push_back(sums.back() + value);
  const double least_gain = 2 * std::log(static_cast<double>(signal.size())) * std::pow(signal.noise(), 2);
  std::vector<Split> splits;
  for (std::size_t length = 2 * shortest_level; length < 2 * runs.size(); length *= 2) {
    for (std::size_t begin = 0, end = 0; end < runs.size(); begin += std::max<std::size_t>(1, length / 4)) {
      end = std::min(begin + length, runs.size());
      const Split split = best_split(sums, {begin, end});
      if (split.gain > least_gain) splits.push_back(split);
    }
  }
  std::ranges::stable_sort(splits, std::greater{}, &Split::gain);
  std::set<std::size_t> chosen;
  for (const Split& split : splits) {
    const auto next = chosen.upper_bound(runs.begin + split.interval.begin);
    if (next == chosen.end() || *next >= runs.begin + split.interval.end)
      chosen.insert(runs.begin + split.at);
  }
  return {chosen.begin(), chosen.end()};
}

/// Whether a level stands apart from its neighbour even without the runs that are furthest from that one.
bool outlasts_outliers(const Signal& signal, Stretch runs, const Level& own, const Level& other) {
  std::vector<double> distances;
  for (std::size_t run = runs.begin; run < runs.end; ++run) {
    if (own.holds(signal[run]))
      distances.push_back((signal[run] - other.mean) * (own.mean > other.mean ? 1 : -1));
  }
  if (distances.size() < shortest_level) return false;
  const auto rest = distances.begin() + shortest_level - 1;
  std::nth_element(distances.begin(), rest, distances.end(), std::greater{});
  const auto count = static_cast<double>(distances.end() - rest);
  double mean = 0;
  for (auto distance = rest; distance != distances.end(); ++distance) mean += *distance / count;
  return mean > std::abs(own.mean - other.mean) / 2 &&
         mean > 2.5 * signal.spread(own, other).deviation / std::sqrt(count);
}

/// Where a step might have been.
double places(const Signal& signal) {
  return std::max(static_cast<double>(signal.size()) - (2 * shortest_level - 1), 1.0);
}

/// 0 for a step that meets the rule; otherwise higher, the less there is to it.
double doubt(const Signal& signal, const NoiseModel& noise, Stretch left, Stretch right,
             const StepRule& rule) {
  const Level before = signal.level(left), after = signal.level(right);
  const double plain = signal.p_value(before, after), bound = rule.significance / places(signal);
  if (!(plain <= bound) || !is_large_enough(before, after, rule)) return 1 + plain;
  const double shuffled = noise.chance_if_shuffled(left, right, before, after);
  const double correlated = rule.in_drift ? plain : noise.chance_if_correlated(left, right, before, after);
  if (noise.chance_if_spell(left, right, before, after) > spell_significance) return 1 + bound;
  // A long series has more stretches to choose from than places, and shows its noise well enough to ask more.
  const double stricter = bound * std::min(std::sqrt(200 / places(signal)), 1.0);
  const bool holds = shuffled <= chernoff_slack * stricter && correlated <= stricter &&
                     outlasts_outliers(signal, left, before, after) &&
                     outlasts_outliers(signal, right, after, before);
  return holds ? 0 : 1 + std::max(shuffled, correlated);
}

/// The runs from the step before this one to the step after it.
Stretch around(const std::vector<std::size_t>& steps, std::size_t index, Stretch runs) {
  return {index == 0 ? runs.begin : steps[index - 1],
          index + 1 == steps.size() ? runs.end : steps[index + 1]};
}

/// Removes the most doubtful step, and judges its neighbours anew, until all that are left hold.
void prune(const Signal& signal, const NoiseModel& noise, Stretch runs, const StepRule& rule,
           std::vector<std::size_t>& steps) {
  const auto judge = [&](std::size_t index) {
    const Stretch both = around(steps, index, runs);
    return doubt(signal, noise, {both.begin, steps[index]}, {steps[index], both.end}, rule);
  };
  std::vector<double> doubts;
  for (std::size_t index = 0; index < steps.size(); ++index) doubts.push_back(judge(index));
  while (!steps.empty()) {
    const auto worst = std::ranges::max_element(doubts) - doubts.begin();
    const auto index = static_cast<std::size_t>(worst);
    if (doubts[index] == 0) return;
    steps.erase(steps.begin() + worst);
    doubts.erase(doubts.begin() + worst);
    if (index > 0) doubts[index - 1] = judge(index - 1);
    if (index < steps.size()) doubts[index] = judge(index);
  }
}

std::vector<std::size_t> steps_that_hold(const Signal& signal, Stretch runs, const StepRule& rule,
                                         std::vector<std::size_t> steps) {
  // With each step that goes, more of the series counts as noise.
  for (std::size_t round = 0, before = 0; !steps.empty() && (round < 2 || steps.size() < before); ++round) {
    before = steps.size();
    const NoiseModel noise(signal, stretches(runs, steps));
    for (std::size_t index = 0; index < steps.size(); ++index) {
      const Stretch both = around(steps, index, runs);
      steps[index] =
          rule.in_drift ? settled_step(signal, both, steps[index]) : noise.settled(both, steps[index]);
    }
    prune(signal, noise, runs, rule, steps);
  }
  return steps;
}

/// A steady drift looks like correlated noise to each of its steps, so it is tested as a whole.
std::vector<std::size_t> steps_of_drift(const Signal& signal, Stretch runs, StepRule rule) {
  if (runs.size() < 4 * shortest_level) return {};
  if (!(chance_of_drift(without_outliers(signal, runs)) <= rule.significance / places(signal))) return {};
  rule.in_drift = true;
  return steps_that_hold(signal, runs, rule, candidates(signal, runs));
}

}  // namespace

std::vector<double> corrected_p_values(const Signal& signal, const std::vector<Stretch>& levels) {
  std::vector<double> p_values;
  if (levels.size() < 2) return p_values;
  const NoiseModel noise(signal, levels);
  for (std::size_t index = 1; index < levels.size(); ++index) {
    const Level before = signal.level(levels[index - 1]), after = signal.level(levels[index]);
    const double chance =
        std::max(signal.p_value(before, after),
                 noise.chance_if_correlated(levels[index - 1], levels[index], before, after));
    p_values.push_back(std::min(chance * places(signal), 1.0));
  }
  return p_values;
}

bool is_large_enough(const Level& before, const Level& after, const StepRule& rule) {
  const double lower = std::min(std::abs(before.value), std::abs(after.value));
  const double least = std::max(rule.least_difference, rule.least_change * lower);
  return std::abs(after.value - before.value) > least * (1 - 1e-9);  // rounding must not hide an exact 2%
}

std::vector<std::size_t> find_steps(const Signal& signal, Stretch runs, const StepRule& rule) {
  if (runs.size() < 2 * shortest_level) return {};
  const std::vector<std::size_t> proposed = candidates(signal, runs);
  std::vector<std::size_t> steps = steps_that_hold(signal, runs, rule, proposed);
  if (steps.size() == proposed.size()) return steps;
  for (const Stretch part : stretches(runs, steps))
    std::ranges::copy(steps_of_drift(signal, part, rule), std::back_inserter(steps));
  std::ranges::sort(steps);
  return steps;
}

}  // namespace perfvault
