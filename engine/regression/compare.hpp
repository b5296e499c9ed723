#pragma once

#include "engine/activity.hpp"
#include "engine/regression/circumstances.hpp"
#include "engine/regression/gate.hpp"
#include "engine/regression/student.hpp"

namespace perfvault {

struct CompareOptions : AnalysisOptions {
  std::size_t limit = 0;                 // regions beyond it become one row; 0: all
  std::optional<bool> higher_is_better;  // otherwise told from the metric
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
  std::vector<TrialInfo> trials;
  std::string label;            // "ocean/nightly/41 (@41)", or "5 trials of ocean/nightly"
  double processors = unknown;  // their mean
};

/// Side B against side A.
struct Comparison {
  ComparedSide a, b;
  std::string metric, unit;
  std::string quantity;  // what a value is: "Time per processor", "PAPI_TOT_INS"
  bool additive = true;  // then the regions' differences add up to the total's
  bool higher_is_better = false;
  MeanDifference total;
  MeanDifference runtime_s;
  MeanDifference judged;  // what a gate looks at: the run's figure, as `history` gives it
  std::string judged_quantity;
  std::vector<RegionComparison> regions;  // the largest difference first
  std::vector<Circumstance> circumstances;
  std::vector<std::string> notes;
};

/// Throws NotAvailable if the trials' metrics are not the same thing.
Comparison compare(StoreReader& reader, const std::vector<TrialInfo>& a, const std::vector<TrialInfo>& b,
                   const CompareOptions& options);

/// A row a region; the total and the run time; a row for each tag or metadata item that differs.
Table compare_table(const Comparison& comparison);
Table compare_totals_table(const Comparison& comparison);
Table compare_metadata_table(const Comparison& comparison);

/// Fails if B is worse than A by more than `limit`, a fraction, unless repeats show that to be noise.
Verdict judge_comparison(const Comparison& comparison, double limit);

}  // namespace perfvault
