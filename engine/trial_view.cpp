#include "engine/trial_view.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "engine/focus/focused_profile.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

TrialView::TrialView(StoreReader& reader, TrialInfo info) : reader_(reader), info_(std::move(info)) {}
TrialView::~TrialView() = default;

const FocusRequest& TrialView::focus() const {
  static const FocusRequest whole_run;
  return info_.focus ? info_.focus->request() : whole_run;
}

FocusedProfile* TrialView::focused() {
  if (info_.focus && !focused_) focused_ = std::make_unique<FocusedProfile>(reader_, info_);
  return focused_.get();
}

const std::vector<Thread>& TrialView::threads() {
  return threads_ ? *threads_ : threads_.emplace(reader_.threads(info_));
}
const std::vector<Event>& TrialView::events() {
  if (const FocusedProfile* profile = focused()) return profile->events();
  return events_ ? *events_ : events_.emplace(reader_.events(info_));
}
const Tags& TrialView::tags() { return tags_ ? *tags_ : tags_.emplace(reader_.tags(info_)); }

const std::vector<StoredMetric>& TrialView::metrics() {
  if (metrics_) return *metrics_;
  if (focus().has_window()) return metrics_.emplace(1, trace_time(info_));
  std::vector<StoredMetric>& metrics = metrics_.emplace(reader_.metrics(info_));
  for (StoredMetric& metric : metrics) {
    if (info_.focus) metric.total_sum = metric.total_max = unknown;
  }
  return metrics;
}

void TrialView::fill_totals(const StoredMetric& metric) {
  if (!info_.focus || !metrics_) return;
  const MetricSummary& summary = focused()->summary(metric);
  StoredMetric& own = (*metrics_)[static_cast<std::size_t>(&metric - metrics_->data())];
  own.total_sum = summary.total_sum;
  own.total_max = summary.total_max;
  own.irregular_values = summary.irregular_values;
}

std::vector<double> TrialView::thread_totals(const StoredMetric& metric) {
  return info_.focus ? focused()->summary(metric).thread_totals : reader_.thread_totals(info_, metric);
}

std::vector<RegionStatistics> TrialView::region_statistics(const StoredMetric& metric) {
  return info_.focus ? focused()->summary(metric).regions : reader_.region_statistics(info_, metric.index);
}

std::optional<RegionStatistics> TrialView::region_statistics(const StoredMetric& metric,
                                                             std::int64_t event_id) {
  if (!info_.focus) return reader_.region_statistics(info_, metric.index, event_id);
  const std::vector<RegionStatistics>& regions = focused()->summary(metric).regions;
  const auto found = std::ranges::lower_bound(regions, event_id, {}, &RegionStatistics::event);
  return found != regions.end() && found->event == event_id ? std::optional(*found) : std::nullopt;
}

const Event& TrialView::region(std::int64_t id) {
  return info_.focus && id < 0 ? info_.focus->region(id) : reader_.region(id);
}

void TrialView::scan(const StoredMetric& metric, EventKind kind, const ColumnVisitor& visit,
                     const std::vector<EventIndex>* wanted) {
  if (info_.focus) return focused()->scan(&metric, kind, visit, wanted);
  reader_.scan(info_, metric.index, kind, visit, wanted);
}

void TrialView::scan_calls(EventKind kind, const ColumnVisitor& visit,
                           const std::vector<EventIndex>* wanted) {
  if (info_.focus) return focused()->scan(nullptr, kind, visit, wanted);
  reader_.scan(info_, calls_owner, kind, visit, wanted);
}

bool TrialView::includes(EventIndex event) { return !focus().within || focused()->includes(event); }

TrialInfo with_focus(TrialInfo trial, std::shared_ptr<Focus> focus) {
  if (!focus) return trial;
  trial.runtime_s = unknown;
  if (focus->request().samples) trial.call_tree = CallTree::complete;
  if (focus->request().has_window()) trial.time_metric = "time";
  trial.focus = std::move(focus);
  return trial;
}

void for_each_available(StoreReader& reader, const std::vector<TrialInfo>& trials,
                        std::vector<std::string>& notes, const std::function<void(TrialView&)>& analyse) {
  constexpr std::size_t most_named = 5;
  std::vector<std::string> reasons;
  for (const TrialInfo& info : trials) {
    try {
      TrialView trial(reader, info);
      analyse(trial);
    } catch (const NotAvailable& reason) {
      reasons.emplace_back(reason.what());
    }
  }
  if (!reasons.empty() && reasons.size() == trials.size()) throw NotAvailable(reasons.front());
  for (std::size_t at = 0; at < std::min(reasons.size(), most_named); ++at)
    notes.push_back("Left out: " + reasons[at]);
  if (reasons.size() > most_named) {
    notes.push_back(fmt::format("Also left out: {}.", counted(reasons.size() - most_named, "more trial")));
  }
}

std::vector<TrialInfo> by_size(std::vector<TrialInfo> trials) {
  std::map<std::string, std::size_t> group_order;
  for (const TrialInfo& trial : trials) group_order.emplace(trial.group, group_order.size());
  std::stable_sort(trials.begin(), trials.end(), [&](const TrialInfo& a, const TrialInfo& b) {
    return std::tie(a.application, a.experiment, group_order[a.group], a.processors) <
           std::tie(b.application, b.experiment, group_order[b.group], b.processors);
  });
  return trials;
}

void add_notes(std::vector<std::string>& notes, const std::vector<std::string>& more) {
  for (const auto& note : more) {
    if (std::find(notes.begin(), notes.end(), note) == notes.end()) notes.push_back(note);
  }
}

}  // namespace perfvault
