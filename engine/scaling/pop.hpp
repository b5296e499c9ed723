// The efficiency hierarchy of the POP Centre of Excellence, as far as profiles give it.
#pragma once

#include "engine/scaling/scaling.hpp"

namespace perfvault {

/// Serialisation and transfer need a trace with matched messages, so they are always unknown.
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
  frequency
};

struct PopFactorName {
  std::string_view key;
  std::string_view title;
  std::size_t depth = 0;  // a factor is the product of those one deeper that follow it
};

inline constexpr std::array<PopFactorName, 10> pop_factors{{
    {"global_efficiency", "Global efficiency", 0},
    {"parallel_efficiency", "Parallel efficiency", 1},
    {"load_balance", "Load balance", 2},
    {"communication_efficiency", "Communication efficiency", 2},
    {"serialisation_efficiency", "Serialisation efficiency", 3},
    {"transfer_efficiency", "Transfer efficiency", 3},
    {"computation_scaling", "Computation scaling", 1},
    {"instruction_scaling", "Instruction scaling", 2},
    {"ipc_scaling", "IPC scaling", 2},
    {"frequency_scaling", "Frequency scaling", 2},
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

/// A row for each processor count.
Table pop_table(const Pop& result);
/// For people: a row for each factor, and a column for each processor count. Without the notes.
Table pop_hierarchy_table(const PopSeries& series);

}  // namespace perfvault
