// What `top` and `tree` share to give the mean of several runs, and their spread.
#pragma once

#include "engine/metrics/measure.hpp"
#include "engine/table.hpp"

namespace perfvault {

/// Notes on single runs are gathered up to about this many.
inline constexpr std::size_t most_notes_on_runs = 10;

/// Whether the trials could be repeats of one run: of one experiment, and of one size.
bool may_be_repeats(const std::vector<TrialInfo>& trials);

/// Runs `add` on each trial that has the metric, and returns their number. Notes say how they were taken
/// together, and whether a setting splits them.
std::size_t for_each_repeat(StoreReader& reader, const std::vector<TrialInfo>& trials,
                            const std::string& metric, std::vector<std::string>& notes,
                            const std::function<void(TrialView&)>& add);

/// One value from each run that has it, without keeping them.
class RunValues {
 public:
  void add(double value);
  std::size_t count() const { return count_; }
  /// Over `runs` runs, with 0 for those that gave no value. Its `stddev` has n - 1 below the line.
  Statistics over(std::size_t runs) const;

 private:
  std::size_t count_ = 0;
  double mean_ = 0, squares_ = 0, min_ = 0, max_ = 0;
};

/// `trial_row`, which for several runs has no id and the experiment's name.
std::vector<Value> runs_row(const TrialInfo& trial, std::size_t runs, const std::vector<Value>& more);

}  // namespace perfvault
