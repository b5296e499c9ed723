// The chain of work and communication, without any waiting, that decides when the last rank finishes.
#pragma once

#include "engine/table.hpp"
#include "engine/trial_view.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {

struct CriticalPath {
  struct Stretch {
    ThreadIndex thread = 0;
    TimeSpan span;
  };
  struct Rank {
    Thread thread;
    double seconds = 0;
    std::int64_t stretches = 0;
  };
  struct Region {
    std::string name, label;
    double seconds = 0;
    double mean_s = 0;  // of a rank's time there, less its waits
    std::int64_t main_rank = 0;
    double main_rank_s = 0;
  };

  TrialInfo trial;
  std::vector<Stretch> stretches;  // in the order of time, whatever the focus
  double seconds = 0;              // in the focus, as is all below
  std::vector<Rank> ranks;         // all, the longest first
  std::vector<Region> regions;     // the longest first
  std::vector<std::string> notes;
};

/// Throws NotAvailable unless the trace shows every dependency between its ranks.
CriticalPath critical_path(TrialView& trial);
std::string critical_path_sentence(const CriticalPath& path);

Table critical_region_table(const CriticalPath& path);
Table critical_rank_table(const CriticalPath& path);

}  // namespace perfvault
