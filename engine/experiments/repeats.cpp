#include "engine/experiments/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "schema/statistics.hpp"

namespace perfvault {
namespace {

bool are_positive(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return value > 0; });
}

/// How many of the lowest values lie below the median with a chance of 97.5% or more (binomial).
std::size_t surely_below_median(std::size_t count) {
  double log_chance = -static_cast<double>(count) * std::numbers::ln2, tail = 0;
  for (std::size_t below = 0;; ++below) {
    tail += std::exp(log_chance);
    if (tail > 0.025) return below;
    log_chance += std::log(static_cast<double>(count - below) / static_cast<double>(below + 1));
  }
}

/// The count and mean of the values that are kept, with the squares of all, winsorised.
Moments trimmed_moments(std::vector<double> values, bool logarithms, bool trim) {
  std::ranges::sort(values);
  const std::size_t first = trim ? values.size() / 5 : 0, last = values.size() - 1 - first;
  Moments kept, winsorised;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const double raw = values[std::clamp(at, first, last)], value = logarithms ? std::log(raw) : raw;
    winsorised.add(value);
    if (at >= first && at <= last) kept.add(value);
  }
  kept.squares = winsorised.squares;
  return kept;
}

}  // namespace

Estimate median_with_interval(std::vector<double> values) {
  const double median = quantile(values, 0.5);
  if (values.size() < 2) return {median};
  std::ranges::sort(values);
  if (const std::size_t below = surely_below_median(values.size()); below > 0)
    return {median, values[below - 1], values[values.size() - below]};
  const bool logarithms = are_positive(values);
  Moments all;
  for (const double value : values) all.add(logarithms ? std::log(value) : value);
  if (all.squares == 0) return {median, median, median};
  const double margin =
      student_critical(0.025, all.count - 1) * std::sqrt(all.squares / (all.count - 1) / all.count);
  const double low = all.mean - margin, high = all.mean + margin;
  return {median, logarithms ? std::exp(low) : low, logarithms ? std::exp(high) : high};
}

double chance_of_difference(const std::vector<double>& a, const std::vector<double>& b) {
  const bool logarithms = are_positive(a) && are_positive(b);
  const double direction = quantile(b, 0.5) - quantile(a, 0.5);
  const auto chance = [&](bool trim) {
    const MeanDifference means =
        mean_difference(trimmed_moments(a, logarithms, trim), trimmed_moments(b, logarithms, trim));
    return std::isnan(means.p_value) || means.difference() * direction > 0 ? means.p_value : 1;
  };
  if (std::max(a.size(), b.size()) < 5) return chance(false);
  return std::min({2 * chance(false), 2 * chance(true), 1.0});
}

std::vector<double> corrected_together(std::vector<double> p_values) {
  std::vector<double*> known;
  for (double& p_value : p_values) {
    if (!std::isnan(p_value)) known.push_back(&p_value);
  }
  std::ranges::sort(known, {}, [](const double* p_value) { return *p_value; });
  double highest = 0;
  for (std::size_t at = 0; at < known.size(); ++at)
    *known[at] = highest = std::clamp(*known[at] * static_cast<double>(known.size() - at), highest, 1.0);
  return p_values;
}

}  // namespace perfvault
