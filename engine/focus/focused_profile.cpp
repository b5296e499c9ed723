#include "engine/focus/focused_profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/focus/apportion.hpp"
#include "engine/focus/columns.hpp"
#include "engine/focus/window.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Less than this share in unnamed callees cannot change a verdict.
constexpr double slight_share = 0.005;

Cells read_cells(StoreReader& reader, const TrialInfo& trial, std::int64_t owner, bool with_paths) {
  Cells cells;
  const auto keep = [&](EventIndex event, const Column& column) { cells.emplace(event, column); };
  reader.scan(trial, owner, EventKind::region, keep);
  if (with_paths) reader.scan(trial, owner, EventKind::path, keep);
  return cells;
}

/// PAPI 6 gives no exclusive values to add up, but a region's inclusive value is the total within it.
void restore_totals(MetricSummary& summary, const std::map<ThreadIndex, double>& totals,
                    const Metric& metric) {
  if (totals.empty()) return;
  for (const auto& [thread, total] : totals) summary.thread_totals.at(metric.sums_only ? 0 : thread) = total;
  const Statistics all = statistics(summary.thread_totals);
  summary.total_sum = all.sum;
  summary.total_max = metric.sums_only ? unknown : all.max;
  summary.irregular_values = 0;
}

}  // namespace

StoredMetric trace_time(const TrialInfo& trial) {
  return {{.name = trial.time_metric, .unit = "s", .clock = Clock::wall}};
}

FocusedProfile::FocusedProfile(StoreReader& reader, const TrialInfo& trial)
    : reader_(reader), trial_(trial), events_(reader.events(trial)) {
  if (request().has_window()) {
    if (!trial.has_trace) {
      throw NotAvailable(
          fmt::format("{} has no trace, so {} and {} cannot tell when its time was spent; {} "
                      "limits a profile to one region",
                      trial.label(), mention("from"), mention("to"), mention("within")));
    }
    idle_ = add_region(no_activity, Activity::idle);
    if (trial.call_tree == CallTree::complete) {
      events_.push_back({.kind = EventKind::path, .region = idle_});
      ++idle_;
    }
  }
  if (request().samples) {
    if (!has_samples(events_)) {
      throw NotAvailable(
          fmt::format("{} has no samples beside its regions, so leave out {}; TAU takes them "
                      "with 'tau_exec -ebs'",
                      trial.label(), mention("samples")));
    }
    samples_.emplace(events_, *trial.focus);
  }
  subtree_ = find_subtree(trial, events_, request().within);
  if (!request().within) return;
  rest_ = add_region(fmt::format("<called by {}>", subtree_.label), std::nullopt);
  for (auto* flags : {&subtree_.inside, &subtree_.is_head, &subtree_.is_outermost}) flags->push_back(false);
}

const FocusRequest& FocusedProfile::request() const { return trial_.focus->request(); }

EventIndex FocusedProfile::add_region(std::string_view name, std::optional<Activity> activity) {
  const std::string text(name);
  events_.push_back(
      trial_.focus->add_region({.name = text, .function = text, .short_name = text, .activity = activity}));
  return static_cast<EventIndex>(events_.size() - 1);
}

bool FocusedProfile::includes(EventIndex event) const {
  return event == no_event ? !request().within : subtree_.inside[event];
}

bool FocusedProfile::streams_paths() const {
  return trial_.call_tree == CallTree::complete && !samples_ && !request().has_window();
}

void FocusedProfile::scan_stored_paths(std::int64_t owner, const ColumnVisitor& visit,
                                       const std::vector<EventIndex>* wanted) {
  std::vector<EventIndex> paths;
  for (EventIndex path = 0; path < events_.size(); ++path) {
    if (subtree_.inside[path] && (wanted == nullptr || std::ranges::binary_search(*wanted, path)))
      paths.push_back(path);
  }
  reader_.scan(trial_, owner, EventKind::path, visit, &paths);
}

/// A trace may also name a region itself, which then has nothing under it.
void FocusedProfile::add_path(Cells& cells, EventIndex event, const Column& column, bool keep) const {
  if (!subtree_.inside[event]) return;
  const bool is_path = events_[event].kind == EventKind::path;
  if (keep || !is_path) add_column(cells[event], column);
  if (is_path) add_column(cells[events_[event].region], column, {.inclusive = subtree_.is_outermost[event]});
}

Cells FocusedProfile::read_window() {
  Cells cells;
  naming_damage(trial_, [&] {
    const TraceReader traces(reader_, trial_, events_.size());
    cells = window_seconds(traces, window_in(trial_, traces.span(), request()), idle_);
  });
  add_up_paths(events_, cells);
  return cells;
}

Cells FocusedProfile::read_tree(const StoredMetric* metric) {
  const std::int64_t owner = metric == nullptr ? calls_owner : std::int64_t{metric->index};
  Cells cells;
  if (streams_paths()) {
    scan_stored_paths(
        owner, [&](EventIndex path, const Column& column) { add_path(cells, path, column, false); }, nullptr);
  } else if (samples_ || metric != nullptr) {  // a trace does not count calls
    for (const auto& [event, column] :
         samples_ ? samples_->read(reader_, trial_, events_, owner) : read_window())
      add_path(cells, event, column, true);
  }
  return cells;
}

FocusedProfile::Values FocusedProfile::read_apportioned(const StoredMetric& metric) {
  const bool with_paths = trial_.call_tree != CallTree::complete;
  Apportioned parts =
      apportion(events_, subtree_, rest_, read_cells(reader_, trial_, metric.index, with_paths),
                read_cells(reader_, trial_, calls_owner, with_paths));
  return {std::move(parts.values), std::move(parts.calls), parts.estimated / parts.total,
          parts.undivided / parts.total, std::move(parts.inclusive_only)};
}

/// A level, such as peak memory, does not divide among callees.
FocusedProfile::Values FocusedProfile::read_level(const StoredMetric& metric) {
  Values values;
  const std::vector<EventIndex> own{subtree_.region};
  const auto keep = [&](EventIndex event, const Column& column) { values.cells.emplace(event, column); };
  if (!samples_ && subtree_.region != no_event)
    reader_.scan(trial_, metric.index, EventKind::region, keep, &own);
  return values;
}

FocusedProfile::Values FocusedProfile::read(const StoredMetric& metric) {
  if (request().has_window() || (samples_ && metric.additive))
    return {read_tree(&metric), read_tree(nullptr)};
  if (!metric.additive) return read_level(metric);
  // A tree may have metrics that only its regions have.
  const bool has_paths = !reader_.find_blocks(trial_, {word(EventKind::path), metric.index}).empty();
  if (trial_.call_tree == CallTree::complete && has_paths) return {read_tree(&metric), read_tree(nullptr)};
  Values values = read_apportioned(metric);
  if (values.cells.empty() && trial_.call_tree == CallTree::complete) {
    throw NotAvailable(fmt::format("{} has {} for the whole run only, and not within {}; choose another {}",
                                   trial_.label(), metric.name, subtree_.label, mention("metric")));
  }
  return values;
}

std::vector<std::string> FocusedProfile::notes_on(const Values& values, const MetricSummary& summary) const {
  std::vector<std::string> notes;
  if (samples_) {
    notes.emplace_back(
        "These are TAU's samples, under the timers that were open. They estimate the time that the timers "
        "measured, and do not add to it.");
  }
  if (request().within || request().has_window()) {
    FocusRequest limits = request();
    limits.samples = false;
    notes.push_back(fmt::format("Only the time {} counts; totals and shares are of that.", limits.phrase()));
  }
  if (!request().within) return notes;
  const std::string& label = subtree_.label;
  if (samples_) {
    notes.push_back(fmt::format(
        "A sample counts if its call path names {}, and TAU keeps only TAU_CALLPATH_DEPTH timers of a path.",
        label));
  }
  if (values.undivided_share > slight_share) {
    notes.push_back(fmt::format(
        "{} each thread's total and calls in {} are exact, but nothing says what it called, nor how much of "
        "that was communication or waiting. That cost is shown as {}. To break it down, measure with call "
        "paths (TAU_CALLPATH=1) or with {}.",
        trial_.call_tree == CallTree::none ? "In a flat profile," : "Where call paths are missing,", label,
        events_[rest_].name, mention_command("record " + mention("profile"))));
  }
  if (values.estimated_share > slight_share) {
    notes.push_back(
        fmt::format("In {}, the total of {} is exact, but {:.0f}% of it is divided among the callees by "
                    "estimate: they have other callers too, and the call paths are too short to tell them "
                    "apart. Raise TAU_CALLPATH_DEPTH for exact values.",
                    trial_.label(), label, std::ceil(100 * values.estimated_share)));
  }
  const auto entered = std::ranges::count_if(summary.thread_totals, [](double total) { return total != 0; });
  if (summary.thread_totals.size() > 1 && entered > 0 && entered < trial_.processors.value_or(0)) {
    notes.push_back(
        fmt::format("Some processors never entered {}. What they did meanwhile is not counted, even if it "
                    "was work for that region.",
                    label));
  }
  return notes;
}

const FocusedProfile::Summary& FocusedProfile::summary(const StoredMetric& metric) {
  if (const auto known = summaries_.find(metric.index); known != summaries_.end()) return known->second;
  Values values = read(metric);
  // A count of nothing is 0, but a run that never got there has no time to compare.
  if (values.cells.empty() && (metric.name == trial_.time_metric || !metric.additive)) {
    throw NotAvailable(fmt::format("{} has no {} {}", trial_.label(), metric.name, request().phrase()));
  }
  Trial shape{.threads = std::vector<Thread>(trial_.thread_count()), .calls = std::move(values.calls)};
  for (const Event& event : events_) shape.events.push_back({.kind = event.kind});
  Summary summary{summarise(shape, {metric, std::move(values.cells)}),
                  !(values.undivided_share > slight_share)};
  restore_totals(summary, values.inclusive_only, metric);
  // Without threads, the most that a rank spent is known within one call path, but not within several.
  if (const auto& heads = subtree_.is_head; !trial_.threads && std::ranges::count(heads, true) == 1) {
    const RankSpreads spreads = reader_.spreads(trial_, metric.index);
    const auto head =
        spreads.find(static_cast<EventIndex>(std::find(heads.begin(), heads.end(), true) - heads.begin()));
    if (head != spreads.end()) summary.total_max = head->second.inclusive.max;
  }
  for (RegionStatistics& region : summary.regions)
    region.event = events_[static_cast<EventIndex>(region.event)].id;
  std::ranges::sort(summary.regions, {}, &RegionStatistics::event);
  summary.notes = notes_on(values, summary);
  return summaries_.emplace(metric.index, std::move(summary)).first->second;
}

const Cells& FocusedProfile::kept(const StoredMetric* metric) {
  const std::int64_t owner = metric == nullptr ? calls_owner : std::int64_t{metric->index};
  if (const auto known = kept_.find(owner); known != kept_.end()) return known->second;
  if (metric != nullptr) return kept_[owner] = read(*metric).cells;
  if (trial_.call_tree == CallTree::complete || request().has_window())
    return kept_[owner] = read_tree(nullptr);
  // Calls are apportioned as the time is.
  std::vector<StoredMetric> metrics = reader_.metrics(trial_);
  std::stable_partition(metrics.begin(), metrics.end(),
                        [&](const StoredMetric& one) { return one.name == trial_.time_metric; });
  const auto weight = std::ranges::find_if(metrics, &StoredMetric::additive);
  return kept_[owner] = weight == metrics.end() ? Cells{} : read_apportioned(*weight).calls;
}

void FocusedProfile::scan(const StoredMetric* metric, EventKind kind, const ColumnVisitor& visit,
                          const std::vector<EventIndex>* wanted) {
  if (kind == EventKind::path && streams_paths())
    return scan_stored_paths(metric == nullptr ? calls_owner : std::int64_t{metric->index}, visit, wanted);
  for (const auto& [event, column] : kept(metric)) {
    if (events_[event].kind == kind && (wanted == nullptr || std::ranges::binary_search(*wanted, event)))
      visit(event, column);
  }
}

}  // namespace perfvault
