// The order in which a trial's regions get their colours.
#pragma once

#include "engine/trial_view.hpp"

namespace perfvault {

/// The `match_key`s of the regions that charts most often show, the costliest first. It is that of the whole
/// run, whatever the focus, the metric and the rules, so that no zoom changes it.
std::vector<std::string> region_order(StoreReader& reader, TrialInfo trial);

}  // namespace perfvault
