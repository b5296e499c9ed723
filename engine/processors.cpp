#include "engine/processors.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/region_names.hpp"
#include "schema/rules/sampling_formats.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_warnings = 5;

/// Sampled stacks and a task worker's states show every wait. Timers show only those that have one, in a
/// trace as in a profile.
bool sees_only_timers(TrialView& trial, const Thread& processor) {
  const TrialInfo& info = trial.info();
  if (processor.kind == ThreadKind::worker) return false;
  if (!is_sampling_format(info.format)) return true;
  if (info.has_trace) return false;
  // `record` also stores PAPI's regions, which have counts.
  return info.call_tree != CallTree::complete ||
         !trial.reader().find_blocks(info, {word(EventKind::region), calls_owner}).empty();
}

/// Importers warn of these two as well, but a trial may have been stored by one that did not.
void add_evident_warnings(TrialView& trial, std::vector<std::string>& warnings) {
  const auto is_told = [&](std::string_view words) {
    return std::ranges::any_of(warnings, [&](const std::string& warning) {
      return lower_case(warning).find(words) != std::string::npos;
    });
  };
  std::vector<std::string> throttled;
  for (const Event& event : trial.events()) {
    if (event.kind == EventKind::region && is_throttled(event)) throttled.push_back(event.short_name);
  }
  if (!throttled.empty() && !is_told("throttl")) {
    warnings.push_back(
        fmt::format("TAU throttled {}, such as {}, so their later calls count for their callers",
                    counted(throttled.size(), "timer"), throttled[0]));
  }
  std::vector<std::int64_t> headless;
  const Thread* previous = nullptr;
  for (const Thread& thread : trial.threads()) {
    const bool starts_rank = previous == nullptr || previous->rank != thread.rank;
    if (starts_rank && thread.kind == ThreadKind::cpu && thread.thread != 0) headless.push_back(thread.rank);
    previous = &thread;
  }
  if (!headless.empty() && !is_told("main thread")) {
    warnings.push_back(
        fmt::format("the main thread is missing on rank {}, and with it the serial work", ranges(headless)));
  }
}

}  // namespace

std::vector<bool> processor_flags(TrialView& trial, const ActivityRules& rules) {
  const NamePattern pattern(rules.processors.value_or(""));
  std::vector<bool> flags;
  for (const Thread& thread : trial.threads())
    flags.push_back(rules.processors ? pattern.found_in(thread.name) : thread.is_processor());
  return flags;
}

std::vector<LeftOutThreads> left_out_threads(TrialView& trial, const ActivityRules& rules) {
  const std::vector<bool> flags = processor_flags(trial, rules);
  std::map<std::string, std::vector<ThreadIndex>> by_reason;
  for (ThreadIndex thread = 0; thread < flags.size(); ++thread) {
    if (flags[thread]) continue;
    by_reason[rules.processors ? "not among the chosen threads" : trial.threads()[thread].reason].push_back(
        thread);
  }
  std::vector<LeftOutThreads> groups;
  for (auto& [reason, threads] : by_reason) {
    const bool are_streams = !rules.processors && trial.threads()[threads[0]].kind == ThreadKind::gpu;
    groups.push_back({reason,
                      are_streams ? counted(threads.size(), "GPU stream")
                                  : fmt::format("{} ({})", counted(threads.size(), "thread"), reason),
                      std::move(threads)});
  }
  return groups;
}

std::string thread_list(const std::vector<Thread>& threads, std::span<const ThreadIndex> which) {
  constexpr std::size_t most_named = 8;
  std::vector<std::string> names;
  for (const ThreadIndex thread : which.first(std::min(which.size(), most_named)))
    names.push_back(threads[thread].name);
  return join(names, ", ") +
         (which.size() > most_named ? fmt::format(" and {} more", which.size() - most_named) : "");
}

std::vector<ThreadIndex> balance_threads(Measure& measure, const ActivityRules& rules,
                                         std::string_view analysis, std::vector<std::string>& notes) {
  measure.require_additive(analysis);
  measure.require_threads(analysis);
  TrialView& trial = measure.trial();
  const std::vector<bool> flags = processor_flags(trial, rules);
  const std::vector<double> totals = measure.thread_totals();
  std::vector<ThreadIndex> used;
  std::size_t empty = 0, irregular = 0;
  for (ThreadIndex thread = 0; thread < flags.size(); ++thread) {
    if (!flags[thread]) continue;
    if (totals[thread] > 0) {
      used.push_back(thread);
    } else {
      ++(totals[thread] == 0 ? empty : irregular);
    }
  }

  std::vector<std::string> left_out;
  for (const LeftOutThreads& group : left_out_threads(trial, rules)) left_out.push_back(group.phrase);
  if (empty > 0) left_out.push_back(fmt::format("{} with no {}", counted(empty, "thread"), measure.name()));
  if (irregular > 0) left_out.push_back(counted(irregular, "thread") + " whose total is unknown or negative");
  const std::string label = trial.info().label();
  if (used.empty() && irregular > 0) {
    throw NotAvailable(fmt::format(
        "{} is not available for {}: its threads' totals are unknown or negative, and {} says why", analysis,
        label, mention_command("show")));
  }
  if (used.empty()) {
    throw NotAvailable(fmt::format("{} is not available for {}: it has only {}", analysis, label,
                                   left_out.empty() ? "sums" : join(left_out, " and ")));
  }
  add_notes(notes, measure.notes());
  add_notes(notes, trial_warnings(trial));
  if (!left_out.empty()) add_notes(notes, {fmt::format("Left out of {}: {}.", label, join(left_out, "; "))});
  return used;
}

std::optional<BlindSpot> find_blind_spot(TrialView& trial, const ThreadActivities& activities,
                                         std::span<const ThreadIndex> processors) {
  bool has_ranks = false, has_teams = false;
  for (std::size_t at = 1; at < processors.size(); ++at) {
    const bool same_rank = trial.threads()[processors[at]].rank == trial.threads()[processors[at - 1]].rank;
    (same_rank ? has_teams : has_ranks) = true;
  }
  if ((!has_ranks && !has_teams) || !sees_only_timers(trial, trial.threads()[processors[0]]))
    return std::nullopt;

  const auto times = [&](Activity activity, Traits excluded) {
    return std::ranges::any_of(activities.classes(), [&](const EventClass& event) {
      return event.activity == activity && !event.has(excluded);
    });
  };
  std::string reason;
  if (has_ranks && !times(Activity::communication, trait::startup)) {
    reason = "no communication between ranks was timed, so waiting for other ranks would count as work";
  } else if (has_teams && !times(Activity::idle, trait::own_time | trait::external)) {
    reason = "no barrier or lock was timed, so waiting for other threads would count as work";
  } else {
    return std::nullopt;
  }
  return BlindSpot{reason,
                   fmt::format("In {}, {}, and its efficiencies are upper bounds. If a region is such a "
                               "wait, say so with {}; if not, sample the run with {}.",
                               trial.info().experiment_name(), reason, mention_command("rules"),
                               mention_command("record", mention("profile")))};
}

ProcessorActivity processor_activity(Measure& measure, const ActivityRules& rules, std::string_view analysis,
                                     std::vector<std::string>& notes) {
  const auto used = balance_threads(measure, rules, analysis, notes);
  const ThreadActivities activities = thread_activities(measure, rules);
  const auto all = activity_by_thread(measure, activities);
  ProcessorActivity result;
  for (const ThreadIndex thread : used) result.processors.push_back(all[thread]);
  if (const auto blind = find_blind_spot(measure.trial(), activities, used)) {
    result.has_blind_spot = true;
    add_notes(notes, {blind->note});
  }
  return result;
}

Efficiencies efficiencies_of(std::span<const ThreadActivity> processors) {
  std::vector<double> working, totals;
  for (const ThreadActivity& processor : processors) {
    working.push_back(processor[Activity::working]);
    totals.push_back(processor.total);
  }
  const Statistics useful = statistics(working);
  const double runtime = statistics(totals).max;
  return {useful.max > 0 ? useful.mean / useful.max : unknown, useful.max / runtime, useful.mean / runtime};
}

std::vector<std::string> trial_warnings(TrialView& trial) {
  std::vector<std::string> warnings;
  for (const Note& note : trial.reader().notes(trial.info())) {
    const auto is_about = [&](const StoredMetric& metric) {  // a Measure tells of its own irregular values
      return note.message == irregular_values_note(metric.name, metric.irregular_values);
    };
    if (note.severity == Severity::warning && std::ranges::none_of(trial.metrics(), is_about))
      warnings.push_back(note.message);
  }
  add_evident_warnings(trial, warnings);
  const std::size_t all = warnings.size();
  if (all > most_warnings) {
    warnings.resize(most_warnings);
    warnings.back() = fmt::format("{} lists {} more", mention_command("show"), all - most_warnings + 1);
  }
  for (std::string& warning : warnings)
    warning =
        fmt::format("Warning for {}: {}{}", trial.info().label(), warning, warning.ends_with('.') ? "" : ".");
  return warnings;
}

}  // namespace perfvault
