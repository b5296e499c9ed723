// Changes to stored trials. Each runs inside the caller's write transaction.
#pragma once

#include <array>

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// A table that holds rows of single trials.
struct TrialTable {
  std::string_view name;
  std::string_view trial_id = "trial_id";       // a row's trial
  std::string_view of_trial = "trial_id = ?1";  // the rows of the trial ?1, by an index
  std::int64_t since_format = 1;
};

/// All of them. Whatever removes a trial, or looks for rows that have none, goes by this list.
inline constexpr std::array trial_tables{
    TrialTable{"stored_block"},
    TrialTable{.name = "stored_checksum", .since_format = 2},
    TrialTable{"stored_gauge"},
    TrialTable{"import_note"},
    TrialTable{"tag"},
    TrialTable{"stored_metadata", "id >> 32", "id >= ?1 << 32 AND id < (?1 + 1) << 32"},
    TrialTable{"stored_statistics"},
    TrialTable{"stored_metric"},
    TrialTable{"thread"},
    TrialTable{"trial", "id", "id = ?1"}};

/// The ids that rows in those tables have, and no trial. It only reads.
std::vector<TrialId> lost_trials(StoreReader& store);

void remove_tag(StoreReader& store, TrialId trial, std::string_view key);

/// Files the trial `renamed.id` under the application, experiment and name of `renamed`. Its application's
/// activity rules go with it, and stay behind too while other trials do. Returns how many rules the new
/// application has gained.
std::size_t rename_trial(StoreReader& store, const TrialInfo& renamed);

/// Also removes what they alone shared. Works on damaged trials.
void remove_trials(StoreReader& store, const std::vector<TrialInfo>& trials);

/// The two halves of that: a trial's own rows; and the events, metrics and keys that no trial has.
void remove_own_rows(StoreReader& store, TrialId trial);
void remove_unused_rows(StoreReader& store);

}  // namespace perfvault
