// Trace records, which both generations write as a time and the id of a calling context.
#pragma once

#include <bit>

#include "importers/common/input.hpp"
#include "importers/hpctoolkit/context_tree.hpp"
#include "importers/hpctoolkit/database.hpp"
#include "schema/trace/trace_writer.hpp"

namespace perfvault::hpctoolkit {

struct RecordLayout {
  std::endian order = std::endian::little;
  std::size_t size = 12;
  std::uint64_t time_mask = UINT64_MAX;
  std::uint64_t ns_per_tick = 1;
};

/// Adds the times between some neighbouring records, spread over all of them, to `intervals_ns`.
void sample_intervals(std::string_view records, const RecordLayout& layout,
                      std::vector<std::int64_t>& intervals_ns);

/// Writes a trial's trace. It comes after the trial has its events and its measured metrics.
class Traces {
 public:
  /// An id that stands for `root_node` means that nothing runs.
  Traces(Trial& trial, const Database& database, const ContextTree& tree, const IdTable& ids);

  /// For a CPU clock, which takes no samples of a thread that sleeps: a record that lasts for many periods
  /// ends after one, and the thread is then in `<not running>`. Call it before `read`.
  void mark_gaps(std::int64_t period_ns);

  /// Reads one thread's whole records from `file`. Different threads may be read side by side.
  void read(ThreadIndex thread, const FileBytes& file, std::string_view records, const RecordLayout& layout);

  /// Sets the trial's start, notes repairs, and derives a profile if no thread has one. Returns a hash.
  std::string finish();

 private:
  struct Line {
    std::string hashes;
    std::int64_t first_ns = INT64_MAX;
    std::int64_t last_ns = 0;
    EventIndex last_event = no_event;
    std::size_t strays = 0;     // records of no known context
    std::size_t reversals = 0;  // records earlier than the one before
    std::size_t gaps = 0;
    std::unordered_map<EventIndex, std::int64_t> durations_ns;
  };
  template <std::endian order>
  void convert(std::string_view records, const RecordLayout& layout, Line& line, TraceWriter& writer) const;
  bool is_idle(EventIndex path) const;
  void add_root(const std::string& name, std::optional<Activity> activity);
  void add_stray_context(std::size_t strays);
  void derive_metric();

  Trial& trial_;
  const Database& database_;
  const ContextTree& tree_;
  const IdTable& ids_;
  std::vector<Line> lines_;  // by thread
  EventIndex stray_path_;
  EventIndex gap_path_ = no_event;
  std::int64_t period_ns_ = 0;
  std::int64_t longest_record_ns_ = INT64_MAX;
  bool needs_profile_;
};

}  // namespace perfvault::hpctoolkit
