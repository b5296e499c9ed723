#include "engine/scaling/normal_form.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <utility>

namespace perfvault {
namespace {

constexpr double confidence = 0.95;
/// Of so many terms, one always fits noise a little better than a constant does.
constexpr double gain_needed_over_constant = 2;
constexpr double rounding = 1e-9;

struct Sample {
  double x = 0;
  double y = 0;
  double weight = 0;
};

/// Weights of 1 / value^2 make errors relative. A zero weighs as the smallest other value does.
std::vector<Sample> samples_of(const std::vector<Observation>& points, Growth growth) {
  double smallest = 0;
  for (const Observation& point : points) {
    const double size = std::abs(point.value);
    if (size > 0 && (smallest == 0 || size < smallest)) smallest = size;
  }
  std::vector<Sample> samples;
  for (const Observation& point : points) {
    const double scale = smallest == 0 ? 1 : std::max(std::abs(point.value), smallest);
    samples.push_back({growth(point.processors), point.value, 1 / (scale * scale)});
  }
  return samples;
}

/// A straight line by weighted least squares; level where all x are the same.
struct Line {
  explicit Line(const std::vector<Sample>& samples) {
    for (const Sample& sample : samples) {
      weight += sample.weight;
      mean_x += sample.weight * sample.x;
      mean_y += sample.weight * sample.y;
    }
    mean_x /= weight;
    mean_y /= weight;
    double covariation = 0;
    for (const Sample& sample : samples) {
      variation += sample.weight * std::pow(sample.x - mean_x, 2);
      covariation += sample.weight * (sample.x - mean_x) * (sample.y - mean_y);
    }
    if (variation > 0) slope = covariation / variation;
    for (const Sample& sample : samples) misfit += sample.weight * std::pow(at(sample.x) - sample.y, 2);
  }

  double at(double x) const { return mean_y + slope * (x - mean_x); }
  /// The variance of a new measurement's distance from the line, per unit of relative variance.
  double spread_at(double x) const {
    return std::pow(at(x), 2) + 1 / weight + (variation > 0 ? std::pow(x - mean_x, 2) / variation : 0);
  }

  double weight = 0, mean_x = 0, mean_y = 0, variation = 0, slope = 0, misfit = 0;
};

double leave_one_out_error(std::vector<Sample> samples) {
  double sum = 0;
  for (Sample& left_out : samples) {
    const double weight = std::exchange(left_out.weight, 0);
    const double predicted = Line(samples).at(left_out.x);
    left_out.weight = weight;
    const double size = std::abs(predicted) + std::abs(left_out.y);
    if (size > 0) sum += 2 * std::abs(predicted - left_out.y) / size;
  }
  return sum / static_cast<double>(samples.size());
}

NormalForm fit(const std::vector<Observation>& points, Growth growth) {
  const auto samples = samples_of(points, growth);
  const Line line(samples);
  const double constant = line.at(0);
  return {std::abs(constant) < rounding * std::abs(line.mean_y) ? 0 : constant, line.slope, growth,
          leave_one_out_error(samples)};
}

}  // namespace

double Growth::operator()(double processors) const {
  return std::pow(processors, power()) * std::pow(std::log2(processors), log_power);
}

std::vector<Growth> candidate_growths() {
  struct Power {
    int numerator, denominator, highest_log_power;
  };
  static constexpr Power powers[] = {{0, 1, 2}, {1, 4, 2}, {1, 3, 2}, {1, 2, 2},  {2, 3, 2},
                                     {3, 4, 2}, {4, 5, 0}, {1, 1, 2}, {5, 4, 1},  {4, 3, 1},
                                     {3, 2, 2}, {5, 3, 0}, {7, 4, 0}, {2, 1, 2},  {9, 4, 0},
                                     {7, 3, 0}, {5, 2, 2}, {8, 3, 0}, {11, 4, 0}, {3, 1, 1}};
  std::vector<Growth> growths;
  for (const Power& power : powers) {
    for (int log_power = power.numerator == 0 ? 1 : 0; log_power <= power.highest_log_power; ++log_power) {
      growths.push_back({power.numerator, power.denominator, log_power});
    }
  }
  return growths;
}

std::string NormalForm::formula() const {
  if (std::isnan(constant)) return {};
  if (growth.is_constant()) return fmt::format("{:.4g}", constant);
  std::string text = constant == 0 ? fmt::format("{:.4g}", coefficient)
                                   : fmt::format("{:.4g} {} {:.4g}", constant, coefficient < 0 ? '-' : '+',
                                                 std::abs(coefficient));
  if (growth.numerator > 0) text += " p";
  if (growth.denominator > 1) text += fmt::format("^({}/{})", growth.numerator, growth.denominator);
  if (growth.denominator == 1 && growth.numerator > 1) text += fmt::format("^{}", growth.numerator);
  if (growth.log_power > 0) text += growth.log_power == 1 ? " log2(p)" : " log2(p)^2";
  return text;
}

NormalForm fit_normal_form(const std::vector<Observation>& points) {
  if (points.size() < fewest_model_points) return {};
  NormalForm best = fit(points, Growth{});
  double to_beat = best.cross_validated_error / gain_needed_over_constant;
  for (const Growth growth : candidate_growths()) {
    const NormalForm candidate = fit(points, growth);
    if (!(candidate.cross_validated_error < to_beat - rounding)) continue;
    best = candidate;
    to_beat = candidate.cross_validated_error;
  }
  return best;
}

Estimate extrapolate(const NormalForm& model, const std::vector<Observation>& points, double processors) {
  if (points.size() < fewest_model_points) return {};
  // Where a constant explains the points, steep terms that fit their noise would only blur the answer.
  const bool constant = model.growth.is_constant();
  const std::vector<Growth> rivals = constant ? std::vector<Growth>{{}, {0, 1, 1}} : candidate_growths();
  std::vector<Line> lines;
  for (const Growth growth : rivals) lines.emplace_back(samples_of(points, growth));
  const double least_misfit = std::min_element(lines.begin(), lines.end(), [](auto& a, auto& b) {
                                return a.misfit < b.misfit;
                              })->misfit;

  // A profile likelihood: the values that some candidate reaches without fitting significantly worse.
  const auto freedom = static_cast<double>(points.size() - (constant ? 2 : 3));
  const double t = boost::math::quantile(boost::math::students_t(freedom), (1 + confidence) / 2);
  const double allowed_misfit = least_misfit * (1 + t * t / freedom);
  Estimate estimate{model(processors), model(processors), model(processors)};
  for (std::size_t at = 0; at < rivals.size(); ++at) {
    const double slack = allowed_misfit - lines[at].misfit;
    if (!(slack >= 0)) continue;
    const double x = rivals[at](processors);
    const double reach = std::sqrt(slack * lines[at].spread_at(x));
    estimate.low = std::min(estimate.low, lines[at].at(x) - reach);
    estimate.high = std::max(estimate.high, lines[at].at(x) + reach);
  }
  return estimate;
}

}  // namespace perfvault
