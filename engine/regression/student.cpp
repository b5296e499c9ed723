#include "engine/regression/student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace perfvault {
namespace {

namespace policies = boost::math::policies;
using Student =
    boost::math::students_t_distribution<double, policies::policy<policies::promote_double<false>>>;

}  // namespace

double student_tail(double t, double degrees_of_freedom) {
  if (std::isnan(t) || !(degrees_of_freedom > 0)) return unknown;
  return cdf(complement(Student(degrees_of_freedom), t));
}

double student_critical(double tail, double degrees_of_freedom) {
  return degrees_of_freedom > 0 ? quantile(complement(Student(degrees_of_freedom), tail)) : unknown;
}

double fisher_tail(double f, double freedom_above, double freedom_below) {
  if (!(f >= 0 && freedom_above > 0 && freedom_below > 0)) return unknown;
  return boost::math::ibeta(freedom_below / 2, freedom_above / 2,
                            freedom_below / (freedom_below + freedom_above * f), Student::policy_type());
}

double relative_change(double before, double after) {
  return before == after ? 0 : (after - before) / std::abs(before);
}

double MeanDifference::change() const { return relative_change(a, b); }

void Moments::add(double value) {
  const double distance = std::isfinite(value) ? value - mean : unknown;
  mean += distance / ++count;
  squares += distance * (value - mean);
}

Moments Moments::padded(double size) const {
  if (size <= count) return *this;
  return {size, mean * count / size, squares + mean * mean * count * (size - count) / size};
}

MeanDifference mean_difference(const Moments& a, const Moments& b) {
  MeanDifference result{a.count > 0 ? a.mean : unknown, b.count > 0 ? b.mean : unknown};
  if (std::isnan(result.difference()) || a.count + b.count < 3) return result;

  const auto variance_of = [](const Moments& sample) { return sample.squares / (sample.count - 1); };
  const double part_a = variance_of(a.count > 1 ? a : b) / a.count;
  const double part_b = variance_of(b.count > 1 ? b : a) / b.count;
  const double variance = part_a + part_b;
  if (variance == 0) {
    result.low = result.high = result.difference();
    result.p_value = result.difference() == 0 ? 1 : 0;
    return result;
  }
  const double freedom = a.count == 1 || b.count == 1 ? a.count + b.count - 2
                                                      : 1 / (std::pow(part_a / variance, 2) / (a.count - 1) +
                                                             std::pow(part_b / variance, 2) / (b.count - 1));
  const double margin = student_critical(0.025, freedom) * std::sqrt(variance);
  result.low = result.difference() - margin;
  result.high = result.difference() + margin;
  result.p_value = 2 * student_tail(std::abs(result.difference()) / std::sqrt(variance), freedom);
  return result;
}

}  // namespace perfvault
