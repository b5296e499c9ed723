// The terms that every format is read into and every analysis works on.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

/// Indexes are positions in one trial's lists. Ids are keys in one store.
using ThreadIndex = std::uint32_t;
using EventIndex = std::uint32_t;
using MetricIndex = std::uint32_t;
enum class TrialId : std::int64_t {};
constexpr std::int64_t number(TrialId id) { return static_cast<std::int64_t>(id); }

/// Owns what belongs to no one thread: sums over threads, and the trial's own metadata.
inline constexpr ThreadIndex whole_trial = std::numeric_limits<ThreadIndex>::max();
inline constexpr EventIndex no_event = std::numeric_limits<EventIndex>::max();
/// An unknown value spreads through arithmetic, and is NULL in SQL and in output.
inline constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

enum class ThreadKind : std::uint8_t { cpu, gpu, worker };

/// Whether a thread shares the run's work. Rules decide it (rules/thread_roles.hpp), and no importer.
enum class ThreadRole : std::uint8_t { processor, helper, gpu_stream };

struct Thread {
  std::string name;  // "rank 3", "rank 3 thread 1", "CUDA0_0"
  std::int64_t rank = 0;
  std::int64_t thread = 0;
  std::int64_t context = 0;  // TAU's middle number, or a GPU stream's context
  ThreadKind kind = ThreadKind::cpu;
  std::string device;  // what a task worker drives: "CPU", "CUDA"
  std::string host;
  ThreadRole role = ThreadRole::processor;
  std::int64_t id = 0;  // set by the store
  std::string reason;   // why it is no processor: "it only sleeps"

  bool is_processor() const { return role == ThreadRole::processor; }
};

enum class Activity : std::uint8_t { working, communication, idle, overhead };
inline constexpr std::size_t activity_count = 4;

enum class EventKind : std::uint8_t { region, path, overlay };
enum class PathRole : std::uint8_t { frame, inlined, loop, line };

/// A frame or an inlined frame has no texts of its own: they are its region's (see `named`).
struct Event {
  EventKind kind = EventKind::region;
  std::string name;        // as the source wrote it; unique among a trial's regions
  std::string function;    // the name less its source position and address; matches across trials
  std::string short_name;  // no return type or parameters: "do_nonbonded", "MPI_Send"
  std::string file;
  std::int64_t line = 0;             // 0 if unknown
  std::optional<Activity> activity;  // only where the format itself says; otherwise name rules apply
  std::string groups;                // TAU's, joined by " | "
  PathRole role = PathRole::frame;   // paths
  EventIndex parent = no_event;      // paths; a parent comes before its children
  EventIndex region = no_event;      // paths: the region of the nearest frame, itself included
  std::int64_t id = 0;               // set by the store
  std::string module;                // the program or library that holds it; empty if unknown

  bool is_frame() const {
    return kind == EventKind::path && (role == PathRole::frame || role == PathRole::inlined);
  }
};

/// The event that holds the texts of `index`: its region for a frame, otherwise itself.
inline const Event& named(const std::vector<Event>& events, EventIndex index) {
  return events[index].is_frame() ? events[events[index].region] : events[index];
}

/// "main => solve => loop at solver.c:12", outermost first.
std::string path_name(const std::vector<Event>& events, EventIndex index);

/// What a trial's paths are.
enum class CallTree : std::uint8_t {
  none,
  /// On each thread, the paths' exclusive values add up to the regions'. A path's exclusive value
  /// leaves out all its children, loops and lines too; its inclusive value holds them.
  complete,
  /// TAU's call paths: chains of timers, perhaps cut to their last few names. A path without a
  /// parent need not be a root of the run, and a chain's leading paths may have no values.
  chains,
  /// TAU's phase paths: a phase, and a timer at any depth under it.
  phases,
};

/// `time` stands for a trial's first wall clock, else its first CPU clock; never a GPU's or another.
enum class Clock : std::uint8_t { none, other, cpu, wall };

struct Metric {
  std::string name;
  std::string unit = "count";  // of what is shown: "s", "B", "count"
  double stored_per_unit = 1;  // 1e6 for microseconds: values stay as measured
  Clock clock = Clock::none;
  bool additive = true;    // false for a level, such as peak memory: it has no sums
  bool sums_only = false;  // each column has one cell, of `whole_trial`
  std::string description;
};

class FoldedCells;

/// One event's values on the threads that have it, in rising thread order. An absent thread is 0.
/// In a column of call counts, `exclusive` holds the calls and `inclusive` the calls made from it.
struct Column {
  std::vector<ThreadIndex> threads;
  std::vector<double> exclusive;
  std::vector<double> inclusive;
  /// In place of those, only in a trial on its way to `pack`: see folded_cells.hpp.
  std::shared_ptr<const FoldedCells> folded;

  std::size_t size() const { return threads.size(); }
  void add(ThreadIndex thread, double exclusive_value, double inclusive_value) {
    threads.push_back(thread);
    exclusive.push_back(exclusive_value);
    inclusive.push_back(inclusive_value);
  }
};

/// A TAU user event: a summary of the values that a program reported.
struct Counter {
  struct Cell {
    ThreadIndex thread = 0;
    std::int64_t samples = 0;
    double min = 0, max = 0, mean = 0, sum_squares = 0;
  };
  std::string name;
  std::vector<Cell> cells;
};

/// A step function of time, such as a queue's length.
struct Gauge {
  std::string name;
  std::string owner;  // the name of what it belongs to
  ThreadIndex thread = whole_trial;
  std::int64_t rank = 0;
  bool ready_tasks = false;  // it counts the tasks that wait for a worker of `rank`
};

struct Metadata {
  std::string key;
  std::string value;
  ThreadIndex thread = whole_trial;
};

enum class Severity : std::uint8_t { info, warning };  // a warning means that numbers are affected

struct Note {
  Severity severity = Severity::info;
  std::string message;
};

/// The words that stand for these values in SQL and in output.
std::string_view word(ThreadKind kind);
std::string_view word(ThreadRole role);
std::string_view word(Activity activity);
std::string_view word(EventKind kind);
std::string_view word(PathRole role);
std::string_view word(CallTree tree);
std::string_view word(Clock clock);
std::string_view word(Severity severity);

/// The reverse of `word`. Throws Error for any other text.
template <class Enum>
Enum from_word(std::string_view text);

}  // namespace perfvault
