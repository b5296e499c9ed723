#include "engine/timeline/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "engine/event_names.hpp"
#include "engine/focus/window.hpp"
#include "engine/profile/region_order.hpp"
#include "engine/timeline/call_stacks.hpp"
#include "engine/timeline/timeline_overlays.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_named_keys = 11;
constexpr std::size_t lanes_per_band = 16;

/// Wide enough for the nanoseconds of all threads together.
using WideNs = __int128;

double seconds(WideNs ns) { return static_cast<double>(ns) / 1e9; }

/// What `timeline` and `stacks_at` both start from.
struct Scope {
  TrialView& trial;
  TraceReader traces;
  std::vector<Activity> activities;
  CallStacks stacks;
  std::vector<bool> counts;  // by `slot`: whether the event lies in the focus
  std::vector<ThreadIndex> threads;
  std::vector<std::string> notes;

  Scope(TrialView& view, const TimelineOptions& options)
      : trial(view),
        traces(view.reader(), view.info(), view.events().size()),
        activities(event_activities(view, options.rules)),
        stacks(view.events()) {
    if (traces.threads().empty()) {
      throw NotAvailable(fmt::format("{} has no trace records, so it has no timeline", trial.info().label()));
    }
    choose_threads(options.ranks);
    counts.push_back(view.includes(no_event));
    for (EventIndex event = 0; event < activities.size(); ++event) counts.push_back(view.includes(event));
    if (const auto& region = view.focus().within)
      notes.push_back(fmt::format("Only the time within {} counts; the rest is left blank.", *region));
  }

  Activity activity(EventIndex event) const { return event == no_event ? Activity::idle : activities[event]; }
  double length_s() const { return seconds(traces.span().length_ns()); }

  double offset_s(std::int64_t time_ns) const { return seconds(time_ns - traces.span().from_ns); }

  void choose_threads(const std::vector<RankRange>& ranks) {
    std::vector<std::int64_t> traced_ranks;
    std::size_t without_records = 0;
    for (ThreadIndex thread = 0; thread < trial.threads().size(); ++thread) {
      const std::int64_t rank = trial.threads()[thread].rank;
      const bool traced = traces.has_line(thread);
      if (traced && (traced_ranks.empty() || traced_ranks.back() != rank)) traced_ranks.push_back(rank);
      if (!has_rank(ranks, rank)) continue;
      if (traced) threads.push_back(thread);
      without_records += traced ? 0 : 1;
    }
    if (threads.empty()) {
      throw Error(fmt::format("{} has no trace on those ranks; it has one on {}", trial.info().label(),
                              ranges(traced_ranks)));
    }
    if (without_records > 0) {
      notes.push_back(fmt::format("Left out: {} without trace records.", counted(without_records, "thread")));
    }
  }
};

std::array<double, activity_count> seconds_by_activity(const Scope& scope, const EventTimes& times) {
  std::array<std::uint64_t, activity_count> ns{};
  for (std::size_t i = 0; i < times.events.size(); ++i) {
    if (scope.counts[slot(times.events[i])])
      ns[static_cast<std::size_t>(scope.activity(times.events[i]))] += times.ns[i];
  }
  std::array<double, activity_count> parts{};
  std::ranges::transform(ns, parts.begin(), seconds);
  return parts;
}

/// Time that goes by one name: a region's, that of `no_event`, or an activity's.
struct Class {
  EventIndex region = no_event;
  std::optional<Activity> activity;
  WideNs ns = 0;
};

class TimelineBuilder {
 public:
  TimelineBuilder(TrialView& trial, const TimelineOptions& options)
      : scope_(trial, options),
        window_(window_in(trial.info(), scope_.traces.span(), trial.focus())),
        regions_(scope_.stacks.naming_regions(options.depth, scope_.activities)),
        event_ns_(trial.events().size() + 1),
        result_{.trial = trial.info(),
                .from_s = scope_.offset_s(window_.from_ns),
                .to_s = scope_.offset_s(window_.to_ns),
                .depth = options.depth,
                .notes = scope_.notes} {
    if (trial.focus().to_s > scope_.length_s()) {
      result_.notes.push_back(fmt::format("The trace ends at {} s, and so does the window.", result_.to_s));
    }
    add_lanes();
    time_lanes(options.picture || options.all_cores);
    note_untraced();
    add_functions();
    result_.colouring = options.colouring.value_or(
        result_.of_workers() && !options.depth ? Colouring::activity : Colouring::function);
    if (!options.picture || window_.length_ns() == 0) return;
    paint();
    const TimelineFrame frame{scope_.threads, window_, scope_.traces.span().from_ns};
    if (options.critical_path != nullptr) {
      add_critical_path(result_, frame, *options.critical_path);
    } else {
      add_message_arrows(result_, frame, trial);
    }
  }

  Timeline take() { return std::move(result_); }

 private:
  void add_lanes() {
    const std::vector<Gauge> gauges = scope_.trial.reader().gauges(result_.trial);
    const auto queues = ready_queues(gauges);
    for (const ThreadIndex thread : scope_.threads) {
      Timeline::Lane& lane = result_.lanes.emplace_back(Timeline::Lane{scope_.trial.threads()[thread]});
      const auto queue = queues.find(lane.thread.rank);
      if (queue == queues.end() || !scope_.traces.has_gauge(queue->second)) continue;
      if (queue_gauges_.empty() || queue_gauges_.back() != queue->second) {
        const GaugeLine::Statistics statistics = scope_.traces.gauge(queue->second).statistics(window_);
        result_.queues.push_back({gauges[queue->second], statistics.peak, statistics.mean});
        queue_gauges_.push_back(queue->second);
      }
      lane.queue = result_.queues.size() - 1;
    }
  }

  /// A whole trace needs only its stored totals. A window needs the records at its ends, and so all cores.
  void time_lanes(bool all_cores) {
    const std::size_t lanes = result_.lanes.size();
    const bool whole = window_.length_ns() == scope_.traces.span().length_ns();
    const std::size_t bands = whole || !all_cores ? 1 : (lanes - 1) / lanes_per_band + 1;
    parallel_for(bands, [&](std::size_t band) {
      std::optional<GaugeLine> ready;
      for (std::size_t at = lanes * band / bands; at < lanes * (band + 1) / bands; ++at) {
        Timeline::Lane& lane = result_.lanes[at];
        TraceLine line = scope_.traces.line(scope_.threads[at]);
        add_times(lane, line);
        if (!lane.queue) continue;
        if (!ready || lane.queue != result_.lanes[at - 1].queue) {
          ready = scope_.traces.gauge(queue_gauges_[*lane.queue]);
        }
        lane.idle_tasks_waiting_s = seconds_by_activity(
            scope_, line.times(window_, &*ready))[static_cast<std::size_t>(Activity::idle)];
        lane.idle_no_task_ready_s = lane.seconds(Activity::idle) - lane.idle_tasks_waiting_s;
      }
    });
  }

  /// Other analyses divide the traced time, so their shares would seem to disagree with these.
  void note_untraced() {
    double untraced_s = 0, working_s = 0;
    for (const Timeline::Lane& lane : result_.lanes) {
      untraced_s += lane.untraced_s;
      working_s += lane.seconds(Activity::working);
    }
    const double whole_s = seconds(window_.length_ns()) * static_cast<double>(result_.lanes.size());
    if (scope_.trial.focus().within || !(untraced_s > 0.01 * whole_s && untraced_s < 0.999 * whole_s)) return;
    result_.notes.push_back(fmt::format(
        "Shares are of the whole window, of which {:.1f}% lies before or after the threads' traces. Of the "
        "traced time, {:.1f}% is work.",
        100 * untraced_s / whole_s, 100 * working_s / (whole_s - untraced_s)));
  }

  void add_times(Timeline::Lane& lane, TraceLine& line) {
    const EventTimes times = line.times(window_);
    lane.activity_s = seconds_by_activity(scope_, times);
    const TimeSpan traced{std::max(window_.from_ns, line.span().from_ns),
                          std::min(window_.to_ns, line.span().to_ns)};
    lane.untraced_s = seconds(window_.length_ns() - std::max<std::int64_t>(traced.length_ns(), 0));
    const std::lock_guard lock(event_ns_mutex_);
    WideNs outside_ns = 0;
    for (std::size_t i = 0; i < times.events.size(); ++i) {
      const std::size_t at = slot(times.events[i]);
      (scope_.counts[at] ? event_ns_[at] : outside_ns) += static_cast<std::int64_t>(times.ns[i]);
    }
    lane.outside_s = seconds(outside_ns);
  }

  /// Activities come first, then `no_event` and the regions by `slot`.
  std::size_t class_of(EventIndex event, Colouring colouring) const {
    const Activity activity = scope_.activity(event);
    if (colouring == Colouring::activity || (colouring == Colouring::task && activity != Activity::working)) {
      return static_cast<std::size_t>(activity);
    }
    return activity_count + slot(event == no_event ? no_event : regions_[event]);
  }

  /// The classes with time in the window: regions, longest first, and then activities.
  std::vector<Class> classes(Colouring colouring) const {
    std::vector<WideNs> ns(activity_count + event_ns_.size());
    for (std::size_t at = 0; at < event_ns_.size(); ++at) {
      ns[class_of(static_cast<EventIndex>(at - 1), colouring)] += event_ns_[at];
    }
    std::vector<Class> found;
    for (std::size_t at = activity_count; at < ns.size(); ++at) {
      if (ns[at] > 0)
        found.push_back({static_cast<EventIndex>(at - activity_count - 1), std::nullopt, ns[at]});
    }
    std::ranges::stable_sort(found, std::greater{}, &Class::ns);
    for (const Activity activity :
         {Activity::working, Activity::communication, Activity::overhead, Activity::idle}) {
      const WideNs total = ns[static_cast<std::size_t>(activity)];
      if (total > 0) found.push_back({no_event, activity, total});
    }
    return found;
  }

  std::vector<std::string> labels(const std::vector<Class>& classes) const {
    std::vector<const Event*> regions;
    for (const Class& one : classes) {
      if (one.region != no_event) regions.push_back(&scope_.trial.events()[one.region]);
    }
    const std::vector<std::string> of_regions = region_labels(regions);
    std::vector<std::string> all;
    auto next = of_regions.begin();
    for (const Class& one : classes) {
      all.emplace_back(one.region != no_event ? *next++ : one.activity ? word(*one.activity) : no_activity);
    }
    return all;
  }

  void add_functions() {
    const std::vector<Class> found = classes(Colouring::function);
    const std::vector<std::string> names = labels(found);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const EventIndex region = found[i].region;
      result_.functions.push_back({region == no_event ? names[i] : scope_.trial.events()[region].name,
                                   names[i], seconds(found[i].ns)});
    }
  }

  /// Gives each class a key, the lesser functions one together. Returns the keys by `class_of`.
  std::vector<std::uint8_t> add_keys() {
    const std::vector<Class> found = classes(result_.colouring);
    const std::vector<std::string> names = labels(found);
    const auto functions = static_cast<std::size_t>(
        std::ranges::count_if(found, [](const Class& one) { return !one.activity; }));
    const std::size_t named = functions > most_named_keys ? most_named_keys - 1 : functions;
    const double whole_s = seconds(window_.length_ns()) * static_cast<double>(result_.lanes.size());
    std::vector<TimelinePicture::Key>& keys = result_.picture.keys;
    std::vector<std::uint8_t> key_of(activity_count + event_ns_.size(), TimelinePicture::untraced);
    for (std::size_t i = 0; i < found.size(); ++i) {
      const Class& one = found[i];
      if (i < named || one.activity) {
        keys.push_back({names[i], names[i] == no_activity ? Activity::idle : one.activity});
        if (one.region != no_event) keys.back().region = match_key(scope_.trial.events()[one.region]);
      } else if (i == named) {
        keys.push_back({.name = counted(functions - named, "other"), .is_rest = true});
      }
      keys.back().share += seconds(one.ns) / whole_s;
      key_of[one.activity ? static_cast<std::size_t>(*one.activity) : activity_count + slot(one.region)] =
          static_cast<std::uint8_t>(keys.size() - 1);
    }
    return key_of;
  }

  void paint() {
    const std::vector<std::uint8_t> by_class = add_keys();
    std::vector<std::uint8_t> by_event(event_ns_.size());
    for (std::size_t at = 0; at < by_event.size(); ++at) {
      by_event[at] = scope_.counts[at]
                         ? by_class[class_of(static_cast<EventIndex>(at - 1), result_.colouring)]
                         : TimelinePicture::untraced;
    }
    TimelinePicture& picture = result_.picture;
    if (result_.colouring != Colouring::activity)
      picture.region_order = region_order(scope_.trial.reader(), result_.trial);
    paint_lanes(picture, scope_.traces, scope_.threads, window_, by_event);
    for (const std::size_t gauge : queue_gauges_) {
      picture.queue_peaks.push_back(gauge_peaks(scope_.traces, gauge, window_, picture.columns));
    }
  }

  Scope scope_;
  TimeSpan window_;
  std::vector<EventIndex> regions_;  // that name each event's stack
  std::vector<WideNs> event_ns_;     // by `slot`, over all lanes
  std::mutex event_ns_mutex_;
  std::vector<std::size_t> queue_gauges_;
  Timeline result_;
};

/// From `record_s` on.
std::vector<Value> stack_values(const Scope& scope, const TraceLine::Record& record, std::size_t levels) {
  const EventIndex region = scope.stacks.region(record.event);
  return {scope.offset_s(record.time_ns), std::string(word(scope.activity(record.event))),
          region == no_event ? Value() : Value(scope.trial.events()[region].name),
          count_value(scope.stacks.depth(record.event)),
          text_or_null(scope.stacks.text(record.event, levels))};
}

}  // namespace

bool Timeline::of_workers() const {
  return std::ranges::any_of(lanes, [](const Lane& lane) { return lane.thread.kind == ThreadKind::worker; });
}

Timeline timeline(TrialView& trial, const TimelineOptions& options) {
  Timeline result;
  naming_damage(trial.info(), [&] { result = TimelineBuilder(trial, options).take(); });
  return result;
}

std::vector<Field> stack_fields() {
  return trial_fields(Audience::programs, {for_programs("thread_id", Style::id),
                                           {"thread", "Thread", Style::name},
                                           for_programs("rank", Style::id),
                                           {"record_s", "Recorded at", Style::quantity, Audience::all, "s"},
                                           {"activity", "Activity"},
                                           for_programs("event"),
                                           for_programs("depth", Style::id),
                                           {"stack", "Call stack", Style::sentence}});
}

Table stacks_at(TrialView& trial, double at_s, const TimelineOptions& options) {
  const Scope scope(trial, options);
  if (at_s > scope.length_s()) throw Error(beyond_the_end(trial.info(), scope.traces.span(), at_s));
  Table table{.fields = stack_fields(), .notes = scope.notes};
  naming_damage(trial.info(), [&] {
    for (const ThreadIndex index : scope.threads) {
      const Thread& thread = trial.threads()[index];
      auto& row = table.rows.emplace_back(trial_row(trial.info(), {thread.id, thread.name, thread.rank}));
      if (const auto record = scope.traces.line(index).at(time_at(scope.traces.span(), at_s))) {
        std::ranges::move(stack_values(scope, *record, options.depth.value_or(SIZE_MAX)),
                          std::back_inserter(row));
      }
      row.resize(table.fields.size());
    }
  });
  return table;
}

}  // namespace perfvault
