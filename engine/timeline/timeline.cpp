#include "engine/timeline/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "engine/profile/region_order.hpp"
#include "engine/registry/analysis.hpp"
#include "engine/timeline/time_classes.hpp"
#include "engine/timeline/timeline_overlays.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/parallel.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_named_keys = 11;
constexpr std::size_t most_chart_rows = 512;
constexpr std::size_t lanes_per_band = 16;

/// Wide enough for the nanoseconds of all threads together.
using WideNs = __int128;

double seconds(WideNs ns) { return static_cast<double>(ns) / 1e9; }

std::array<double, activity_count> seconds_by_activity(const TraceScope& scope, const EventTimes& times) {
  std::array<std::uint64_t, activity_count> ns{};
  for (std::size_t i = 0; i < times.events.size(); ++i) {
    if (scope.counts[slot(times.events[i])])
      ns[static_cast<std::size_t>(scope.activity(times.events[i]))] += times.ns[i];
  }
  std::array<double, activity_count> parts{};
  std::ranges::transform(ns, parts.begin(), seconds);
  return parts;
}

class TimelineBuilder {
 public:
  TimelineBuilder(TrialView& trial, const TimelineOptions& options)
      : scope_(trial, options),
        window_(scope_.window()),
        event_ns_(trial.events().size() + 1),
        result_{.trial = trial.info(),
                .from_s = scope_.offset_s(window_.from_ns),
                .to_s = scope_.offset_s(window_.to_ns),
                .depth = options.depth,
                .colouring = scope_.colouring(options),
                .notes = scope_.notes} {
    if (trial.focus().to_s > scope_.length_s()) {
      result_.notes.push_back(fmt::format("The trace ends at {} s, and so does the window.", result_.to_s));
    }
    add_lanes();
    time_lanes(options.picture || options.all_cores);
    note_untraced();
    result_.functions = functions(TimeClasses(scope_, options.depth, Colouring::function));
    const TimeClasses classes(scope_, options.depth, result_.colouring);
    result_.coloured = result_.colouring == Colouring::function ? result_.functions : functions(classes);
    if (!options.picture || window_.length_ns() == 0) return;
    paint(classes);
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
    if (scope_.trial.focus().within || !(untraced_s > 0.01 * whole_s() && untraced_s < 0.999 * whole_s()))
      return;
    result_.notes.push_back(fmt::format(
        "Shares are of the whole window, of which {:.1f}% lies before or after the threads' traces. Of the "
        "traced time, {:.1f}% is work.",
        100 * untraced_s / whole_s(), 100 * working_s / (whole_s() - untraced_s)));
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

  std::vector<double> seconds_by_class(const TimeClasses& classes) const {
    std::vector<WideNs> ns(classes.size());
    for (std::size_t at = 0; at < event_ns_.size(); ++at) {
      if (scope_.counts[at]) ns[classes.by_slot()[at]] += event_ns_[at];
    }
    std::vector<double> sums(ns.size());
    std::ranges::transform(ns, sums.begin(), seconds);
    return sums;
  }

  double whole_s() const { return seconds(window_.length_ns()) * static_cast<double>(result_.lanes.size()); }

  std::vector<Timeline::Function> functions(const TimeClasses& classes) const {
    const std::vector<double> sums = seconds_by_class(classes);
    const std::vector<std::uint32_t> found = TimeClasses::in_order(sums);
    std::vector<Timeline::Function> all;
    for (TimelinePicture::Key& key : classes.keys(found)) {
      const double sum = sums[found[all.size()]];
      key.share = sum / whole_s();
      all.push_back({std::move(key), sum});
    }
    return all;
  }

  void paint(const TimeClasses& classes) {
    std::vector<double> shares = seconds_by_class(classes);
    for (double& share : shares) share /= whole_s();
    const TimeClasses::Legend legend = classes.legend(shares, most_named_keys);
    // The lesser functions are painted as one, since together they may fill most of a pixel.
    std::vector<std::uint32_t> key_of = classes.by_slot();
    for (std::uint32_t& key : key_of) {
      const bool has_key = key != TimeClasses::outside && legend.key_of[key] != TimelinePicture::untraced;
      key = has_key ? legend.key_of[key] : PaintedLanes::blank;
    }
    TimelinePicture& picture = result_.picture;
    picture.keys = legend.keys;
    if (result_.colouring != Colouring::activity)
      picture.region_order = region_order(scope_.trial.reader(), result_.trial);
    // Thin lanes get pixels as wide as they are high.
    const PictureSize size{scope_.threads.size() > most_chart_rows / 2 ? 500U : 1000U, most_chart_rows};
    std::vector<std::uint8_t> same(legend.keys.size());
    std::iota(same.begin(), same.end(), 0);
    fill_picture(picture,
                 paint_lanes(scope_.traces, scope_.threads, window_, size, std::move(key_of), same.size()),
                 same);
    for (const std::size_t gauge : queue_gauges_) {
      picture.queue_peaks.push_back(gauge_peaks(scope_.traces, gauge, window_, picture.columns));
    }
  }

  TraceScope scope_;
  TimeSpan window_;
  std::vector<WideNs> event_ns_;  // by `slot`, over all lanes
  std::mutex event_ns_mutex_;
  std::vector<std::size_t> queue_gauges_;
  Timeline result_;
};

/// From `record_s` on.
std::vector<Value> stack_values(const TraceScope& scope, const TraceLine::Record& record,
                                std::size_t levels) {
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

Parameters lane_parameters() {
  return {ranks_parameter(),
          thread_ids_parameter(),
          positive_parameter("depth",
                             "name each stack by its Nth frame, where 1 is the outermost (default: its MPI "
                             "call, or else its innermost frame)"),
          {.name = "color",
           .type = ParameterType::choice,
           .placeholder = "function|task|activity",
           .help = "what the chart's colours show (default: activity for workers, otherwise function)",
           .choices = {"function", "task", "activity"}}};
}

TimelineOptions lane_options(const ParameterValues& values, const ActivityRules& rules) {
  TimelineOptions options{.ranks = ranks_of(values),
                          .thread_ids = thread_ids_of(values),
                          .depth = values.count("depth"),
                          .rules = rules};
  if (const auto colouring = values.choice("color")) options.colouring = static_cast<Colouring>(*colouring);
  return options;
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
  const TraceScope scope(trial, options);
  const std::int64_t time_ns = scope.time_ns(at_s);
  Table table{.fields = stack_fields(), .notes = scope.notes};
  naming_damage(trial.info(), [&] {
    for (const ThreadIndex index : scope.threads) {
      const Thread& thread = trial.threads()[index];
      auto& row = table.rows.emplace_back(trial_row(trial.info(), {thread.id, thread.name, thread.rank}));
      if (const auto record = scope.traces.line(index).at(time_ns)) {
        std::ranges::move(stack_values(scope, *record, options.depth.value_or(SIZE_MAX)),
                          std::back_inserter(row));
      }
      row.resize(table.fields.size());
    }
  });
  return table;
}

}  // namespace perfvault
