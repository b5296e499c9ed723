// A trial's profile as its focus leaves it. Only TrialView uses this.
#pragma once

#include "engine/focus/samples.hpp"
#include "engine/focus/subtree.hpp"

namespace perfvault {

class FocusedProfile {
 public:
  /// Throws NotAvailable if the trial lacks the region, a trace or samples. `trial` must outlive it.
  FocusedProfile(StoreReader& reader, const TrialInfo& trial);

  /// The stored ones in their places, then any that the focus adds.
  const std::vector<Event>& events() const { return events_; }
  /// Whether the time that a trace gives this event, or `no_event`, counts.
  bool includes(EventIndex event) const;

  struct Summary : MetricSummary {
    bool knows_callees = true;
    std::vector<std::string> notes;
  };
  /// Its regions are named by their ids, which rise. Throws NotAvailable if the focus leaves nothing to know.
  const Summary& summary(const StoredMetric& metric);

  /// `metric` is null for the calls.
  void scan(const StoredMetric* metric, EventKind kind, const ColumnVisitor& visit,
            const std::vector<EventIndex>* wanted);

 private:
  struct Values {
    Cells cells;  // without the paths that `streams_paths` reads in place
    Cells calls;
    double estimated_share = 0, undivided_share = 0;
    std::map<ThreadIndex, double> inclusive_only;
  };

  const FocusRequest& request() const;
  EventIndex add_region(std::string_view name, std::optional<Activity> activity);
  bool streams_paths() const;
  void scan_stored_paths(std::int64_t owner, const ColumnVisitor& visit,
                         const std::vector<EventIndex>* wanted);
  void add_path(Cells& cells, EventIndex event, const Column& column, bool keep) const;
  Cells read_window();
  Cells read_tree(const StoredMetric* metric);
  Values read_apportioned(const StoredMetric& metric);
  Values read_level(const StoredMetric& metric);
  Values read(const StoredMetric& metric);
  const Cells& kept(const StoredMetric* metric);
  std::vector<std::string> notes_on(const Values& values, const MetricSummary& summary) const;

  StoreReader& reader_;
  const TrialInfo& trial_;
  std::vector<Event> events_;
  std::optional<SampleTree> samples_;
  EventIndex idle_ = no_event;  // for an empty stack in a window
  EventIndex rest_ = no_event;  // for callees that no path names
  Subtree subtree_;
  std::map<MetricIndex, Summary> summaries_;
  std::map<std::int64_t, Cells> kept_;  // by owner, once scanned: a history keeps only the summaries
};

/// A trace's one metric.
StoredMetric trace_time(const TrialInfo& trial);

}  // namespace perfvault
