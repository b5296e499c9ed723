// One run under examination: the evidence that its rules share, and the account of what they have claimed.
#pragma once

#include "engine/balance/rank_groups.hpp"
#include "engine/diagnosis/commands.hpp"

namespace perfvault {

/// The least share of a run that makes a finding: for one named cause, for a diffuse one, and for a cost that
/// every parallel program has.
inline constexpr double least_named_share = 0.05, least_diffuse_share = 0.1, least_usual_share = 0.15;
inline constexpr double acceptable_efficiency = 0.8;  // POP's limit
inline constexpr double least_seconds = 0.01;

/// What a rule has to say; see `Finding`.
struct Claim {
  std::string id;
  std::string event;
  double cost = 0;  // in the profile's unit
  std::string headline, message;
  AnalysisRequest command;
};

/// A region and its part in something.
struct Part {
  const RegionCost* region = nullptr;
  double cost = 0;
};

inline std::string first_event(const std::vector<Part>& parts) {
  return parts.empty() ? "" : parts[0].region->name;
}

class RunCase {
 public:
  RunCase(Measure& measure, const ActivityRules& rules, const Commands& commands);

  TrialView& trial;
  const ActivityRules& rules;
  const Commands& commands;
  const RankProfile profile;
  const std::vector<RankGroup> groups;
  /// How long the run would take without MPI_Init and MPI_Finalize.
  const double kernel_time;

  bool has_task_workers() const;
  std::size_t processors() const;
  double mean_over_processors(const std::function<double(ThreadIndex)>& value) const;
  double mean_over_processors(const RegionCost& region) const;
  double mean_of(Activity activity) const;
  double mean_work() const { return mean_of(Activity::working); }
  /// Whether a cost is at least this share of the run, and more than clocks and samples can blur.
  bool matters(double cost, double least_share) const;
  /// How far the largest of `count` sampled values of this mean may lie above it by chance.
  double sampling_noise(double mean, std::size_t count) const;

  /// The time that ranks spend not working, on average, less what `claim_waiting` has explained.
  double unexplained_waiting() const { return unexplained_waiting_; }
  /// Waiting within the ranks' teams, which counts as a rank's work until the threads have been examined.
  void add_waiting(double cost) { unexplained_waiting_ += cost; }
  void claim(Claim claim);
  void claim_waiting(Claim claim);
  /// What `claim_waiting` has put down to this region.
  double claimed_waiting_for(const std::string& event) const;
  /// Adds sentences, and the command that shows more, to the finding that explains waiting by this region, or
  /// else to the first that explains any.
  void add_evidence(const std::string& event, const std::string& sentences, const AnalysisRequest& command);
  /// Of time that the profile counts as work.
  void claim_inflated_work(Claim claim);
  /// The run time less the processors' mean work, and less what findings have claimed of that.
  double unclaimed_loss() const { return profile.runtime - mean_work() - claimed_; }
  void note(std::string sentences) { notes_.push_back(std::move(sentences)); }
  const std::vector<std::string>& notes() const { return notes_; }
  const std::vector<Finding>& findings() const { return findings_; }

  std::string amount(double cost) const;
  /// The first few, while they are of any size beside the first.
  static std::span<const Part> named_parts(const std::vector<Part>& parts);
  /// "solve (1.20 s) and exchange (310 ms)": the `named_parts`.
  std::string parts_phrase(const std::vector<Part>& parts) const;
  /// The regions of one activity for which `cost_of` is positive, largest first.
  std::vector<Part> parts(Activity activity, const std::function<double(const RegionCost&)>& cost_of) const;

 private:
  double unexplained_waiting_;
  double claimed_ = 0;
  std::vector<Finding> findings_;
  std::vector<std::size_t> findings_of_waiting_;
  std::vector<std::string> notes_;
};

}  // namespace perfvault
