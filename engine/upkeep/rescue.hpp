#pragma once

#include "schema/store/packed_trial.hpp"

namespace perfvault {

/// A trial for another store, if it passes `check_trial` in all but its events' names. Its last note says so.
std::optional<PackedTrial> read_despite_damaged_names(StoreReader& store, TrialId id);

}  // namespace perfvault
