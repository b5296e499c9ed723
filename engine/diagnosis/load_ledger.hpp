// The ranks' work, evened out cause by cause, so that no two findings claim the same seconds.
#pragma once

#include "engine/diagnosis/run_case.hpp"

namespace perfvault {

using Ranks = std::vector<std::size_t>;  // positions in the profile's ranks

/// What taking some excess work off the ranks would do.
struct Saving {
  double amount = 0;
  const RegionCost* wait =
      nullptr;  // the call in which the other ranks wait for that work, if one is seen to
};

class LoadLedger {
 public:
  explicit LoadLedger(const RunCase& run);

  /// Ranks are compared with their peers only: those of their group, less any that were set aside.
  const std::vector<Ranks>& peers() const { return peers_; }
  const std::vector<double>& work() const { return work_; }

  /// For each rank, its value less the mean of its peers; 0 if it is set aside.
  std::vector<double> excess(const std::vector<double>& by_rank) const;
  /// The saving is the fall in the busiest rank's work, or the waiting that mirrors the excess if that is
  /// more: ranks that are busiest in turn have equal work, and wait all the same.
  Saving saving_from(const std::vector<double>& excess) const;
  void even_out(const std::vector<double>& excess, const Saving& saving);
  /// These ranks now work as long as `usual`, and leave every comparison.
  void set_aside(const Ranks& ranks, double usual, const Saving& saving);

 private:
  const RunCase& run_;
  std::vector<Ranks> peers_;
  std::vector<double> work_;
  double floor_ = 0;  // the highest mean of a group: what lies below is the groups' own finding
  struct Wait {
    const RegionCost* region = nullptr;
    std::vector<double> excess;
    double unexplained = 0;  // its mean less its least
  };
  std::vector<Wait> waits_;
};

}  // namespace perfvault
