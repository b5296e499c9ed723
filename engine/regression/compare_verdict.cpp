#include "engine/regression/compare_verdict.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace perfvault {
namespace {

bool may_be_noise(const MeanDifference& judged) { return !(judged.low > 0 || judged.high < 0); }

/// "10.0% worse"
std::string change_in_words(const Comparison& comparison) {
  const double change = comparison.judged.change();
  const std::string_view direction = !comparison.direction_known ? (change > 0 ? "higher" : "lower")
                                     : (change > 0) == comparison.higher_is_better ? "better"
                                                                                   : "worse";
  return fmt::format("{:.1f}% {}", 100 * std::abs(change), direction);
}

std::string_view certainty_of(const Comparisons& compared, const MeanDifference& judged) {
  if (!compared.unlike.empty()) return "the runs of a side are not alike, so that mean may mislead";
  if (std::isnan(judged.low)) return "with one run on each side, that may be noise";
  return may_be_noise(judged) ? "that is within the noise of the runs"
                              : "that is beyond the noise of the runs";
}

}  // namespace

const Comparison& worst_group(const Comparisons& compared) {
  return *std::ranges::max_element(compared.groups, {}, [](const Comparison& comparison) {
    const double change = comparison.judged.change();
    if (std::isnan(change)) return -HUGE_VAL;
    return !comparison.direction_known ? std::abs(change) : comparison.higher_is_better ? -change : change;
  });
}

std::string comparison_verdict(const Comparisons& compared) {
  const Comparison& comparison = worst_group(compared);
  const bool several = compared.groups.size() > 1;
  const std::string where = comparison.group.empty() ? "" : " at " + comparison.group;
  const std::string sides = fmt::format("A is {}, and B is {}{}.", comparison.a.label, comparison.b.label,
                                        several ? ", in that group" : "");
  const double change = comparison.judged.change();
  if (!std::isfinite(change)) return fmt::format("The sides give no figure to compare. {}", sides);
  const std::string among =
      !several ? ""
               : fmt::format("Of {} groups, B {}{}. ", compared.groups.size(),
                             comparison.direction_known ? "does least well" : "differs most", where);
  const std::string subject = comparison.judged_quantity + (several ? " there" : where);
  if (std::abs(change) < 0.0005)
    return fmt::format("{}{} is the same in B as in A. {}", among, subject, sides);
  return fmt::format("{}{} is {} in B than in A; {}. {}", among, subject, change_in_words(comparison),
                     certainty_of(compared, comparison.judged), sides);
}

}  // namespace perfvault
