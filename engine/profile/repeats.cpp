#include "engine/profile/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/experiments/unlike_runs.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

bool may_be_repeats(const std::vector<TrialInfo>& trials) {
  return std::ranges::all_of(trials, [&](const TrialInfo& trial) {
    const TrialInfo& first = trials.front();
    return trial.experiment_name() == first.experiment_name() && trial.ranks == first.ranks &&
           trial.processors == first.processors;
  });
}

std::size_t for_each_repeat(StoreReader& reader, const std::vector<TrialInfo>& trials,
                            const std::string& metric, std::vector<std::string>& notes,
                            const std::function<void(TrialView&)>& add) {
  Pool pool;
  std::string name, unit;
  for_each_available(reader, trials, notes, [&](TrialView& trial) {
    Measure measure(trial, metric);
    if (!pool.empty() && (measure.unit() != unit || (unit != "s" && measure.name() != name))) {
      throw NotAvailable(
          fmt::format("{} has {}, and the other runs have {}.", trial.info().label(), measure.name(), name));
    }
    add(trial);
    name = measure.name();
    unit = measure.unit();
    const auto rest = trials.begin() + (pool.empty() ? 0 : pool.back().trial - trials.data());
    pool.push_back(
        {&*std::ranges::find(rest, trials.end(), trial.info().id, &TrialInfo::id), measure.total()});
  });
  const std::size_t runs = pool.size();
  notes.insert(notes.begin(), fmt::format("Values are means over {}. The spread is their standard deviation "
                                          "from run to run, as a share of the mean.",
                                          counted(runs, "run")));
  std::erase_if(pool, [](const RunValue& run) { return !std::isfinite(run.value); });
  if (const auto unlike = find_unlike_repeats(reader, {pool})) {
    notes.push_back(fmt::format(
        "These runs are not alike: {} splits them into levels, from {} to {}. Choose "
        "one level with {}, or set them side by side with {}.",
        unlike->keys.front(), unlike->lowest, unlike->highest, mention("tag"), mention_command("sweep")));
  }
  return runs;
}

void RunValues::add(double value) {
  min_ = count_ == 0 ? value : std::min(min_, value);
  max_ = count_ == 0 ? value : std::max(max_, value);
  const double step = value - mean_;
  mean_ += step / static_cast<double>(++count_);
  squares_ += step * (value - mean_);
}

Statistics RunValues::over(std::size_t runs) const {
  if (runs == 0 || !std::isfinite(mean_)) return {};
  const auto given = static_cast<double>(count_), all = static_cast<double>(runs);
  const double squares = squares_ + mean_ * mean_ * given * (all - given) / all;
  return {.sum = mean_ * given,
          .mean = count_ == runs ? mean_ : mean_ * given / all,
          .min = count_ < runs ? std::min(min_, 0.0) : min_,
          .max = count_ < runs ? std::max(max_, 0.0) : max_,
          .stddev = runs > 1 ? std::sqrt(squares / (all - 1)) : unknown};
}

std::vector<Value> runs_row(const TrialInfo& trial, std::size_t runs, const std::vector<Value>& more) {
  std::vector<Value> row = trial_row(trial, more);
  if (runs > 1) {
    row[0] = Value();
    row[1] = trial.experiment_name();
  }
  return row;
}

}  // namespace perfvault
