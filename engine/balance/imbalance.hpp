#pragma once

#include "engine/activity.hpp"
#include "engine/table.hpp"

namespace perfvault {

/// Fractions of a thread's total. The kernel ones leave MPI_Init* and MPI_Finalize out of it.
enum class Category : std::uint8_t { computation, kernel_computation, mpi, kernel_mpi };
inline constexpr std::array<std::string_view, 4> category_names{"Computation", "Kernel Computation", "MPI",
                                                                "Kernel MPI"};

/// One category's fraction over threads.
struct Balance {
  std::size_t threads = 0;
  double mean = unknown, max = unknown, min = unknown;
  double stddev = unknown;        // sample form; 0 for one thread
  double load_balance = unknown;  // mean / max; unknown if no thread has any
};

Balance balance_of(std::span<const ThreadActivity> threads, Category category);

struct TrialBalance {
  TrialInfo trial;
  std::string metric;
  std::array<Balance, 4> categories;                // by Category
  std::array<double, activity_count> mean_parts{};  // by Activity: a processor's mean, in the metric's unit
  double work_balance = unknown;  // mean / max of the working time itself, as `scaling` gives it
  bool has_blind_spot = false;
};

struct Imbalance {
  std::vector<TrialBalance> trials;  // by experiment, then processors, then date
  std::vector<std::string> notes;
};

/// Here and in `region_imbalance` the default metric is time, and a trial without it is left out.
Imbalance imbalance(StoreReader& reader, const std::vector<TrialInfo>& trials,
                    const AnalysisOptions& options);
/// With no category, all four.
Table imbalance_table(const Imbalance& result, std::optional<Category> only = Category::kernel_computation);

}  // namespace perfvault
