// Simulated TAU profiles of an imaginary ocean model. The same arguments give the same trial on every
// platform.
#pragma once

#include "schema/trial.hpp"

namespace perfvault::simulation {

/// One run. Its work is fixed, so more ranks make a strong-scaling study. `read_mesh` and `write_output` are
/// serial, `sea_ice` is imbalanced, and the cost of `MPI_Allreduce` grows with the ranks.
struct Run {
  std::string name;  // for its file
  int ranks = 8;
  std::uint64_t seed = 1;
  std::int64_t started_us = 1'740'996'000'000'000;  // 2025-03-03T10:00:00Z
  double noise = 0.01;         // the largest relative change of the run's speed, and of each value
  double solver_slowdown = 0;  // 0.3 makes `apply_stencil` take 30% longer
  int small_routines = 0;      // further regions without call paths, for a profile as wide as a real one
  bool counters = true;        // PAPI_TOT_INS and PAPI_TOT_CYC beside TIME
  std::vector<Metadata> metadata;
};

Trial simulate(const Run& run);

/// Runs on 1, 2, 4, ... ranks up to `most_ranks`, an hour apart.
std::vector<Run> scaling_study(int most_ranks = 256, std::uint64_t seed = 1);

struct History {
  int nights = 60;
  int first_slow_night = 40;  // counted from 1
  double solver_slowdown = 0.3;
  int ranks = 16;
  std::uint64_t seed = 1;
};

/// A run a night, each with a `commit` in its metadata.
std::vector<Run> nightly_history(const History& history = {});

/// Repeats a trial's ranks until there are `ranks`, and changes each region's cost on each thread by up to
/// `noise` either way. Regions still add up to their root.
Trial tile(const Trial& source, int ranks, double noise = 0.1, std::uint64_t seed = 1);

}  // namespace perfvault::simulation
