#include "engine/experiments/relative_fit.hpp"

#include <algorithm>
#include <cmath>

namespace perfvault {

WeightedValues::WeightedValues(std::span<const double> measured) : values(measured) {
  for (const double value : values) {
    if (value != 0 && (smallest == 0 || std::abs(value) < smallest)) smallest = std::abs(value);
  }
  for (const double value : values) {
    weights.push_back(smallest == 0 ? 1 : std::pow(std::max(std::abs(value), smallest), -2));
    weight += weights.back();
    mean += weights.back() * value;
  }
  mean /= weight;
  for (std::size_t at = 0; at < values.size(); ++at) squares += weights[at] * std::pow(values[at] - mean, 2);
}

RelativeFit::RelativeFit(const WeightedValues& data, std::span<const double> u, std::span<const double> v)
    : weight_(data.weight), mean_(data.mean) {
  const std::size_t size = u.size();
  const double *weights = data.weights.data(), *ys = data.values.data(), *us = u.data(), *vs = v.data();
  // From the first value, so that a column that does not vary has exactly no spread.
  for (std::size_t at = 0; at < size; ++at) {
    mean_u_ += weights[at] * (us[at] - us[0]);
    mean_v_ += weights[at] * (vs[at] - vs[0]);
  }
  mean_u_ = us[0] + mean_u_ / weight_;
  mean_v_ = vs[0] + mean_v_ / weight_;
  double uu = 0, uv = 0, vv = 0, uy = 0, vy = 0;
  for (std::size_t at = 0; at < size; ++at) {
    const double du = us[at] - mean_u_, dv = vs[at] - mean_v_, dy = ys[at] - mean_;
    uu += weights[at] * du * du;
    uv += weights[at] * du * dv;
    vv += weights[at] * dv * dv;
    uy += weights[at] * du * dy;
    vy += weights[at] * dv * dy;
  }
  const double apart = uu > 0 && vv > 0 ? 1 - (uv / uu) * (uv / vv) : 1;
  determined_ = apart > 1e-8;
  if (!determined_) return;
  if (uu > 0) inverse_uu_ = 1 / (uu * apart);
  if (vv > 0) inverse_vv_ = 1 / (vv * apart);
  inverse_uv_ = -uv * inverse_uu_ * inverse_vv_ * apart;
  coefficients_ = {inverse_uu_ * uy + inverse_uv_ * vy, inverse_uv_ * uy + inverse_vv_ * vy};
  // Below this, the difference is rounding.
  misfit_ = std::max(data.squares - coefficients_[0] * uy - coefficients_[1] * vy, 1e-14 * data.squares);
}

double RelativeFit::at(double u, double v) const {
  return mean_ + coefficients_[0] * (u - mean_u_) + coefficients_[1] * (v - mean_v_);
}

double RelativeFit::variance_at(double u, double v) const {
  const double du = u - mean_u_, dv = v - mean_v_;
  return 1 / weight_ + inverse_uu_ * du * du + 2 * inverse_uv_ * du * dv + inverse_vv_ * dv * dv;
}

double RelativeFit::leave_one_out_error(const WeightedValues& data, std::span<const double> u,
                                        std::span<const double> v) const {
  double sum = 0;
  for (std::size_t point = 0; point < u.size(); ++point) {
    // A point's leverage turns its residual into that of the fit without it.
    const double measured = data.values[point];
    const double rest = std::max(1 - data.weights[point] * variance_at(u[point], v[point]), 1e-12);
    const double predicted = measured - (measured - at(u[point], v[point])) / rest;
    const double size = std::abs(predicted) + std::abs(measured);
    if (size > 1e-9 * data.smallest) sum += 2 * std::abs(predicted - measured) / size;
  }
  return sum / static_cast<double>(u.size());
}

}  // namespace perfvault
