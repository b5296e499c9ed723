#pragma once

#include <compare>
#include <deque>
#include <unordered_map>

#include "importers/common/event_catalog.hpp"
#include "importers/importer.hpp"
#include "importers/tau/column_filler.hpp"
#include "schema/trial.hpp"

namespace perfvault::tau {

struct ThreadId {
  std::int64_t node = 0;
  std::int64_t context = 0;
  std::int64_t thread = 0;

  auto operator<=>(const ThreadId&) const = default;
};

/// "3.0.1", as in the name of a profile file.
std::string dotted(ThreadId id);

/// Turns TAU's timers, threads and user events into a trial. All three readers feed one.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(std::string format);

  /// Each of these returns the same index for the same thing.
  MetricIndex metric(std::string_view name);
  EventIndex timer(std::string_view name, std::string_view groups);
  std::uint32_t counter(std::string_view name);
  ThreadIndex thread(ThreadId id);

  std::size_t thread_count() const { return trial_.threads.size(); }

  /// Values given twice for one thread add up.
  void add_calls(ThreadIndex thread, EventIndex timer, double calls, double subroutines) {
    calls_.add(timer, thread, calls, subroutines);
  }
  void add_value(ThreadIndex thread, EventIndex timer, MetricIndex metric, double exclusive,
                 double inclusive) {
    values_[metric].add(timer, thread, exclusive, inclusive);
  }
  void add_counter_cell(std::uint32_t counter, const Counter::Cell& cell);
  void add_metadata(Metadata item);
  /// Makes room for `count` more items.
  void expect_metadata(std::size_t count) { trial_.metadata.reserve(trial_.metadata.size() + count); }
  void add_note(Severity severity, std::string message);

  /// For formats that keep all metadata by thread: moves what the threads agree on to the trial.
  void share_metadata() { share_metadata_ = true; }
  /// For a summary: the values, all given to one thread, are sums over threads that the trial does not have.
  void hold_sums() { holds_sums_ = true; }
  Trial finish(std::string content_hash, const ImportOptions& options = {});

 private:
  EventIndex flat_timer(std::string_view name, EventKind kind);
  void add_groups(EventIndex event, std::string_view groups);
  void sort_threads();
  CallTree call_tree() const;

  Trial trial_;
  EventCatalog catalog_{trial_.events};
  std::unordered_map<std::string, EventIndex> regions_;
  std::unordered_map<std::string, MetricIndex> metrics_;
  std::unordered_map<std::string, std::uint32_t> counters_;
  std::map<ThreadId, ThreadIndex> threads_;
  ColumnFiller calls_;
  std::deque<ColumnFiller> values_;  // a deque never copies them, and their slots point into them
  bool share_metadata_ = false;
  bool holds_sums_ = false;
};

}  // namespace perfvault::tau
