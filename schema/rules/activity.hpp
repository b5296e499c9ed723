// Tells work from communication, waiting and a runtime's overhead. Every analysis takes its split from here.
#pragma once

#include <functional>
#include <memory>

#include "schema/rules/runtime_names.hpp"

namespace perfvault {

/// The patterns are POSIX extended regular expressions, which search a full name.
struct ActivityRules {
  /// Each of these two replaces all other rules for its activity.
  std::optional<std::string> communication;
  std::optional<std::string> idle;
  /// The threads that are processors, by their names, in place of their roles.
  std::optional<std::string> processors;
  /// A user's rules for the application. They come before the built-in ones, the last of them first.
  std::vector<std::pair<Activity, std::string>> added;
};

/// Throws UsageError for a malformed expression. An empty one matches nothing.
class NamePattern {
 public:
  explicit NamePattern(const std::string& text);
  bool found_in(const std::string& name) const;

 private:
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
};

struct EventClass {
  Activity activity = Activity::working;
  Traits traits = 0;

  bool has(Traits any_of) const { return (traits & any_of) != 0; }
};

/// For each event of a trial. A region goes by its own name. A path under an MPI call is communication, and
/// one under a wait is idle, unless it is a task that the wait took up.
std::vector<EventClass> classify_events(std::span<const Event> events, const ActivityRules& rules);

/// Visits the columns of these regions, which rise.
using RegionScan = std::function<void(const std::vector<EventIndex>&,
                                      const std::function<void(EventIndex, const Column&)>&)>;

/// The activity of each event on each thread. The two differ in the timer around a whole thread: it holds a
/// main thread's untimed work, but the time that an OpenMP worker or a GPU stream had nothing to run.
class ThreadActivities {
 public:
  ThreadActivities(std::span<const Event> events, std::span<const Thread> threads, const ActivityRules& rules,
                   const RegionScan& scan);

  const EventClass& of(EventIndex event) const { return classes_[event]; }
  const std::vector<EventClass>& classes() const { return classes_; }
  /// Whether `on` may differ from `of`.
  bool depends_on_thread(EventIndex event) const { return classes_[event].has(idle_roots_); }
  Activity on(EventIndex event, ThreadIndex thread) const {
    const bool is_idle = thread < idle_in_.size() && classes_[event].has(idle_in_[thread]);
    return is_idle ? Activity::idle : classes_[event].activity;
  }
  bool is_in_openmp_team(ThreadIndex thread) const { return (seen_[thread] & trait::openmp) != 0; }

 private:
  std::vector<EventClass> classes_;
  std::vector<Traits> seen_;     // by thread: of the OpenMP regions that it entered
  std::vector<Traits> idle_in_;  // by thread: the kinds of root in which it is idle
  Traits idle_roots_ = 0;
};

inline bool is_main_thread(const Thread& thread) {
  return thread.thread == 0 && thread.kind == ThreadKind::cpu;
}

}  // namespace perfvault
