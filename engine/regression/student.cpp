#include "engine/regression/student.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "schema/statistics.hpp"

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

MeanDifference mean_difference(std::span<const double> a, std::span<const double> b) {
  MeanDifference result{statistics(a).mean, statistics(b).mean};
  if (std::isnan(result.difference()) || a.size() + b.size() < 3) return result;

  const auto count_a = static_cast<double>(a.size()), count_b = static_cast<double>(b.size());
  const double part_a = std::pow(sample_stddev(a.size() > 1 ? a : b), 2) / count_a;
  const double part_b = std::pow(sample_stddev(b.size() > 1 ? b : a), 2) / count_b;
  const double variance = part_a + part_b;
  if (variance == 0) {
    result.low = result.high = result.difference();
    result.p_value = result.difference() == 0 ? 1 : 0;
    return result;
  }
  const double freedom = a.size() == 1 || b.size() == 1
                             ? count_a + count_b - 2
                             : 1 / (std::pow(part_a / variance, 2) / (count_a - 1) +
                                    std::pow(part_b / variance, 2) / (count_b - 1));
  const double margin = student_critical(0.025, freedom) * std::sqrt(variance);
  result.low = result.difference() - margin;
  result.high = result.difference() + margin;
  result.p_value = 2 * student_tail(std::abs(result.difference()) / std::sqrt(variance), freedom);
  return result;
}

}  // namespace perfvault
