// Small trials whose answers can be worked by hand.
#pragma once

#include "schema/store/trial_writer.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {

/// A region's exclusive value on each rank. It is absent where the value is 0, and elsewhere called twice.
using RegionValues = std::vector<std::pair<std::string, std::vector<double>>>;

/// A rank for each value, and the wall-clock metric TIME, whose values are given in seconds.
Trial flat_trial(const RegionValues& seconds);
/// Adds a count to a trial from `flat_trial`, for regions that it has.
void add_count(Trial& trial, const std::string& metric, const RegionValues& counts);

/// As `import` would file it, under "application/experiment/name". Its content counts as its name's.
PackedTrial labelled(Trial trial, const std::string& full_name, const Tags& tags = {},
                     const std::string& day = "2025-03-01");
void store_trial(const Vault& vault, Trial trial, const std::string& full_name, const Tags& tags = {},
                 const std::string& day = "2025-03-01");

/// Runs SQL on a file that nothing guards, as another program could.
void execute(const std::string& path, const std::string& sql);

}  // namespace perfvault::testing
