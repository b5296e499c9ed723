// The run between MPI_Init and MPI_Finalize, replayed on a network that costs nothing.
#pragma once

#include "engine/table.hpp"
#include "engine/trial_view.hpp"

namespace perfvault {

struct IdealReplay {
  TrialInfo trial;
  double runtime_s = unknown;
  double ideal_runtime_s = unknown;
  double useful_mean_s = unknown;  // of the ranks' time outside MPI
  double useful_max_s = unknown;
  double start_spread_s = unknown;  // from the first rank's start to the last one's
  std::vector<std::string> notes;

  double load_balance() const { return useful_mean_s / useful_max_s; }
  double communication() const { return useful_max_s / runtime_s; }
  double serialisation() const { return useful_max_s / ideal_runtime_s; }
  double transfer() const { return ideal_runtime_s / runtime_s; }
};

/// Throws NotAvailable unless the trace shows every dependency between its ranks.
IdealReplay replay_ideally(TrialView& trial);
std::string replay_sentence(const IdealReplay& replay);
std::vector<Field> replay_fields();
Table replay_table(const IdealReplay& replay);

}  // namespace perfvault
