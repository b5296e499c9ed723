// Groups of ranks that do different work.
#pragma once

#include "engine/balance/rank_profile.hpp"
#include "engine/table.hpp"

namespace perfvault {

/// A region that a group runs far more than the other ranks do.
struct DistinctRegion {
  std::string event, label;
  double mean = 0;  // over the group's ranks
  double mean_elsewhere = 0;
};

struct RankGroup {
  std::vector<std::size_t> members;  // positions in the profile's ranks
  std::vector<std::int64_t> ranks;
  std::vector<DistinctRegion> regions;  // the largest difference first; none if it only does less
  Statistics work;

  double load_balance() const { return work.mean / work.max; }
};

/// The largest working regions against the ranks, group by group.
struct RankMap {
  struct Row {
    std::string label;
    std::vector<double> values;  // by position in `ranks`
  };
  std::vector<std::int64_t> ranks;
  std::vector<Row> rows;
};

struct RankGroups {
  TrialInfo trial;
  std::string metric, unit;
  std::vector<RankGroup> groups;     // largest first; none, or at least two
  double balance_between = unknown;  // the mean work of all ranks / the highest mean of a group
  RankMap map;
  std::vector<std::string> notes;
};

/// Throws NotAvailable for a trial with one rank, or without values by thread.
RankGroups rank_groups(TrialView& trial, const AnalysisOptions& options);
/// The groups alone.
std::vector<RankGroup> find_rank_groups(const RankProfile& profile);

/// A row for each group.
Table rank_groups_table(const RankGroups& result);

}  // namespace perfvault
