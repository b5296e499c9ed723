#include "engine/activity.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <regex.h>

#include <algorithm>
#include <cmath>

#include "engine/mpi_functions.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Shell patterns for a short name in lower case, less its leading underscores.
constexpr std::array waits{
    // GNU's, LLVM's and Intel's OpenMP runtimes
    "gomp_barrier", "gomp_*barrier_wait*", "gomp_taskwait*", "gomp_*_lock_slow", "gomp_sem_wait*",
    "kmpc_barrier", "kmpc_omp_taskwait*", "kmp_barrier*", "kmp_*_barrier", "kmp_*_barrier_*", "kmp_wait*",
    "kmp_suspend*", "kmp_flag*::wait*", "kmp_acquire_*lock*",
    // Timers that OMPT and OPARI put around OpenMP's waits
    "openmp_*barrier*", "openmp_idle*", "openmp_*wait*", "barrier enter/exit*", "implicit barrier*",
    "!$omp *barrier*",
    // Threads
    "pthread_cond_*wait*", "pthread_barrier_wait*", "pthread_join*", "pthread_clockjoin*",
    "pthread_timedjoin*", "sem_wait", "sem_timedwait", "new_sem_wait*", "lll_lock_wait*", "futex_wait*",
    "futex_abstimed_wait*", "std::condition_variable::wait*", "std::thread::join"};

/// A thread that waits at a barrier may be handed a task through one of these.
constexpr std::array task_entries{"kmp_invoke_*task*", "gomp_barrier_handle_tasks", "*._omp_fn.*",
                                  "*omp_outlined*", "*omp_task_entry*"};

template <std::size_t count>
bool is_one_of(const Event& region, const std::array<const char*, count>& patterns) {
  std::string name = lower_case(region.short_name);
  name.erase(0, name.find_first_not_of('_'));
  if (name.starts_with("gi_")) name.erase(0, name.find_first_not_of('_', 2));  // glibc's internal aliases
  return std::any_of(patterns.begin(), patterns.end(), [&](const char* pattern) {
    return (pattern[0] == '*' || pattern[0] == name[0]) && fnmatch(pattern, name.c_str(), 0) == 0;
  });
}

/// For each event: whether it is, or lies under, MPI_Init* or MPI_Finalize.
std::vector<bool> in_mpi_init_or_finalize(const std::vector<Event>& events) {
  std::vector<bool> inside(events.size());
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    if (event.kind == EventKind::region) inside[at] = is_mpi_init_or_finalize(event.short_name);
    if (event.kind == EventKind::path)
      inside[at] = inside[event.region] || (event.parent != no_event && inside[event.parent]);
  }
  return inside;
}

}  // namespace

class ActivityClassifier::Pattern {
 public:
  explicit Pattern(const std::string& text) {
    if (const int code = regcomp(&regex_, text.c_str(), REG_EXTENDED | REG_NOSUB); code != 0) {
      std::array<char, 200> reason{};
      regerror(code, &regex_, reason.data(), reason.size());
      throw UsageError(
          fmt::format("'{}' is not a POSIX extended regular expression: {}", text, reason.data()));
    }
    matches_nothing_ = text.empty();
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&regex_); }

  bool found_in(const std::string& name) const {
    return !matches_nothing_ && regexec(&regex_, name.c_str(), 0, nullptr, 0) == 0;
  }

 private:
  regex_t regex_{};
  bool matches_nothing_ = false;
};

ActivityClassifier::ActivityClassifier(const ActivityRules& rules)
    : communication_(rules.communication ? std::make_unique<Pattern>(*rules.communication) : nullptr),
      idle_(rules.idle ? std::make_unique<Pattern>(*rules.idle) : nullptr) {}

ActivityClassifier::~ActivityClassifier() = default;

std::optional<Activity> ActivityClassifier::own_activity(const Event& region) const {
  if (communication_ && communication_->found_in(region.name)) return Activity::communication;
  if (idle_ && idle_->found_in(region.name)) return Activity::idle;
  if (region.activity) {
    const bool replaced = (communication_ && region.activity == Activity::communication) ||
                          (idle_ && region.activity == Activity::idle);
    return replaced ? std::nullopt : region.activity;
  }
  if (!communication_ && !mpi_function(region.short_name).empty()) return Activity::communication;
  if (!idle_ && is_one_of(region, waits)) return Activity::idle;
  if (is_one_of(region, task_entries)) return Activity::working;
  return std::nullopt;
}

std::vector<Activity> event_activities(const std::vector<Event>& events, const ActivityRules& rules) {
  const ActivityClassifier classifier(rules);
  std::vector<std::optional<Activity>> own(events.size());
  std::vector<Activity> activities(events.size(), Activity::working);
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    if (event.kind != EventKind::path) own[at] = classifier.own_activity(event);
    if (event.is_frame()) own[at] = own[event.region];
    const Activity above = event.parent == no_event ? Activity::working : activities[event.parent];
    activities[at] = above == Activity::communication ? above : own[at].value_or(above);
  }
  return activities;
}

std::array<double, activity_count> mean_parts(std::span<const ThreadActivity> threads) {
  std::array<double, activity_count> means{};
  for (const ThreadActivity& thread : threads) {
    for (std::size_t part = 0; part < activity_count; ++part) means[part] += thread.parts[part];
  }
  for (double& mean : means) mean /= static_cast<double>(threads.size());
  return means;
}

std::vector<ThreadActivity> activity_by_thread(Measure& measure, const ActivityRules& rules) {
  std::vector<ThreadActivity> threads;
  for (const double total : measure.thread_totals()) {
    threads.push_back({measure.sums_only() ? whole_trial : static_cast<ThreadIndex>(threads.size()), total});
  }
  // Sampled time lands in an MPI call's callees, so a whole tree is read where there is one.
  const EventKind kind =
      measure.trial().info().call_tree == CallTree::complete ? EventKind::path : EventKind::region;
  const std::vector<Event>& events = measure.trial().events();
  const auto activities = event_activities(events, rules);
  const auto in_setup = in_mpi_init_or_finalize(events);

  std::vector<EventIndex> not_working;
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind == kind && activities[event] != Activity::working) not_working.push_back(event);
  }
  const auto add = [&](EventIndex event, const Column& column) {
    const bool is_setup = in_setup[event] && activities[event] == Activity::communication;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      ThreadActivity& thread = threads.at(measure.sums_only() ? 0 : column.threads[cell]);
      thread.parts[static_cast<std::size_t>(activities[event])] += column.exclusive[cell];
      if (is_setup) thread.mpi_init_and_finalize += column.exclusive[cell];
    }
  };
  measure.scan(kind, add, &not_working);

  for (ThreadActivity& thread : threads) {
    const double rest =
        thread.total - thread[Activity::communication] - thread[Activity::idle] - thread[Activity::overhead];
    const bool only_rounding = std::abs(rest) <= 1e-12 * std::abs(thread.total);
    thread.parts[static_cast<std::size_t>(Activity::working)] = only_rounding ? 0 : rest;
  }
  return threads;
}

std::vector<ThreadIndex> balance_threads(Measure& measure, std::string_view analysis,
                                         std::vector<std::string>& notes) {
  measure.require_additive(analysis);
  measure.require_threads(analysis);
  const std::vector<Thread>& threads = measure.trial().threads();
  const std::vector<double> totals = measure.thread_totals();
  std::vector<ThreadIndex> used;
  std::size_t streams = 0, empty = 0, irregular = 0;
  for (ThreadIndex thread = 0; thread < threads.size(); ++thread) {
    if (threads[thread].kind == ThreadKind::gpu) {
      ++streams;
    } else if (totals[thread] > 0) {
      used.push_back(thread);
    } else {
      ++(totals[thread] == 0 ? empty : irregular);
    }
  }
  std::vector<std::string> left_out;
  if (streams > 0) left_out.push_back(counted(streams, "GPU stream"));
  if (empty > 0) left_out.push_back(fmt::format("{} with no {}", counted(empty, "thread"), measure.name()));
  if (irregular > 0) left_out.push_back(counted(irregular, "thread") + " whose total is unknown or negative");

  const std::string label = measure.trial().info().label();
  if (used.empty()) {
    throw NotAvailable(fmt::format("{} is not available for {}: it has only {}", analysis, label,
                                   left_out.empty() ? "sums" : join(left_out, " and ")));
  }
  add_notes(notes, measure.notes());
  if (!left_out.empty()) add_notes(notes, {fmt::format("Left out of {}: {}.", label, join(left_out, "; "))});
  return used;
}

std::vector<ThreadActivity> processor_activity(Measure& measure, const ActivityRules& rules,
                                               std::string_view analysis, std::vector<std::string>& notes) {
  const auto used = balance_threads(measure, analysis, notes);
  const auto all = activity_by_thread(measure, rules);
  std::vector<ThreadActivity> processors;
  for (const ThreadIndex thread : used) processors.push_back(all[thread]);
  return processors;
}

}  // namespace perfvault
