// Plays a job's spans, lane by lane and in time order, into a trial's profile, trace, intervals and launches.
#include <bit>
#include <set>

#include "importers/common/trace_builder.hpp"
#include "importers/gpu/layout.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/kernel_names.hpp"
#include "schema/rules/thread_roles.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault::gpu {
namespace {

/// A call, or work on a device. Sorted, the work follows the call that started it.
struct LaunchEnd {
  std::int64_t correlation = 0;
  ProcessIndex process = 0;
  std::uint32_t is_work = 0;
  std::int64_t start_ns = 0, end_ns = 0;
  ThreadIndex thread = 0;
  EventIndex event = 0;

  Participation participation() const { return {thread, start_ns, end_ns, event, event}; }
  bool operator<(const LaunchEnd& other) const {
    return std::tie(process, correlation, is_work, start_ns, other.end_ns, thread, event) <
           std::tie(other.process, other.correlation, other.is_work, other.start_ns, end_ns, other.thread,
                    other.event);
  }
};

/// What the lanes' players share.
struct Stage {
  Stage(Job& played, Trial& trial) : job(played), builder(trial), regions(job.names.size(), no_event) {
    for (const SpanName& name : job.names) {
      if (name.kind >= SpanKind::kernel) work_names.insert(name.text);
    }
  }

  EventIndex region(NameIndex name) {
    if (regions[name] == no_event) regions[name] = builder.catalog().add(event_of(job.names[name]));
    return regions[name];
  }

  Event event_of(const SpanName& name) const {
    Event event{.name = name.text.empty() ? "<unnamed>" : valid_utf8(name.text), .activity = name.activity};
    if (name.kind >= SpanKind::kernel) {
      event.module = gpu_module;
      event.function = stable_kernel_name(event.name);
      event.short_name = short_kernel_name(event.function);
      const std::string lower = lower_case(event.name);
      if (lower.find("nccl") != std::string::npos || lower.find("rccl") != std::string::npos)
        event.activity = Activity::communication;
      return event;
    }
    if (name.kind == SpanKind::loose_range) event.kind = EventKind::overlay;
    if (name.kind == SpanKind::call) event.groups = gpu_api_group;
    // Triton names a kernel and the range that launches it alike, and their calls must not add up.
    if (work_names.contains(name.text)) event.name += " [host]";
    return event;
  }

  Cells& cells_of(std::optional<MetricIndex>& index, const Metric& metric) {
    if (!index) index = builder.add_metric(metric);
    return builder.trial().metrics[*index].cells;
  }

  Job& job;
  TraceBuilder builder;
  std::vector<EventIndex> regions;  // by name
  std::set<std::string_view> work_names;
  std::optional<MetricIndex> gpu_time, gpu_bytes;
  SortedRows<LaunchEnd> launch_ends;
  std::size_t pieces_of_work = 0;
};

class LanePlayer {
 public:
  virtual ~LanePlayer() = default;
  /// Spans come by their start, the longer first, with times on the trial's clock.
  virtual void play(const Span& span) = 0;
  virtual void finish() = 0;
};

class HostPlayer : public LanePlayer {
 public:
  HostPlayer(Stage& stage, const Lane& lane, const Layout::Place& place)
      : stage_(stage), process_(lane.process), index_(place.index), thread_(stage.builder, place.index) {
    if (stage.job.traces_calls_only && stage.builder.trial().threads[index_].thread == 0) {
      thread_.set_background(place.rank_first_ns, stage.builder.catalog().region(untraced_host_code));
      end_ns_ = place.rank_last_ns;
    }
  }

  void play(const Span& span) override {
    const SpanKind kind = stage_.job.names[span.name].kind;
    if (kind == SpanKind::loose_range) {
      stage_.builder.count_call(stage_.region(span.name));
      return stage_.builder.charge_time(stage_.region(span.name),
                                        static_cast<double>(span.end_ns - span.start_ns));
    }
    leave_until(span.start_ns);
    // Nsight Systems lists a call again with its call chain, and an MPI call for each of its requests.
    if (kind == SpanKind::call && !open_.empty() && open_.back().name == span.name &&
        open_.back().correlation == span.correlation)
      return;
    const std::int64_t limit = open_.empty() ? span.end_ns : open_.back().end_ns;
    if (span.end_ns > limit) {
      stage_.job.count(Severity::warning, "Cut {} short, to end with the range in which they began.",
                       "host interval");
    }
    open_.push_back(span);
    open_.back().end_ns = std::min(span.end_ns, limit);
    const EventIndex path = thread_.enter(span.start_ns, stage_.region(span.name));
    if (span.correlation != no_correlation)
      stage_.launch_ends.add({span.correlation, process_, 0, span.start_ns, span.end_ns, index_, path});
  }

  void finish() override {
    leave_until(INT64_MAX);
    thread_.finish(end_ns_);
  }

 private:
  void leave_until(std::int64_t time_ns) {
    for (; !open_.empty() && open_.back().end_ns <= time_ns; open_.pop_back())
      thread_.leave(open_.back().end_ns);
  }

  Stage& stage_;
  ProcessIndex process_;
  ThreadIndex index_;
  ThreadBuilder<> thread_;
  std::vector<Span> open_;
  std::int64_t end_ns_ = 0;
};

/// Work on one stream may overlap. The profile and the intervals keep it whole; the trace shows the earlier.
class StreamPlayer : public LanePlayer {
 public:
  StreamPlayer(Stage& stage, const Lane& lane, const Layout::Place& place)
      : stage_(stage),
        process_(lane.process),
        index_(place.index),
        trace_(*stage.builder.trial().blocks, place.index),
        intervals_(*stage.builder.trial().blocks) {}

  void play(const Span& span) override {
    const SpanKind kind = stage_.job.names[span.name].kind;
    const EventIndex region = stage_.region(span.name);
    const EventIndex path = stage_.builder.path(no_event, region);
    intervals_.add({index_, span.start_ns, span.end_ns, region,
                    kind == SpanKind::kernel ? DeviceWork::kernel
                    : kind == SpanKind::copy ? DeviceWork::copy
                                             : DeviceWork::fill,
                    std::max<std::int64_t>(span.amount, -1)});
    ++stage_.pieces_of_work;
    if (span.correlation != no_correlation)
      stage_.launch_ends.add({span.correlation, process_, 1, span.start_ns, span.end_ns, index_, region});

    Sums& sums = sums_[path];
    sums.calls += 1;
    sums.time += static_cast<double>(span.end_ns - span.start_ns);
    if (span.amount > 0) sums.bytes += static_cast<double>(span.amount);

    if (busy_until_ >= 0 && span.start_ns > busy_until_) trace_.add(busy_until_, no_event);
    if (span.start_ns < busy_until_ && span.end_ns > span.start_ns) {
      stage_.job.count(
          Severity::info,
          "Work overlaps within a stream {}. The timeline shows the earlier piece; sums and `gpu` "
          "use both whole.",
          "time");
    }
    if (span.start_ns < busy_until_ && span.end_ns <= busy_until_) return;
    trace_.add(std::max(span.start_ns, busy_until_), path);
    busy_until_ = span.end_ns;
  }

  void finish() override {
    trace_.finish(busy_until_);
    intervals_.finish();
    const Metric time{std::string(gpu_time_metric),
                      "s",
                      1e9,
                      Clock::other,
                      true,
                      false,
                      "Time in a GPU's kernels, copies and fills"};
    const Metric bytes{.name = "GPU_BYTES", .unit = "B", .description = "Bytes that a GPU copied or filled"};
    for (const auto& [path, sums] : sums_) {
      stage_.builder.trial().calls[path].add(index_, sums.calls, 0);
      stage_.cells_of(stage_.gpu_time, time)[path].add(index_, sums.time, sums.time);
      if (sums.bytes > 0) stage_.cells_of(stage_.gpu_bytes, bytes)[path].add(index_, sums.bytes, sums.bytes);
    }
  }

 private:
  struct Sums {
    double calls = 0, time = 0, bytes = 0;
  };

  Stage& stage_;
  ProcessIndex process_;
  ThreadIndex index_;
  TraceWriter trace_;
  TimedWriter<DeviceInterval> intervals_;
  std::map<EventIndex, Sums> sums_;
  std::int64_t busy_until_ = -1;
};

class CounterPlayer : public LanePlayer {
 public:
  CounterPlayer(Stage& stage, const Layout::Place& place)
      : gauge_(*stage.builder.trial().blocks, place.index) {}

  void play(const Span& span) override { gauge_.add(span.start_ns, std::bit_cast<double>(span.amount)); }
  void finish() override { gauge_.finish(); }

 private:
  GaugeWriter gauge_;
};

std::unique_ptr<LanePlayer> player_of(Stage& stage, const Lane& lane, const Layout::Place& place) {
  if (lane.kind == LaneKind::host) return std::make_unique<HostPlayer>(stage, lane, place);
  if (lane.kind == LaneKind::stream) return std::make_unique<StreamPlayer>(stage, lane, place);
  return std::make_unique<CounterPlayer>(stage, place);
}

void play_lanes(Stage& stage, const Layout& layout) {
  std::unique_ptr<LanePlayer> player;
  LaneIndex playing = 0;
  stage.job.spans.drain([&](Span span) {
    const Lane& lane = stage.job.lanes[span.lane];
    if (!lane.is_used()) return;
    const Layout::Place& place = layout.places[span.lane];
    if (!player || span.lane != playing) {
      if (player) player->finish();
      player = player_of(stage, lane, place);
      playing = span.lane;
    }
    span.start_ns += place.shift_ns;
    if (span.end_ns == still_open) {
      span.end_ns = place.rank_last_ns;
      stage.job.count(Severity::warning, "Ended {} with the trace, since they were still open.", "range");
    } else {
      span.end_ns += place.shift_ns;
    }
    player->play(span);
  });
  if (player) player->finish();
}

void link_launches(Stage& stage) {
  TimedWriter<Link> links(*stage.builder.trial().blocks);
  std::optional<LaunchEnd> call;
  std::size_t linked = 0;
  stage.launch_ends.drain([&](const LaunchEnd& end) {
    const bool is_same = call && call->process == end.process && call->correlation == end.correlation;
    if (end.is_work == 0 && !is_same) call = end;
    if (end.is_work == 0 || !is_same || !call) return;
    links.add({.from = call->participation(), .to = end.participation(), .kind = LinkKind::launch});
    ++linked;
  });
  links.finish();
  stage.job.count(Severity::info, "The call that launched them is not known for {} of GPU work.", "piece",
                  stage.pieces_of_work - linked);
}

}  // namespace

Trial build_trial(Job& job) {
  Trial trial{.format = job.format};
  const Layout layout = lay_out(job, trial);
  Stage stage(job, trial);
  play_lanes(stage, layout);
  link_launches(stage);
  write_trace_span(*trial.blocks, 0, layout.length_ns);
  stage.builder.finish();
  if (trial.metrics.front().cells.empty()) trial.metrics.erase(trial.metrics.begin());  // no host thread

  for (const auto& [key, value] : job.metadata) trial.metadata.push_back({key, value});
  for (Note& note : job.notes()) trial.notes.push_back(std::move(note));
  return trial;
}

}  // namespace perfvault::gpu
