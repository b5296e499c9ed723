#pragma once

#include "schema/store/packed_trial.hpp"
#include "schema/store/store.hpp"

namespace perfvault {

struct Stored {
  TrialInfo info;
  bool is_new = true;  // otherwise `info` is the trial that holds the same content in the same experiment
};

/// Adds a trial in one transaction, unless its experiment has it already. `packed` gets the store's ids.
Stored add_trial(Store& store, PackedTrial& packed);
inline Stored add_trial(Store& store, PackedTrial&& packed) { return add_trial(store, packed); }

/// The trial of the same experiment that has the same content, if the store has one.
std::optional<TrialInfo> find_same_content(StoreReader& store, const TrialInfo& info);

/// Inside a write transaction: sets these tags, and keeps the trial's others.
void write_tags(sqlite3* connection, TrialId trial, const Tags& tags);

/// Throws UsageError for a name that a selection could not spell.
void check_trial_names(const TrialInfo& info);

}  // namespace perfvault
