// Finds the settings that split supposed repeats into levels, so that no analysis pools them silently.
#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

struct RunValue {
  const TrialInfo* trial = nullptr;
  double value = unknown;
};

/// Runs that an analysis takes for repeats of one run.
using Pool = std::vector<RunValue>;

/// The trials must outlive it.
Pool pool_of(const std::vector<TrialInfo>& trials, const std::vector<double>& values);

/// Up to `most` positions, rising, whose values lie evenly from the lowest to the highest. Every n-th run
/// would not do, as it might always have the same setting.
std::vector<std::size_t> spread_by_value(const std::vector<double>& values, std::size_t most);

struct UnlikeRuns {
  std::size_t pool = 0;                  // its position among those given
  std::vector<std::string> keys;         // the one that explains most comes first
  std::string lowest, highest;           // settings, as in "size=small"
  double low = unknown, high = unknown;  // their medians

  /// "SUBJECT are not alike: size splits them into levels, from 1 s at size=small to 100 s at size=large.
  /// Keep them apart with OPTION size."
  std::string describe(std::string_view subject, std::string_view unit, std::string_view option) const;
};

/// A setting is a tag, a count of ranks or processors, or a metadata item that describes neither the machine
/// nor the moment. Commits and the numbers of jobs and repeats are none. It splits a pool if its values part
/// the runs by 5% or more, beyond chance. The cost is bounded: the most widely spread pools are sampled.
std::optional<UnlikeRuns> find_unlike_repeats(StoreReader& reader, const std::vector<Pool>& pools);

/// Likewise for runs in their order. Only settings that take turns or are swept count: one that changes and
/// stays, as at a compiler's upgrade, is the cause of a change in one series.
std::optional<UnlikeRuns> find_unlike_series(StoreReader& reader, const Pool& series);

/// "mesh=large, OMP_NUM_THREADS=4": how one run was set up, as far as its tags and the keys of its metadata
/// tell without other runs beside it. Its machine and the version of its code are no part of that.
std::string setting_of(const Tags& tags, const std::vector<MetadataRun>& metadata);

/// "Hostname=node7", if the `marked` runs and hardly any others have some values of a tag or metadata item;
/// otherwise empty.
std::string metadata_of_marked_runs(StoreReader& reader, const Pool& runs, const std::vector<bool>& marked);

}  // namespace perfvault
