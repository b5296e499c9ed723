#pragma once

#include <map>

#include "engine/regression/gate.hpp"
#include "engine/regression/history.hpp"
#include "engine/regression/metadata_changes.hpp"

namespace perfvault {

struct ChangesOptions : HistoryOptions {
  double least_change = 0.02;  // a fraction
};

struct Cause {
  Event region;
  std::string label;
  double before = unknown, after = unknown;  // exclusive; a time is per processor
  double contribution = unknown;             // to the change, as a fraction of the total before
};

struct Change {
  std::size_t series = 0;
  std::size_t position = 0;                     // of the first run after it, in its series' `runs`
  std::size_t run = 0, previous_run = 0;        // in `History::runs`
  std::size_t runs_before = 0, runs_after = 0;  // at the two levels
  double before = unknown, after = unknown;
  double change = unknown;  // a fraction of `before`
  double p_value = unknown;
  bool worse = false;         // false also where it is unknown which way is worse
  bool accepted = false;      // a trial after it has the tag `accepted`
  bool hidden = false;        // regions changed, and cancel out in the total
  std::vector<Cause> causes;  // the main one first
  std::vector<MetadataChange> metadata;
};

/// A stretch of a series between two changes of its total.
struct HeldLevel {
  std::size_t series = 0;
  Stretch positions;  // in its series' `runs`
  double value = unknown;
};

struct Changes {
  History history;
  std::vector<Change> changes;  // in the order of the runs
  std::vector<HeldLevel> levels;
  std::vector<std::size_t> outliers;  // in `History::runs`
  /// By series: the position of the newest run with the tag `accepted`. The gate looks no further back than
  /// its level.
  std::map<std::size_t, std::size_t> accepted;
  std::vector<std::string> notes;  // the history's too

  /// The positions at which a series' total changes.
  std::vector<std::size_t> steps(std::size_t series) const;
};

Changes changes(StoreReader& reader, const std::vector<TrialInfo>& trials, const ChangesOptions& options);

/// A row a change; a row for each region that accounts for one; a row for each tag or metadata item that
/// changed with one.
Table changes_table(const Changes& found);
Table causes_table(const Changes& found);
Table changed_metadata_table(const Changes& found);
/// The history's rows, each with its level and whether it is an outlier.
Table run_levels_table(const Changes& found);

/// Fails if a series is now worse than the best level it has held by more than `limit`, a fraction.
/// Throws if a series mixes unlike runs, or if it is unknown which way is worse.
Verdict judge_changes(const Changes& found, double limit);

}  // namespace perfvault
