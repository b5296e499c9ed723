// Words that several charts use alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/chart/legend.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// "Time" for any metric in seconds, whatever its tool calls it; otherwise the metric's name.
std::string metric_title(const std::string& metric, std::string_view unit);
/// "Working", "Communication".
std::string activity_title(Activity activity);
/// The trial's name, or "app/nightly, mean of 5 runs".
std::string runs_name(const TrialInfo& trial, std::size_t runs);
/// A key for each activity that is among `shown`; none if that is work alone.
std::vector<LegendEntry> activity_legend(const std::vector<Activity>& shown);

/// What the trials share: "gromacs/strong/256", "gromacs/strong", "gromacs" or "3 applications".
std::string common_name(const std::vector<TrialInfo>& trials);
/// The shortest labels of one form that tell the trials apart: processor counts, names, or full names.
std::vector<std::string> trial_labels(const std::vector<TrialInfo>& trials);

}  // namespace perfvault
