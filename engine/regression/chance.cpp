#include "engine/regression/chance.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/regression/student.hpp"

namespace perfvault {
namespace {

constexpr double most_correlation = 0.98;

/// Of the residuals `lag` apart. Outliers are unknown.
double autocorrelation(const std::vector<double>& residuals, std::size_t lag) {
  double products = 0, squares = 0;
  for (std::size_t run = lag; run < residuals.size(); ++run) {
    const double first = residuals[run - lag], second = residuals[run];
    if (std::isnan(first + second)) continue;
    products += first * second;
    squares += (first * first + second * second) / 2;
  }
  return squares > 0 ? products / squares : 0;
}

/// Kullback and Leibler's, between two shares.
double divergence(double share, double usual) {
  const auto term = [](double part, double whole) { return part > 0 ? part * std::log(part / whole) : 0; };
  return term(share, usual) + term(1 - share, 1 - usual);
}

}  // namespace

NoiseModel::NoiseModel(const Signal& signal, const std::vector<Stretch>& levels)
    : signal_(signal), moves_(moves_between(signal.scaled())) {
  std::vector<double> residuals;
  for (const Stretch runs : levels) {
    const Level level = signal.level(runs);
    for (std::size_t run = runs.begin; run < runs.end; ++run)
      residuals.push_back(level.holds(signal[run]) ? signal[run] - level.mean : unknown);
  }
  const auto size = static_cast<double>(residuals.size());
  double r = autocorrelation(residuals, 1);
  const double error = 1 / std::sqrt(size);
  // Slow noise beneath fast noise shows at longer lags. AR(1) noise has a sum of r / (1 - r) over all lags.
  double sum = r;
  for (std::size_t lag = 2; lag <= 64 && r > error; ++lag) {
    const double further = autocorrelation(residuals, lag);
    if (further < error) break;
    sum += further;
  }
  if (sum > 0) r = std::max(r, sum / (1 + sum));
  seen_correlation_ = std::clamp(r, 0.0, most_correlation);
  // A level takes about (1 + r) / size of the correlation with it, and more if it was placed to fit the
  // noise.
  r += (2.5 * static_cast<double>(levels.size()) * (1 + r) + 2 * r) / size;
  correlation_ = std::clamp(r, 0.0, most_correlation);
}

double NoiseModel::chance_if_correlated(Stretch left, Stretch right, const Level& before,
                                        const Level& after) const {
  // Sums of products of the whitened constant (c), step (s) and values (y).
  double cc = 0, cs = 0, ss = 0, cy = 0, sy = 0, yy = 0;
  double kept = 0, last_step = 0, last_value = 0;  // `kept`: how much of the last run's noise is left
  for (std::size_t run = left.begin; run < right.end; ++run, kept *= correlation_) {
    if (!(run < right.begin ? before : after).holds(signal_[run])) continue;
    const double step = run < right.begin ? 0 : 1, value = signal_[run] - before.mean;
    const double c = 1 - kept, s = step - kept * last_step, y = value - kept * last_value;
    const double weight = 1 / (1 - kept * kept);
    cc += weight * c * c;
    cs += weight * c * s;
    ss += weight * s * s;
    cy += weight * c * y;
    sy += weight * s * y;
    yy += weight * y * y;
    kept = 1;
    last_step = step;
    last_value = value;
  }
  const double information = ss - cs * cs / cc;
  const double explained = std::pow(sy - cs * cy / cc, 2) / information;
  const double own = before.runs + after.runs - 2;
  const double freedom = signal_.spread(before, after).freedom;
  const double usual = std::pow(signal_.noise(), 2) / (1 - correlation_);
  const double variance = (std::max(yy - cy * cy / cc - explained, 0.0) + (freedom - own) * usual) / freedom;
  return 2 * student_tail(std::sqrt(explained / std::max(variance, 1e-10)), freedom);
}

double NoiseModel::chance_if_shuffled(Stretch left, Stretch right, const Level& before,
                                      const Level& after) const {
  // A run counts 0 if it is clearly below the middle, and 1 if above. The likelihood ratio of the two sides'
  // shares bounds the chance (Chernoff).
  const double middle = (before.mean + after.mean) / 2, distance = std::abs(after.mean - before.mean);
  const double width = 3 * signal_.spread(before, after).deviation;
  std::array<double, 2> sums{};
  double squares = 0;
  for (std::size_t run = left.begin; run < right.end; ++run) {
    const double share = std::clamp(0.5 + (signal_[run] - middle) / width, 0.0, 1.0);
    sums[run < right.begin ? 0 : 1] += share;
    squares += share * share;
  }
  const auto on_left = static_cast<double>(left.size()), on_right = static_cast<double>(right.size());
  const double mean = (sums[0] + sums[1]) / (on_left + on_right);
  const double dispersion = (squares / (on_left + on_right) - mean * mean) / (mean * (1 - mean));
  const double deviance =
      on_left * divergence(sums[0] / on_left, mean) + on_right * divergence(sums[1] / on_right, mean);
  const double shuffled = dispersion > 0 ? std::exp(-deviance / dispersion) : 1;

  // Short levels cannot show that by themselves. The rest of the series can, if it seldom moves so far.
  const auto moves = std::ranges::count_if(moves_, [&](double move) { return move >= 0.4 * distance; });
  const double rate = std::max(static_cast<double>(moves) - 1, 0.0) / static_cast<double>(2 * moves_.size());
  if (rate > 0.1) return shuffled;
  const bool left_is_short = left.size() < right.size();
  const double held = left_is_short ? before.runs : after.runs, all = std::min(on_left, on_right);
  return std::min(shuffled, std::exp(-all * divergence(held / all, std::max(rate, 1e-9))));
}

std::size_t NoiseModel::settled(Stretch runs, std::size_t step) const {
  step = settled_step(signal_, runs, step);
  const double r = seen_correlation_;
  if (r * std::sqrt(static_cast<double>(signal_.size())) < 3) return step;
  const Level before = signal_.level({runs.begin, step}), after = signal_.level({step, runs.end});
  const double most = 25 * std::pow(signal_.noise(), 2) * (1 + r);
  const auto misfit = [&](std::size_t run, const Level& previous, const Level& own) {
    return std::min(std::pow(signal_[run] - own.mean - r * (signal_[run - 1] - previous.mean), 2), most);
  };
  // An outlier also jumps, so only runs that lie at one of the levels may flank the step.
  const auto is_usual = [&](std::size_t run) {
    return before.holds(signal_[run]) || after.holds(signal_[run]);
  };
  double passed = 0, least = HUGE_VAL;
  std::size_t best = step;
  for (std::size_t run = runs.begin + 1; run < runs.end; ++run) {
    const double stays_after = misfit(run, after, after);
    const double cost = passed + misfit(run, before, after) - stays_after;
    if (cost < least && (run == step || (is_usual(run) && is_usual(run - 1)))) {
      least = cost;
      best = run;
    }
    passed += misfit(run, before, before) - stays_after;
  }
  return best;
}

}  // namespace perfvault
