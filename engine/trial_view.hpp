#pragma once

#include "engine/focus/focus.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

class FocusedProfile;

/// One stored trial, as its focus leaves it. Each list is read when it is first asked for, and kept. Analyses
/// take values from here or from a Measure, never from the reader, which knows nothing of a focus.
/// Whatever gives events or values throws NotAvailable if the focus does not apply to the trial.
class TrialView {
 public:
  TrialView(StoreReader& reader, TrialInfo info);
  TrialView(const TrialView&) = delete;
  TrialView& operator=(const TrialView&) = delete;
  ~TrialView();

  StoreReader& reader() const { return reader_; }
  const TrialInfo& info() const { return info_; }
  /// Empty for the whole run.
  const FocusRequest& focus() const;

  const std::vector<Thread>& threads();
  const std::vector<Event>& events();
  /// In a focus, their totals are unknown until a Measure uses them.
  const std::vector<StoredMetric>& metrics();
  const Tags& tags();

  /// Visits the call counts of one kind of event, as `Measure::scan` does its values.
  void scan_calls(EventKind kind, const ColumnVisitor& visit,
                  const std::vector<EventIndex>* wanted = nullptr);
  /// For readers of the trace: whether the time of this event, or of `no_event`, lies in the focus's region.
  bool includes(EventIndex event);

 private:
  friend class Measure;

  /// These take one of `metrics`, and are as the StoreReader's.
  void fill_totals(const StoredMetric& metric);
  std::vector<double> thread_totals(const StoredMetric& metric);
  std::vector<RegionStatistics> region_statistics(const StoredMetric& metric);
  std::optional<RegionStatistics> region_statistics(const StoredMetric& metric, std::int64_t event_id);
  const Event& region(std::int64_t id);
  void scan(const StoredMetric& metric, EventKind kind, const ColumnVisitor& visit,
            const std::vector<EventIndex>* wanted);
  /// Null without a focus.
  FocusedProfile* focused();

  StoreReader& reader_;
  TrialInfo info_;
  std::optional<std::vector<Thread>> threads_;
  std::optional<std::vector<Event>> events_;
  std::optional<std::vector<StoredMetric>> metrics_;
  std::optional<Tags> tags_;
  std::unique_ptr<FocusedProfile> focused_;
};

/// The trial with this focus. Its `runtime_s` is unknown, since only its values can tell; see `focus_trials`.
TrialInfo with_focus(TrialInfo trial, std::shared_ptr<Focus> focus);

/// Runs `analyse` on each trial. Those for which it throws NotAvailable are left out, and named in `notes`;
/// if that is all of them, the first one's exception is passed on.
void for_each_available(StoreReader& reader, const std::vector<TrialInfo>& trials,
                        std::vector<std::string>& notes, const std::function<void(TrialView&)>& analyse);

/// By application, experiment and processors; equal ones keep their order.
std::vector<TrialInfo> by_size(std::vector<TrialInfo> trials);

/// Adds the notes that are not there yet.
void add_notes(std::vector<std::string>& notes, const std::vector<std::string>& more);

}  // namespace perfvault
