#include "engine/regression/chance.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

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

/// Of the AR(1) noise that varies as much over long stretches as these residuals do.
double correlation_in(const std::vector<double>& residuals) {
  const double r = autocorrelation(residuals, 1),
               error = 1 / std::sqrt(static_cast<double>(residuals.size()));
  // Slow noise beneath fast noise shows at longer lags. AR(1) noise has a sum of r / (1 - r) over all lags.
  double sum = r;
  for (std::size_t lag = 2; lag <= 64 && r > error; ++lag) {
    const double further = autocorrelation(residuals, lag);
    if (further < error) break;
    sum += further;
  }
  return sum > 0 ? std::max(r, sum / (1 + sum)) : r;
}

/// A level takes about (1 + r) / runs of the correlation with it, and more if it was placed to fit the noise.
/// A part of the estimate's standard error is added too, which matters in a short series.
double before_fitting(double r, std::size_t levels, std::size_t runs) {
  r += (2.5 * static_cast<double>(levels) * (1 + r) + 2 * r) / static_cast<double>(runs);
  r += 0.35 * std::sqrt(std::max(1 - r * r, 0.0) / static_cast<double>(runs));
  return std::clamp(r, 0.0, most_correlation);
}

/// Fits a constant and a multiple of some shape to values in AR(1) noise, by generalised least squares.
class ShapeFit {
 public:
  explicit ShapeFit(double correlation) : correlation_(correlation) {}

  void add(double shape, double value) {
    const double c = 1 - kept_, s = shape - kept_ * last_shape_, y = value - kept_ * last_value_;
    const double weight = 1 / (1 - kept_ * kept_);
    cc_ += weight * c * c;
    cs_ += weight * c * s;
    ss_ += weight * s * s;
    cy_ += weight * c * y;
    sy_ += weight * s * y;
    yy_ += weight * y * y;
    kept_ = correlation_;
    last_shape_ = shape;
    last_value_ = value;
  }
  void skip() { kept_ *= correlation_; }

  double height() const { return (sy_ - cs_ * cy_ / cc_) / (ss_ - cs_ * cs_ / cc_); }
  double constant() const { return (cy_ - height() * cs_) / cc_; }
  /// The sums of squares that the shape accounts for, and that it leaves.
  double explained() const { return height() * (sy_ - cs_ * cy_ / cc_); }
  double left() const { return std::max(yy_ - cy_ * cy_ / cc_ - explained(), 0.0); }
  double chance(double variance, double freedom) const {
    return 2 * student_tail(std::sqrt(explained() / std::max(variance, 1e-10)), freedom);
  }

 private:
  double correlation_;
  double kept_ = 0;  // how much of the last run's noise is left
  double last_shape_ = 0, last_value_ = 0;
  // Sums of products of the whitened constant (c), shape (s) and values (y).
  double cc_ = 0, cs_ = 0, ss_ = 0, cy_ = 0, sy_ = 0, yy_ = 0;
};

/// 0 up to the run `begin`, and 1 from the run `end`.
struct Ramp {
  double begin = 0, end = 0;

  double at(std::size_t run) const {
    return std::clamp((static_cast<double>(run) - begin) / (end - begin), 0.0, 1.0);
  }
  ShapeFit fit(std::span<const double> values, double correlation = 0) const {
    ShapeFit fitted(correlation);
    for (std::size_t run = 0; run < values.size(); ++run) fitted.add(at(run), values[run]);
    return fitted;
  }
};

/// From the whole stretch, each end is moved by ever smaller distances while that helps.
Ramp best_ramp(std::span<const double> values) {
  const auto last = static_cast<double>(values.size() - 1);
  Ramp best{0, last};
  double most = best.fit(values).explained();
  for (double move = std::ceil(last / 4); move >= std::max(last / 256, 1.0);) {
    const Ramp from = best;
    for (const Ramp ramp : {Ramp{from.begin + move, from.end}, Ramp{from.begin - move, from.end},
                            Ramp{from.begin, from.end + move}, Ramp{from.begin, from.end - move}}) {
      const bool inside = ramp.begin >= 0 && ramp.begin + 2 * shortest_level <= ramp.end && ramp.end <= last;
      const double explained = inside ? ramp.fit(values).explained() : 0;
      if (explained > most) std::tie(best, most) = std::pair(ramp, explained);
    }
    if (best.begin == from.begin && best.end == from.end) move = std::floor(move / 2);
  }
  return best;
}

}  // namespace

double chance_of_drift(std::span<const double> values) {
  const Ramp ramp = best_ramp(values);
  const ShapeFit plain = ramp.fit(values);
  std::vector<double> residuals;
  residuals.reserve(values.size());
  for (std::size_t run = 0; run < values.size(); ++run)
    residuals.push_back(values[run] - plain.constant() - plain.height() * ramp.at(run));
  const ShapeFit fitted = ramp.fit(values, before_fitting(correlation_in(residuals), 3, values.size()));
  const auto freedom = static_cast<double>(values.size()) - 4;
  return fitted.chance(fitted.left() / freedom, freedom);
}

NoiseModel::NoiseModel(const Signal& signal, const std::vector<Stretch>& levels)
    : signal_(signal), moves_(moves_between(signal.scaled())) {
  std::vector<double> residuals;
  for (const Stretch runs : levels) {
    const Level level = signal.level(runs);
    for (std::size_t run = runs.begin; run < runs.end; ++run)
      residuals.push_back(level.holds(signal[run]) ? signal[run] - level.mean : unknown);
  }
  const double r = correlation_in(residuals);
  seen_correlation_ = std::clamp(r, 0.0, most_correlation);
  correlation_ = before_fitting(r, levels.size(), residuals.size());
}

double NoiseModel::chance_if_correlated(Stretch left, Stretch right, const Level& before,
                                        const Level& after) const {
  ShapeFit step(correlation_);
  for (std::size_t run = left.begin; run < right.end; ++run) {
    if ((run < right.begin ? before : after).holds(signal_[run])) {
      step.add(run < right.begin ? 0 : 1, signal_[run] - before.mean);
    } else {
      step.skip();
    }
  }
  const double own = before.runs + after.runs - 2;
  const double freedom = signal_.spread(before, after).freedom;
  const double usual = std::pow(signal_.noise(), 2) / (1 - correlation_);
  return step.chance((step.left() + (freedom - own) * usual) / freedom, freedom);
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

double NoiseModel::chance_if_spell(Stretch left, Stretch right, const Level& before,
                                   const Level& after) const {
  const double distance = std::abs(after.mean - before.mean);
  if (distance < 5 * signal_.spread(before, after).deviation) return 0;
  const Stretch own = left.size() < right.size() ? left : right;
  const double value = left.size() < right.size() ? before.mean : after.mean;
  double spells = 0, stays = 0;
  bool has_brief = false;
  std::size_t length = 0, held = 0;
  for (std::size_t run = 0; run <= signal_.size(); ++run) {
    if (run < signal_.size() && std::abs(signal_[run] - value) < distance / 3) {
      ++length;
      continue;
    }
    if (length > 0 && run > own.begin && run - length < own.end) {
      held += length;
    } else if (length > 0) {
      ++spells;
      stays += static_cast<double>(length - 1);
      has_brief = has_brief || length < shortest_level;
    }
    length = 0;
  }
  // Long spells alone are rather slowdowns that were mended.
  if (spells < 2 || !has_brief) return 0;
  // Each run ends a spell with a chance that the other spells show (a beta distribution, from Jeffreys's
  // prior).
  double chance = spells + 1;
  for (std::size_t run = 1; run < held; ++run, ++stays) chance *= (stays + 0.5) / (stays + spells + 1);
  return chance;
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
