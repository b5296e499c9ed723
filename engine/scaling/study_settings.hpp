// What else changes among the runs of a scaling study, besides their processors.
#pragma once

#include "engine/scaling/scaling.hpp"

namespace perfvault {

/// The keys to group by where the user names none. Runs without threads, as Spot writes them, come as one
/// folder whose settings are in the metadata alone. Any other study gets none.
std::vector<std::string> keys_that_part_study(StoreReader& reader, const std::vector<TrialInfo>& trials);

/// "'threads' is 5 on 8 processors, 2 on 27 to 125 and 1 on 216", if the ranks' threads were not measured and
/// a tag or metadata item says that their number changes; otherwise empty.
std::string changing_threads(StoreReader& reader, const ScalingSeries& series, const ScalingOptions& options);

}  // namespace perfvault
