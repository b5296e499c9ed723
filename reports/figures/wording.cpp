#include "reports/figures/wording.hpp"

#include <set>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using Naming = std::string (*)(const TrialInfo&);

std::vector<std::string> names_of(const std::vector<TrialInfo>& trials, Naming naming) {
  std::vector<std::string> names;
  for (const TrialInfo& trial : trials) names.push_back(naming(trial));
  return names;
}

std::size_t distinct(const std::vector<TrialInfo>& trials, Naming naming) {
  const std::vector<std::string> names = names_of(trials, naming);
  return std::set(names.begin(), names.end()).size();
}

std::string application(const TrialInfo& trial) { return trial.application; }
std::string experiment(const TrialInfo& trial) { return trial.experiment_name(); }
std::string full_name(const TrialInfo& trial) { return trial.full_name(); }
std::string own_name(const TrialInfo& trial) { return trial.name; }
std::string name_and_id(const TrialInfo& trial) {
  return trial.name + " (@" + std::to_string(number(trial.id)) + ")";
}
std::string label(const TrialInfo& trial) { return trial.label(); }
std::string size(const TrialInfo& trial) {
  return trial.processors ? counted(static_cast<std::size_t>(*trial.processors), "processor") : trial.name;
}
std::string name_of_series(const TrialInfo& trial) { return trial.series_name(); }
std::string series_and_size(const TrialInfo& trial) { return name_of_series(trial) + ", " + size(trial); }

}  // namespace

std::string metric_title(const std::string& metric, std::string_view unit) {
  return unit == "s" ? "Time" : metric;
}

std::string runs_name(const TrialInfo& trial, std::size_t runs) {
  return runs > 1 ? trial.experiment_name() + ", mean of " + counted(runs, "run") : trial.full_name();
}

std::string activity_title(Activity activity) {
  std::string title(word(activity));
  title.front() = static_cast<char>(title.front() - 'a' + 'A');
  return title;
}

std::vector<LegendEntry> activity_legend(const std::vector<Activity>& shown) {
  const std::set present(shown.begin(), shown.end());
  if (present == std::set{Activity::working}) return {};
  std::vector<LegendEntry> entries;
  for (const Activity activity : present)
    entries.push_back({activity_title(activity), activity_colour(activity)});
  return entries;
}

std::string common_name(const std::vector<TrialInfo>& trials) {
  for (const Naming naming : {full_name, experiment, application}) {
    if (distinct(trials, naming) == 1) return naming(trials.front());
  }
  return counted(distinct(trials, application), "application");
}

std::vector<std::string> trial_labels(const std::vector<TrialInfo>& trials) {
  const bool one_experiment = distinct(trials, experiment) == 1;
  for (const Naming naming : {distinct(trials, name_of_series) == 1 ? size : series_and_size,
                              one_experiment ? own_name : full_name}) {
    if (distinct(trials, naming) == trials.size()) return names_of(trials, naming);
  }
  return names_of(trials, one_experiment ? name_and_id : label);
}

}  // namespace perfvault
