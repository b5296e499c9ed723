#pragma once

#include "schema/store/packed_trial.hpp"
#include "schema/store/store.hpp"

namespace perfvault {

/// What to do with a trial whose content its experiment has already.
enum class SameContent : std::uint8_t {
  skip,
  /// If an older importer read the stored one, take its place; otherwise skip. Its id and
  /// name stay, and so do a date that was given and the tags that the new one does not set.
  replace_outdated,
  add,
};

struct Stored {
  TrialInfo info;
  bool is_new = true;  // otherwise `info` is the trial that holds the same content in the same experiment
  bool is_outdated = false;  // skipped, and `replace_outdated` would have replaced it
  bool is_replaced = false;  // new, in the place of the one with this id
};

/// Adds a trial in one transaction. `packed` gets the store's ids.
Stored add_trial(Store& store, PackedTrial& packed, SameContent policy = SameContent::skip);
inline Stored add_trial(Store& store, PackedTrial&& packed, SameContent policy = SameContent::skip) {
  return add_trial(store, packed, policy);
}
/// Adds them all in one transaction, since for small trials a commit takes longer than all else.
std::vector<Stored> add_trials(Store& store, std::span<PackedTrial> trials,
                               SameContent policy = SameContent::skip);
/// The same for one trial, inside `store.write`, whose reader this is.
Stored write_trial(Store& store, StoreReader& reader, PackedTrial& packed, SameContent policy);
/// Puts it in the place of `old`, likewise. After the last such call, run `remove_unused_rows`.
Stored replace_trial(Store& store, StoreReader& reader, PackedTrial& packed, const TrialInfo& old);

/// The trials of the same experiment that have the same content, oldest first. A rename can make several.
std::vector<TrialInfo> trials_with_content(StoreReader& store, const TrialInfo& info);
/// The first of those.
std::optional<TrialInfo> find_same_content(StoreReader& store, const TrialInfo& info);

/// Inside a write transaction: sets these tags, and keeps the trial's others.
void write_tags(sqlite3* connection, TrialId trial, const Tags& tags);

/// Throws UsageError for a name that a selection could not spell.
void check_trial_names(const TrialInfo& info);

}  // namespace perfvault
