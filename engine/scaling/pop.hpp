// The efficiency hierarchy of the POP Centre of Excellence.
#pragma once

#include "engine/scaling/scaling.hpp"

namespace perfvault {

/// In the order of their keys. Serialisation and transfer divide `window_communication`, and no other factor.
enum class PopFactor : std::uint8_t {
  global,
  parallel,
  load_balance,
  communication,
  serialisation,
  transfer,
  computation,
  instructions,
  ipc,
  frequency,
  window_communication,
  mpi_parallel,
  mpi_load_balance,
  mpi_communication,
  openmp_parallel,
  openmp_load_balance,
  openmp_communication
};

struct PopFactorName {
  std::string_view key;
  std::string_view title;
  std::size_t depth = 0;  // a factor is the product of those one deeper that follow it in `pop_rows`
};

inline constexpr std::array<PopFactorName, 17> pop_factors{{
    {"global_efficiency", "Global efficiency", 0},
    {"parallel_efficiency", "Parallel efficiency", 1},
    {"load_balance", "Load balance", 2},
    {"communication_efficiency", "Communication efficiency", 2},
    {"serialisation_efficiency", "Serialisation efficiency", 1},
    {"transfer_efficiency", "Transfer efficiency", 1},
    {"computation_scaling", "Computation scaling", 1},
    {"instruction_scaling", "Instruction scaling", 2},
    {"ipc_scaling", "IPC scaling", 2},
    {"frequency_scaling", "Frequency scaling", 2},
    {"window_communication_efficiency", "Communication, Init to Finalize", 0},
    {"mpi_parallel_efficiency", "MPI parallel efficiency", 0},
    {"mpi_load_balance", "MPI load balance", 1},
    {"mpi_communication_efficiency", "MPI communication", 1},
    {"openmp_parallel_efficiency", "OpenMP parallel efficiency", 0},
    {"openmp_load_balance", "OpenMP load balance", 1},
    {"openmp_communication_efficiency", "OpenMP communication", 1},
}};

struct PopPoint {
  TrialInfo trial;
  std::int64_t processors = 0;
  std::array<double, pop_factors.size()> factors{};  // by PopFactor; higher is better
  bool has_blind_spot = false;

  /// For people.
  double shown(std::size_t factor) const;
};

struct PopSeries {
  std::vector<PopPoint> points;  // never empty
  std::int64_t baseline_processors = 0;
};

struct Pop {
  bool weak = false;
  std::vector<PopSeries> series;
  std::vector<std::string> notes;
};

/// `options` are those that gave `study`.
Pop pop(StoreReader& reader, const Scaling& study, const ScalingOptions& options);

/// The factors in the order that people read them: the whole run's hierarchy, the hybrid split if a run has
/// threads, and the window's factors.
std::vector<std::size_t> pop_rows(std::span<const PopPoint> points);
/// A row for each processor count.
Table pop_table(const Pop& result);
/// For people: a row for each factor, and a column for each processor count. Without the notes.
Table pop_hierarchy_table(const PopSeries& series);

}  // namespace perfvault
