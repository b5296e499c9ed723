#include "engine/regression/signal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/regression/student.hpp"

namespace perfvault {
namespace {

/// Keeps the tests defined for exact counts, which have no noise.
constexpr double least_noise = 1e-5;
/// The median size of a standard normal value.
constexpr double median_deviation = 0.6745;

/// One of the values, unlike the mean of the middle two, so that a level is never between two groups.
double lower_median(std::vector<double> values) {
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// The root mean square of the moves within 4 deviations, as their median shows them, or up to `least_limit`.
double deviation_within(const std::vector<double>& moves, double least_limit) {
  if (moves.empty()) return least_noise;
  const double limit = std::max(4 * lower_median(moves) / median_deviation, least_limit);
  double squares = 0, count = 0;
  for (const double move : moves) {
    if (move > limit) continue;
    squares += move * move;
    ++count;
  }
  return std::max(std::sqrt(squares / count), least_noise);
}

double noise_of(const std::vector<double>& values) {
  std::vector<double> moves = moves_between(values);
  // Jumps are noise if they are frequent: between a machine's two levels, or a sampled time's whole ticks.
  constexpr std::size_t fewest_jumps = 8;
  const bool in_ticks = 2 * std::ranges::count(moves, 0.0) >= std::ssize(moves);
  const std::size_t jumps = std::max(moves.size() * (in_ticks ? 2 : 3) / 10 + 1, fewest_jumps);
  if (moves.size() < jumps) return deviation_within(moves, 0);
  const auto usual_jump = moves.end() - static_cast<std::ptrdiff_t>(jumps);
  std::nth_element(moves.begin(), usual_jump, moves.end());
  return deviation_within(moves, 2.5 * *usual_jump);
}

}  // namespace

std::vector<double> moves_between(std::span<const double> values) {
  std::vector<double> moves;
  moves.reserve(values.size());
  for (std::size_t run = 1; run < values.size(); ++run)
    moves.push_back(std::abs(values[run] - values[run - 1]) / std::numbers::sqrt2);
  return moves;
}

std::vector<Stretch> stretches(Stretch whole, const std::vector<std::size_t>& steps) {
  std::vector<Stretch> parts{whole};
  for (const std::size_t step : steps) {
    parts.back().end = step;
    parts.push_back({step, whole.end});
  }
  return parts;
}

Signal::Signal(std::vector<double> values, double offset) : values_(std::move(values)) {
  const bool positive = std::ranges::all_of(values_, [&](double value) { return value + offset > 0; });
  double mean_size = 0;
  for (const double value : values_) mean_size += std::abs(value) / static_cast<double>(size());
  for (const double value : values_)
    scaled_.push_back(positive ? std::log(value + offset) : mean_size > 0 ? value / mean_size : 0);
  noise_ = noise_of(scaled_);
}

/// Wider in a short series, whose noise is poorly known.
double Signal::outlier_distance(double deviation) const {
  return (3.5 + 20 / static_cast<double>(size())) * deviation;
}

Level Signal::level(Stretch runs) const {
  const auto values = std::span(scaled_).subspan(runs.begin, runs.size());
  std::vector<double> distances(values.begin(), values.end());
  const double centre = lower_median(distances);
  for (double& distance : distances) distance = std::abs(distance - centre);
  const double reach =
      outlier_distance(std::max(noise_, lower_median(std::move(distances)) / median_deviation));

  Level level{.low = centre - reach, .high = centre + reach};
  for (std::size_t run = runs.begin; run < runs.end; ++run) {
    if (!level.holds(scaled_[run])) continue;
    const double distance = scaled_[run] - level.mean;
    ++level.runs;
    level.mean += distance / level.runs;
    level.squares += distance * (scaled_[run] - level.mean);
    level.value += (values_[run] - level.value) / level.runs;
  }
  return level;
}

Spread Signal::spread(const Level& first, const Level& second) const {
  const double runs = first.runs + second.runs;
  const double borrowed = std::clamp((static_cast<double>(size()) - runs) / 2, 0.0, 20.0);
  const double freedom = std::max(runs - (second.runs > 0 ? 2 : 1) + borrowed, 1.0);
  const double variance = (first.squares + second.squares + borrowed * noise_ * noise_) / freedom;
  return {std::max(std::sqrt(variance), least_noise), freedom};
}

double Signal::standard_errors_between(const Level& before, const Level& after) const {
  const double error = spread(before, after).deviation * std::sqrt(1 / before.runs + 1 / after.runs);
  return std::abs(after.mean - before.mean) / error;
}

double Signal::p_value(const Level& before, const Level& after) const {
  return 2 * student_tail(standard_errors_between(before, after), spread(before, after).freedom);
}

std::vector<double> evidence(const Signal& signal, Stretch runs, const Level& before, const Level& after) {
  const double deviation = signal.spread(before, after).deviation;
  const double widest =
      std::max({5 * deviation, (before.high - before.low) / 2, (after.high - after.low) / 2});
  const auto misfit = [&](std::size_t run, const Level& level) {
    return std::pow(std::min(std::abs(signal[run] - level.mean), widest) / deviation, 2);
  };
  std::vector<double> favour;
  for (std::size_t run = runs.begin; run < runs.end; ++run)
    favour.push_back(misfit(run, before) - misfit(run, after));
  return favour;
}

std::size_t likeliest_step(std::span<const double> evidence) {
  std::size_t best = evidence.size();
  double sum = 0, best_sum = 0;
  for (std::size_t at = evidence.size(); at-- > 0;) {
    sum += evidence[at];
    if (sum <= best_sum) continue;
    best = at;
    best_sum = sum;
  }
  return best;
}

std::size_t settled_step(const Signal& signal, Stretch runs, std::size_t step) {
  const auto favour =
      evidence(signal, runs, signal.level({runs.begin, step}), signal.level({step, runs.end}));
  return std::clamp(runs.begin + likeliest_step(favour), runs.begin + 1, runs.end - 1);
}

}  // namespace perfvault
