// The least, mean and greatest value of any rank, which is all that Spot keeps of the ranks.
#pragma once

#include <functional>
#include <span>

#include "importers/caliper/records.hpp"

namespace perfvault::caliper {

/// The most ranks that any record's mean is over, if the records tell.
std::optional<std::int64_t> ranks_in_means(const Records& records);

/// Gives the paths of a metric their spreads, from the minima and maxima beside its `sums`, and the regions
/// too where that is sound. The metric's cells are complete.
void add_spreads(const Trial& trial, MetricValues& values, const Records& records,
                 std::span<const Series* const> sums, const std::function<double(const Series&)>& scale_of,
                 const std::function<EventIndex(const Place&)>& event_of);

/// Sets `total_max` of a time, and says how where it is not the top region's maximum.
void set_run_time(Trial& trial, MetricValues& time);

}  // namespace perfvault::caliper
