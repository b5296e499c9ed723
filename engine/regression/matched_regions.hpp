#pragma once

#include <unordered_map>
#include <unordered_set>

#include "engine/event_names.hpp"
#include "engine/metrics/measure.hpp"

namespace perfvault {

/// The regions of one trial that are the same function, together.
struct MatchedRegion {
  std::size_t function = 0;
  double calls = unknown, exclusive = unknown, inclusive = unknown;
  double exclusive_peak = unknown;  // on one thread
};

/// Numbers functions, so that one keeps its number in every trial, wherever it moved in its file.
class RegionMatcher {
 public:
  explicit RegionMatcher(StoreReader& reader) : reader_(reader) {}

  std::size_t function_of(const Event& region);
  /// As the trial that was last given to `profile` names it.
  const Event& region(std::size_t function) const { return *functions_[function].region; }
  std::vector<std::string> labels(const std::vector<std::size_t>& functions) const;

  std::vector<MatchedRegion> profile(Measure& measure);
  /// Without reading the trial's other regions. Nothing if it lacks the function.
  std::optional<MatchedRegion> find(Measure& measure, std::size_t function);
  /// The functions that `typed` names, as these trials read it best. Throws Error, with the nearest names, if
  /// no trial of the store has one.
  std::vector<std::size_t> named(std::string_view typed, const std::vector<TrialInfo>& trials);

 private:
  struct Function {
    const Event* region = nullptr;
    std::vector<std::int64_t> event_ids;
  };
  const std::vector<const Event*>& all_regions();
  std::size_t match(const Event& region);
  void match_new(const std::vector<RegionSummary>& regions);

  StoreReader& reader_;
  MatchKeys keys_;
  std::unordered_set<std::int64_t> profiled_;  // event ids
  std::vector<Function> functions_;
  std::unordered_map<std::string, std::size_t> by_key_;
  std::unordered_map<std::int64_t, std::size_t> by_id_;
  std::optional<std::vector<const Event*>> all_regions_;
};

/// Whether its times are the run's own, as in a table of run times, and no sums over threads.
bool has_wall_times_only(Measure& measure);

/// What a region's sum is divided by, to stand beside the run's figure: the processors for a time, and 1 for
/// anything else. Unknown for a time that has sums only.
double processors_sharing(Measure& measure);

/// Whether values of the two may be compared: any two times, or else the same metric in the same unit.
bool are_comparable(const Measure& a, const Measure& b);

/// Throws NotAvailable unless they are; adds a note if their names differ.
void expect_comparable(const Measure& first, const Measure& other, std::vector<std::string>& notes);

inline bool is_same_metric(const Measure& a, const Measure& b) {
  return a.name() == b.name() && a.unit() == b.unit() && a.additive() == b.additive();
}

/// True for instructions per cycle and for rates, such as `flops` or `cells / time`. Nothing where the
/// expression does not tell, as for one time divided by another.
std::optional<bool> is_higher_better(const Measure& measure);

/// What to say where it is nothing.
std::string ask_for_direction(std::string_view metric);

}  // namespace perfvault
