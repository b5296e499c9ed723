// Changes to stored trials. Each runs inside the caller's write transaction.
#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

void remove_tag(StoreReader& store, TrialId trial, std::string_view key);

/// Files the trial `renamed.id` under the application, experiment and name of `renamed`.
void rename_trial(StoreReader& store, const TrialInfo& renamed);

/// Also removes the events, metrics and keys that no other trial has. Works on damaged trials.
void remove_trials(StoreReader& store, const std::vector<TrialInfo>& trials);

}  // namespace perfvault
