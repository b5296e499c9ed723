// Builds a trial from sampled call stacks, whichever tool took them.
#pragma once

#include <map>
#include <unordered_map>

#include "importers/common/event_catalog.hpp"
#include "schema/trial.hpp"

namespace perfvault::sampled {

/// Regions for the time that no function accounts for.
inline constexpr std::string_view kernel_region = "<kernel>";
inline constexpr std::string_view unsampled_region = "<unsampled>";
inline constexpr std::string_view truncated_region = "<truncated>";
inline constexpr std::string_view blocked_region = "<blocked>";
inline constexpr std::string_view preempted_region = "<preempted>";
inline constexpr std::string_view not_running_region = "<not running>";

/// A clock whose values are nanoseconds.
Metric clock_metric(std::string name, Clock clock, std::string description);
/// A thread's time on a CPU, blocked and preempted.
Metric real_time_metric();

struct Function {
  std::string symbol;  // mangled or not; empty if unknown
  std::string module;  // a path or a file's name; empty if unknown
  std::string file;
  std::int64_t line = 0;
};

/// A symbol as its source spells it: demangled, and without its version or the marks of a compiler's clone.
std::string source_name(std::string_view symbol);

class StackProfile {
 public:
  explicit StackProfile(Trial& trial) : trial_(trial), catalog_(trial.events) {}

  /// Frames without a symbol share one region a module.
  EventIndex region(const Function& function);
  EventIndex frame(EventIndex parent, EventIndex region, PathRole role = PathRole::frame);
  EventIndex root(std::string_view name) { return frame(no_event, region({std::string(name)})); }

  MetricIndex add_metric(Metric metric);
  /// Adds to an event's exclusive value. The event is a path if the trial has a call tree.
  void add(MetricIndex metric, ThreadIndex thread, EventIndex event, double value);
  /// Moves the values into the trial. `order` gives each thread's final index, if that is another.
  void finish(const std::vector<ThreadIndex>& order = {});

 private:
  Trial& trial_;
  EventCatalog catalog_;
  std::unordered_map<std::string, EventIndex> regions_;            // by symbol, module and file
  std::vector<std::unordered_map<std::uint64_t, double>> values_;  // by metric; by event and thread
};

}  // namespace perfvault::sampled
