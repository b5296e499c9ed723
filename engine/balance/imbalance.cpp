#include "engine/balance/imbalance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/balance/rank_sums.hpp"
#include "engine/like_notes.hpp"
#include "engine/processors.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

/// With total T, working time W, MPI time C and its part E in MPI_Init* and MPI_Finalize: W/T, W/(T-E), C/T
/// and (C-E)/(T-E). Without idle time or overhead, W is PerfExplorer's T-C.
double fraction(const ThreadActivity& thread, Category category) {
  const bool kernel = category == Category::kernel_computation || category == Category::kernel_mpi;
  const bool mpi = category == Category::mpi || category == Category::kernel_mpi;
  const double left_out = kernel ? thread.startup : 0;
  const double part = mpi ? thread[Activity::communication] - left_out : thread[Activity::working];
  return part / (thread.total - left_out);
}

/// Shares of each thread's own total hide that some threads end early.
void note_uneven_totals(const TrialBalance& trial, std::vector<std::string>& notes) {
  constexpr double least_difference = 0.05;
  const double of_shares = trial.categories[static_cast<std::size_t>(Category::computation)].load_balance;
  if (!(std::abs(of_shares - trial.work_balance) >= least_difference)) return;
  notes.push_back(
      fmt::format("The threads of {} ran for different lengths of time, which the fractions in this table do "
                  "not show. The balance of their working time is {:.1f}%.",
                  trial.trial.label(), 100 * trial.work_balance));
}

}  // namespace

Balance balance_of(std::span<const ThreadActivity> threads, Category category) {
  std::vector<double> fractions;
  for (const ThreadActivity& thread : threads) {
    // A thread that did nothing but start and stop MPI has no kernel.
    if (const double value = fraction(thread, category); std::isfinite(value)) fractions.push_back(value);
  }
  const Statistics over_threads = statistics(fractions);
  return {fractions.size(),
          over_threads.mean,
          over_threads.max,
          over_threads.min,
          fractions.size() == 1 ? 0 : sample_stddev(fractions),
          over_threads.max > 0 ? over_threads.mean / over_threads.max : unknown};
}

Imbalance imbalance(StoreReader& reader, const std::vector<TrialInfo>& trials,
                    const AnalysisOptions& options) {
  Imbalance result;
  for_each_available(reader, by_size(trials), result.notes, [&](TrialView& trial) {
    Measure measure(trial, options.metric_or_time());
    if (has_ranks_without_threads(trial.info())) {
      throw NotAvailable(
          fmt::format("the balance of whole ranks is not available for {}: it has no rank's own values; {} "
                      "gives each region's",
                      trial.info().label(), mention_command("imbalance", mention("by", "event"))));
    }
    const auto [threads, has_blind_spot] =
        processor_activity(measure, options.rules, "imbalance", result.notes);
    TrialBalance& balance = result.trials.emplace_back(TrialBalance{trial.info(), measure.name()});
    for (std::size_t category = 0; category < category_names.size(); ++category) {
      balance.categories[category] = balance_of(threads, static_cast<Category>(category));
    }
    balance.has_blind_spot = has_blind_spot;
    balance.work_balance = efficiencies_of(threads).load_balance;
    note_uneven_totals(balance, result.notes);
    balance.mean_parts = mean_parts(threads);
    if (balance.mean_parts[static_cast<std::size_t>(Activity::idle)] +
            balance.mean_parts[static_cast<std::size_t>(Activity::overhead)] >
        0) {
      add_notes(result.notes, {"Idle time and a runtime's overhead count as neither computation nor MPI."});
    }
  });
  merge_like_notes(result.notes);
  return result;
}

Table imbalance_table(const Imbalance& result, std::optional<Category> only) {
  const bool mixed = !result.trials.empty() && result.trials.front().trial.experiment_name() !=
                                                   result.trials.back().trial.experiment_name();
  const Audience series = shown_if(mixed);
  Table table{
      trial_fields(Audience::all, {{"application", "Application", Style::name, series},
                                   {"experiment", "Experiment", Style::name, series},
                                   {"threads", "Threads", Style::count},
                                   for_programs("metric"),
                                   {"category", "Category"},
                                   {"mean", "Mean", Style::percent},
                                   {"max", "Max", Style::percent},
                                   {"min", "Min", Style::percent},
                                   {"stddev", "Std. dev.", Style::percent},
                                   for_programs("load_balance", Style::number),
                                   {"shown_balance", "Load balance", Style::percent, Audience::people},
                                   for_programs("work_balance", Style::number)}),
      {},
      result.notes};
  std::vector<std::string> groups;
  for (const TrialBalance& trial : result.trials) {
    for (std::size_t category = 0; category < category_names.size(); ++category) {
      if (only && *only != static_cast<Category>(category)) continue;
      const Balance& balance = trial.categories[category];
      table.rows.push_back(trial_row(
          trial.trial,
          {trial.trial.application, trial.trial.experiment, count_value(balance.threads), trial.metric,
           std::string(category_names[category]), balance.mean, balance.max, balance.min, balance.stddev,
           balance.load_balance, unless_blindly_perfect(balance.load_balance, trial.has_blind_spot),
           trial.work_balance}));
      groups.push_back(trial.trial.group);
    }
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
