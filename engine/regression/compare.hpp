#pragma once

#include <array>
#include <functional>

#include "engine/activity.hpp"
#include "engine/regression/gate.hpp"
#include "engine/regression/metadata_changes.hpp"
#include "engine/regression/student.hpp"

namespace perfvault {

struct CompareOptions : AnalysisOptions {
  std::size_t limit = 0;                 // regions beyond it become one row; 0: all
  std::optional<bool> higher_is_better;  // otherwise told from the metric
  bool totals_only = false;              // leaves out regions and metadata, which take far longer to read
};

enum class Presence : std::uint8_t { both, added, vanished };

/// Means over each side's trials. Where a trial lacks the region, what adds up counts as 0.
struct RegionComparison {
  std::optional<Event> region;  // as side B names it; nothing for the rest beyond the limit
  std::string label;
  Presence presence = Presence::both;
  MeanDifference exclusive;
  double inclusive_a = unknown, inclusive_b = unknown;
  double calls_a = unknown, calls_b = unknown;
};

struct ComparedSide {
  std::size_t runs = 0;
  std::string label;            // "ocean/nightly/41 (@41)", or "5 trials of ocean/nightly"
  double processors = unknown;  // their mean
  /// Oldest first. Of many, a sample: from the lowest value to the highest, and the newest of the largest.
  std::vector<TrialInfo> trials;
  std::vector<double> values;  // what a gate looks at, for each of `trials`
};

/// The trials of both sides, oldest first. Only one is held at a time, so that many take little memory.
struct SideIds {
  std::vector<TrialId> a, b;
  std::function<TrialInfo(TrialId)> info;
};

/// Side B against side A.
struct Comparison {
  ComparedSide a, b;
  std::string group;  // "size=64"; empty unless the trials were grouped
  std::string metric, unit;
  std::string quantity;  // what a value is: "Time per processor", "PAPI_TOT_INS"
  bool additive = true;  // then the regions' differences add up to the total's
  bool higher_is_better = false;
  bool direction_known = true;
  MeanDifference total;
  MeanDifference runtime_s;
  MeanDifference judged;  // what a gate looks at: the run's figure, as `history` gives it
  std::string judged_quantity;
  std::vector<RegionComparison> regions;  // the largest difference first
  std::vector<MetadataChange> metadata;
  std::vector<std::string> notes;
  /// At most one: the same sides in the metric of their kernels, if they have one and no metric was asked
  /// for.
  std::vector<Comparison> on_gpu;
};

/// Like against like.
struct Comparisons {
  std::vector<Comparison> groups;     // those that both sides have; one, without keys
  std::vector<std::string> unpaired;  // "size=256 (only in B)"
  std::string unlike;  // if a setting splits a side's repeats into levels, the sentence that says so
  std::vector<std::string> notes;         // the groups' too
  std::array<std::string, 2> selections;  // of A and B, as they were asked for
  bool paired = false;  // the groups are shown as one set of pairs, and not one after another
};

/// Takes each side for repeats of one run. Throws NotAvailable if the trials' metrics are not the same thing.
Comparison compare_repeats(StoreReader& reader, const SideIds& sides, const CompareOptions& options);

/// Compares the trials that agree in `keys`, and looks for other settings that split a side into levels.
/// Throws NotAvailable also if the sides share no such group.
Comparisons compare_groups(StoreReader& reader, SideIds sides, const std::vector<std::string>& keys,
                           const CompareOptions& options);
Comparisons compare_groups(StoreReader& reader, const std::vector<TrialInfo>& a,
                           const std::vector<TrialInfo>& b, const std::vector<std::string>& keys,
                           const CompareOptions& options);

/// A row a region; the total and the run time; a row for each tag or metadata item that differs.
Table compare_table(const Comparison& comparison);
Table compare_totals_table(const Comparison& comparison);
Table compare_metadata_table(const Comparison& comparison);

/// The regions' rows, and then the kernels'. The key `metric` tells them apart.
Table compare_table_with_kernels(const Comparison& comparison);

/// One of those tables, with the rows of all groups.
Table grouped_table(const Comparisons& comparisons, Table (*table_of)(const Comparison&));
/// A row a group, with what a gate looks at; and with a `limit`, what it says.
Table compare_pairs_table(const Comparisons& comparisons, std::optional<double> limit);

/// Fails if B is worse than A by more than `limit`, a fraction, unless repeats show that to be noise.
/// Throws if it is unknown which way is worse.
Verdict judge_comparison(const Comparison& comparison, double limit);
/// Fails if any group does. Throws also if a side mixes unlike runs.
Verdict judge_comparisons(const Comparisons& comparisons, double limit);

}  // namespace perfvault
