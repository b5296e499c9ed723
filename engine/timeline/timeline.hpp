// What each thread did in a window of a trial's trace.
#pragma once

#include <array>

#include "engine/activity.hpp"
#include "engine/rank_ranges.hpp"
#include "engine/table.hpp"
#include "engine/timeline/timeline_picture.hpp"

namespace perfvault {

struct CriticalPath;

enum class Colouring : std::uint8_t {
  function,
  task,  // by function while working, otherwise by activity
  activity,
};

/// The window is that of the trial's focus. Times are seconds from the start of the whole trace, whichever
/// ranks are chosen.
struct TimelineOptions {
  std::vector<RankRange> ranks;       // all, if empty
  std::vector<RankRange> thread_ids;  // likewise
  /// The frame that names a stack, where 1 is the outermost. Without it, the MPI call or else the innermost.
  std::optional<std::size_t> depth;
  ActivityRules rules;
  bool picture = false;
  std::optional<Colouring> colouring;  // by default `activity` for task workers, otherwise `function`
  /// For a window, as always for a picture. An SQL function must ask for neither (see TraceReader).
  bool all_cores = false;
  const CriticalPath* critical_path = nullptr;  // for the picture
};

struct Timeline {
  /// The activities, `outside_s` and `untraced_s` add up to the window.
  struct Lane {
    Thread thread;
    std::array<double, activity_count> activity_s{};
    double untraced_s = 0;                  // before the thread's first record, or after its last
    double outside_s = 0;                   // of the focus's region
    std::optional<std::size_t> queue;       // its rank's, in `queues`
    double idle_tasks_waiting_s = unknown;  // idle while tasks were waiting: the scheduler's doing
    double idle_no_task_ready_s = unknown;  // idle while none was ready: the task graph's

    double seconds(Activity activity) const { return activity_s[static_cast<std::size_t>(activity)]; }
  };
  struct Queue {
    Gauge gauge;
    double max = unknown;
    double mean = unknown;  // weighted by time
  };
  struct Function {
    TimelinePicture::Key key;
    double seconds = 0;  // summed over the lanes
  };
  /// From a time on one lane to a time on another, or on the same.
  struct Arrow {
    std::size_t from_lane = 0, to_lane = 0;
    double from_s = 0, to_s = 0;
  };
  static constexpr std::size_t most_messages = 300;  // more would hide the lanes

  TrialInfo trial;
  double from_s = 0;
  double to_s = 0;
  std::optional<std::size_t> depth;
  Colouring colouring = Colouring::function;
  std::vector<Lane> lanes;  // the chosen threads that have records; never empty
  std::vector<Queue> queues;
  std::vector<Function> functions;  // at the depth, longest first
  std::vector<Function> coloured;   // what the colouring tells apart, in the legend's order
  TimelinePicture picture;          // empty unless asked for
  std::vector<std::string> notes;
  /// These come with the picture. A message leads from its send's posting to its receive's completion.
  std::vector<Arrow> messages, critical_path;
  bool has_too_many_messages = false;

  bool of_workers() const;
};

/// `ranks`, `thread_ids`, `depth` and `color`, and their values.
Parameters lane_parameters();
TimelineOptions lane_options(const ParameterValues& values, const ActivityRules& rules);

/// Throws NotAvailable for a trial without a trace, and Error for a window or ranks outside it.
Timeline timeline(TrialView& trial, const TimelineOptions& options = {});

Table timeline_table(const Timeline& timeline);           // a row a thread
Table timeline_function_table(const Timeline& timeline);  // a row a function
/// A row a ready queue, for people: programs get its figures in each thread's row.
Table timeline_queue_table(const Timeline& timeline);

/// Each chosen thread's call stack at a time, from the last record at or before it. Of the options, it uses
/// the ranks, the depth and the rules.
Table stacks_at(TrialView& trial, double at_s, const TimelineOptions& options = {});
std::vector<Field> stack_fields();

}  // namespace perfvault
