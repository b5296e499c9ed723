#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <set>

#include "importers/common/lines.hpp"
#include "importers/common/rank_names.hpp"
#include "importers/gpu/json_stream.hpp"
#include "importers/gpu/readers.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::gpu {
namespace {

/// Copies that ROCm's HSA layer traced name no device.
constexpr std::int64_t unknown_device = -1;

bool is_any_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

/// The capitalised categories are those of 2021.
std::optional<SpanKind> kind_in_kineto(std::string_view category) {
  if (is_any_of(category, {"cpu_op", "user_annotation", "Operator"})) return SpanKind::range;
  if (is_any_of(category, {"cuda_runtime", "cuda_driver", "xpu_runtime", "xpu_driver", "Runtime"}))
    return SpanKind::call;
  if (is_any_of(category, {"kernel", "Kernel"})) return SpanKind::kernel;
  if (is_any_of(category, {"gpu_memcpy", "Memcpy"})) return SpanKind::copy;
  if (is_any_of(category, {"gpu_memset", "Memset"})) return SpanKind::fill;
  return std::nullopt;
}

std::int64_t time_of(const JsonRecord& event, std::string_view key) {
  const std::string_view text = event.text(key);
  if (const auto time = nanoseconds_in(text)) return checked_time(*time);
  throw Error(text.empty()
                  ? fmt::format("the event has no \"{}\"", key)
                  : fmt::format("its \"{}\" is {}, which is not a time in microseconds", key, excerpt(text)));
}

class ChromeReader {
 public:
  ChromeReader(const std::string& path, Job& job, Progress* progress)
      : job_(job),
        json_(path, progress),
        first_process_(job.processes.size()),
        first_lane_(job.lanes.size()) {}

  std::string read() {
    if (json_.peek() == '{') {
      json_.read_object([&](const std::string& key) { read_member(key); });
    } else if (read_events(true)) {
      job_.count(Severity::warning,
                 "The array of events is not closed in {}, so the run's end may be missing.", "file");
    }
    std::string hash = json_.finish();
    finish();
    return hash;
  }

 private:
  /// A pair of `pid` and `tid`.
  struct Track {
    std::string pid, tid, name;
    std::optional<std::int64_t> rank;  // in a merged file
    std::optional<LaneIndex> lane;
    std::vector<Span> begun;
    bool has_operators = false;
    Thread thread;  // as perfvault exported it
  };

  void read_member(const std::string& key) {
    if (key == "traceEvents") {
      read_events(false);
    } else if (key == "baseTimeNanoseconds") {
      zero_ns_ = checked_time(parse_integer(json_.read_scalar()).value_or(0));
    } else if (key == "distributedInfo") {
      json_.read_record({}, [&](const JsonRecord& info) {
        rank_ = info.integer("rank");
        if (!job_.ranks) job_.ranks = info.integer("world_size");
        for (const char* item : {"backend", "world_size", "nccl_version"})
          job_.describe(item, info.text(item));
      });
    } else if (key == "deviceProperties") {
      json_.read_record({2, true},
                        [&](const JsonRecord& devices) { job_.describe("gpu", devices.text("name")); });
    } else if (key == "otherData") {
      json_.read_record({}, [&](const JsonRecord& data) {
        if (!data.text("trial").empty() && data.integer("start_ns")) is_own_export_ = true;
      });
    } else if (is_any_of(key, {"cuda_runtime_version", "cuda_driver_version", "hip_runtime_version"})) {
      job_.describe(key, json_.read_scalar());
    } else {
      json_.skip();
    }
  }

  bool read_events(bool may_stay_open) {
    return json_.read_records(
        {.levels = 2}, [&](const JsonRecord& event) { read_event(event); }, may_stay_open);
  }

  void read_event(const JsonRecord& event) {
    const std::string_view phase = event.text("ph");
    switch (phase.size() == 1 ? phase[0] : ' ') {
      case 'X':
        return read_interval(event);
      case 'B':
        return begin(event);
      case 'E':
        return end(event);
      case 'C':
        return read_counter(event);
      case 'M':
        return read_label(event);
      case 'b':
      case 'S':
        return job_.count(Severity::info, "Left out {}, which belong to no thread.", "asynchronous range");
      case 'P':
        return job_.count(Severity::info, "Left out {}.", "sample event");
      default:  // instants and arrows
        return;
    }
  }

  Track& track_of(const JsonRecord& event) {
    const std::string_view pid = event.text("pid"), tid = event.text("tid");
    const auto rank = has_operators_ ? event.integer("args", "rank") : std::nullopt;
    // Files may be merged without new pids, and ranks on two hosts may have the same one.
    if (recent_ == nullptr || recent_->pid != pid || recent_->tid != tid || recent_->rank != rank) {
      const auto [entry, is_new] = tracks_.try_emplace({std::string(pid), std::string(tid), rank});
      if (is_new) entry->second = {.pid = std::string(pid), .tid = std::string(tid), .rank = rank};
      limits::threads.check(tracks_.size());
      recent_ = &entry->second;
    }
    return *recent_;
  }

  LaneIndex lane_of(Track& track) {
    if (!track.lane) {
      track.lane =
          job_.add_lane({.id = parse_integer(track.tid).value_or(0), .is_main = track.pid == track.tid});
    }
    return *track.lane;
  }

  /// A GPU profiler's file is of one process, unless it was merged.
  ProcessIndex profiled_process(std::optional<std::int64_t> rank = {}) {
    const auto [entry, is_new] = profiled_.try_emplace(rank);
    if (is_new) entry->second = job_.add_process({.rank = rank});
    return entry->second;
  }

  ProcessIndex plain_process(const std::string& pid) {
    const auto [entry, is_new] = plain_.try_emplace(pid);
    if (is_new) {
      entry->second =
          job_.add_process({.id = parse_integer(pid).value_or(0), .rank = rank_in_name(process_names_[pid])});
    }
    return entry->second;
  }

  void read_label(const JsonRecord& event) {
    const std::string_view what = event.text("name"), name = event.text("args", "name");
    if (what == "process_name") process_names_[std::string(event.text("pid"))] = name;
    if (what != "thread_name") return;
    Track& track = track_of(event);
    track.name = trim(name);
    const std::string_view kind = event.text("args", "kind");
    track.thread = {.name = track.name,
                    .kind = kind == "gpu"      ? ThreadKind::gpu
                            : kind == "worker" ? ThreadKind::worker
                                               : ThreadKind::cpu,
                    .device = std::string(event.text("args", "device"))};
  }

  void read_interval(const JsonRecord& event) {
    const std::string_view category = event.text("cat"), name = event.text("name");
    if (category.empty() && read_rocprof_interval(event)) return;
    if (category == "python_function") return job_.count(Severity::info, "Left out {}.", "Python frame");
    // These lie on a GPU's lanes, or around everything, and are no work.
    if (is_any_of(category, {"gpu_user_annotation", "cuda_sync"}) ||
        (category == "overhead" && has_operators_) ||
        (category == "Trace" && name.starts_with("PyTorch Profiler")))
      return;

    Span span{.start_ns = time_of(event, "ts")};
    // Chrome writes an interval that never ended without a duration.
    span.end_ns = event.text("dur").empty() ? still_open : span.start_ns + time_of(event, "dur");
    auto kind = kind_in_kineto(category);
    const auto correlation = event.integer("args", "correlation");
    const auto stream = kind >= SpanKind::kernel ? event.integer("args", "stream") : std::nullopt;
    // Other tools have categories such as "kernel" and "Operator" too.
    if (!stream && !correlation && !is_any_of(category, {"cpu_op", "user_annotation"}) &&
        event.text("args", "External id").empty())
      kind.reset();
    has_operators_ = has_operators_ || kind.has_value();

    span.name = job_.name(name, kind.value_or(SpanKind::range));
    if (kind >= SpanKind::call) span.correlation = correlation.value_or(no_correlation);
    if (kind >= SpanKind::kernel) {
      span.lane = job_.stream_lane(profiled_process(event.integer("args", "rank")),
                                   event.integer("args", "device").value_or(event.integer("pid").value_or(0)),
                                   "stream", stream.value_or(event.integer("tid").value_or(0)));
      span.amount = event.integer("args", "bytes").value_or(-1);
      // Kineto gives the time 0 to work for which the driver had no times.
      if (span.start_ns == 0 && span.end_ns == 0)
        return job_.count(Severity::warning, "Left out {} of GPU work without times.", "piece");
    } else {
      Track& track = track_of(event);
      track.has_operators = track.has_operators || kind.has_value();
      span.lane = lane_of(track);
    }
    job_.add(span);
  }

  /// rocprof's `pid` is a section of its picture, which `process_name` explains.
  bool read_rocprof_interval(const JsonRecord& event) {
    const auto start = event.integer("args", "BeginNs"), stop = event.integer("args", "EndNs");
    if (!start || !stop) return false;
    is_rocprof_ = true;
    const std::string_view section = process_names_[std::string(event.text("pid"))],
                           name = event.text("name");
    if (section.find("Barriers") != std::string_view::npos || name == "<barrier packet>") return true;
    Span span{.start_ns = *start, .end_ns = checked_time(*stop)};
    const bool is_copy = section.ends_with("COPY");
    if (const std::size_t gpu = section.find("GPU"); is_copy || gpu != std::string_view::npos) {
      auto device = event.integer("args", "gpu-id");
      if (!device) device = event.integer("args", "dev-id");
      if (!device && !is_copy) device = parse_integer(section.substr(gpu + 3));
      span.lane =
          job_.stream_lane(profiled_process(), device.value_or(unknown_device),
                           device ? "queue" : "copy engine", event.integer("args", "queue-id").value_or(0));
      const bool copies = is_copy || name.starts_with("CopyHostTo") || name.starts_with("CopyDeviceTo");
      span.name = name == "FillBuffer" ? job_.name(name, SpanKind::fill)
                  : copies ? job_.name(name.starts_with("async-copy") ? "async-copy" : name, SpanKind::copy)
                           : job_.name(name, SpanKind::kernel);
    } else {
      span.lane = job_.host_lane(profiled_process(),
                                 event.integer("args", "tid").value_or(event.integer("tid").value_or(0)));
      span.name = job_.name(name, section.ends_with("API") ? SpanKind::call : SpanKind::range);
    }
    job_.add(span);
    return true;
  }

  void begin(const JsonRecord& event) {
    Track& track = track_of(event);
    limits::nesting.check(track.begun.size() + 1);
    const NameIndex name = job_.name(event.text("name"), SpanKind::range);
    track.begun.push_back({.lane = lane_of(track),
                           .name = name,
                           .start_ns = time_of(event, "ts"),
                           .end_ns = still_open,
                           .order = job_.next_order()});
    if (!is_own_export_) return;
    // A function is communication only on its paths under an MPI call, which the rules find again.
    auto activity = std::optional(from_word<Activity>(event.text("cat")));
    if (activity == Activity::working && track.thread.kind != ThreadKind::worker) activity.reset();
    std::optional<Activity>& stated = job_.names[name].activity;
    if (named_before_.insert(name).second) stated = activity;
    if (stated != activity) stated.reset();
  }

  void end(const JsonRecord& event) {
    std::vector<Span>& begun = track_of(event).begun;
    if (begun.empty()) return job_.count(Severity::warning, "Left out {} of ranges that never began.", "end");
    begun.back().end_ns = time_of(event, "ts");
    job_.add(begun.back());
    begun.pop_back();
  }

  void read_counter(const JsonRecord& event) {
    const std::int64_t time = time_of(event, "ts");
    for (const JsonRecord::Field& field : event.fields) {
      const double value = field.parent == "args" ? number_in(field.text) : unknown;
      if (std::isnan(value)) continue;
      std::string label(event.text("name"));
      for (const std::string_view part : {event.text("id"), field.key}) {
        if (!part.empty() && part != "value") label.append(" ").append(part);
      }
      const auto [entry, is_new] = counters_.try_emplace({std::string(event.text("pid")), label});
      if (is_new) entry->second = job_.add_lane({.kind = LaneKind::counter, .label = label});
      job_.add({.lane = entry->second,
                .start_ns = time,
                .end_ns = time,
                .amount = std::bit_cast<std::int64_t>(value)});
    }
  }

  /// Only now is it known who wrote the file, and so what a `pid` is.
  void finish() {
    const bool is_profiled = has_operators_ || is_rocprof_;
    for (auto& [key, track] : tracks_) {
      if (!track.lane) continue;
      for (const Span& span : track.begun) job_.add(span);
      const ProcessIndex process = is_profiled ? profiled_process(track.rank) : plain_process(track.pid);
      Lane& lane = job_.lanes[*track.lane];
      lane.process = process;
      lane.label = track.name;
      if (is_own_export_) {
        lane.thread = track.thread;
        lane.is_main = false;
      }
      if (is_profiled && !track.has_operators) {
        lane.kind = LaneKind::left_out;
        job_.count(Severity::info, "Left out {} without operators, calls or GPU work.", "lane");
      }
    }
    for (const auto& [key, lane] : counters_) {
      const ProcessIndex process = !is_profiled        ? plain_process(key.first)
                                   : profiled_.empty() ? profiled_process()
                                                       : profiled_.begin()->second;
      job_.lanes[lane].process = process;
    }
    for (Process& process : std::span(job_.processes).subspan(first_process_)) {
      process.zero_ns = zero_ns_;
      if (!process.rank) process.rank = rank_;
    }
    if (is_rocprof_) place_copies();
    job_.format = has_operators_ ? "kineto" : is_rocprof_ ? "rocprof" : "chrome";
    job_.traces_calls_only = is_profiled;
  }

  /// With one GPU, copies that name no device are its own.
  void place_copies() {
    const std::string nameless = std::to_string(unknown_device);
    const std::span lanes = std::span(job_.lanes).subspan(first_lane_);
    std::set<std::string> devices;
    for (const Lane& lane : lanes) {
      if (lane.kind == LaneKind::stream && lane.thread.device != nameless) devices.insert(lane.thread.device);
    }
    for (Lane& lane : lanes) {
      if (lane.thread.device == nameless)
        lane.thread.device = devices.size() == 1 ? *devices.begin() : "unknown";
    }
  }

  Job& job_;
  JsonStream json_;
  std::size_t first_process_, first_lane_;
  std::map<std::tuple<std::string, std::string, std::optional<std::int64_t>>, Track> tracks_;
  Track* recent_ = nullptr;
  std::map<std::pair<std::string, std::string>, LaneIndex> counters_;
  std::map<std::string, std::string> process_names_;
  std::map<std::optional<std::int64_t>, ProcessIndex> profiled_;
  std::map<std::string, ProcessIndex> plain_;
  std::set<NameIndex> named_before_;
  std::optional<std::int64_t> rank_;
  std::int64_t zero_ns_ = 0;
  bool has_operators_ = false;  // or any other of Kineto's categories
  bool is_rocprof_ = false, is_own_export_ = false;
};

}  // namespace

std::optional<std::int64_t> nanoseconds_in(std::string_view microseconds) {
  const bool is_negative = microseconds.starts_with('-');
  std::string_view digits = microseconds.substr(is_negative ? 1 : 0);
  std::int64_t exponent = 3;
  const auto is_mark = [](char letter) { return letter == 'e' || letter == 'E'; };
  if (const auto mark = std::ranges::find_if(digits, is_mark); mark != digits.end()) {
    std::string_view power(mark + 1, digits.end());
    if (power.starts_with('+')) power.remove_prefix(1);
    const auto value = parse_integer(power);
    if (!value || *value < -400 || *value > 400) return std::nullopt;
    exponent += *value;
    digits = {digits.begin(), mark};
  }
  if (digits.empty() || digits == ".") return std::nullopt;

  const std::size_t point = std::min(digits.find('.'), digits.size());
  std::int64_t places = static_cast<std::int64_t>(point) + exponent;  // left before the nanoseconds' point
  std::int64_t time = 0;
  constexpr std::int64_t most = INT64_MAX / 10 - 1;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    if (at == point) continue;
    const int digit = digits[at] - '0';
    if (digit < 0 || digit > 9 || (places > 0 && time > most)) return std::nullopt;
    if (places > 0) time = time * 10 + digit;
    if (places-- == 0 && digit >= 5) ++time;
  }
  for (; places > 0; --places) {
    if (time > most) return std::nullopt;
    time *= 10;
  }
  return is_negative ? -time : time;
}

std::optional<FileIdentity> identify_chrome(const std::string& /*path*/, std::string_view prefix) {
  prefix = trim(without_byte_order_mark(prefix));
  const auto has = [&](std::string_view text) { return prefix.find(text) != std::string_view::npos; };
  if (prefix.starts_with('[')) {
    return has("\"ph\"") && (has("\"ts\"") || has("\"pid\"")) ? std::optional(FileIdentity{}) : std::nullopt;
  }
  // A large job's process groups may fill the prefix.
  if (!prefix.starts_with('{') ||
      !(has("\"traceEvents\"") || (has("\"schemaVersion\"") && has("\"distributedInfo\""))))
    return std::nullopt;
  const std::string_view info = prefix.substr(std::min(prefix.find("\"distributedInfo\""), prefix.size()));
  const std::string_view head = info.substr(0, info.find("\"traceEvents\""));
  return FileIdentity{.rank = parse_integer(value_in_prefix(head, "rank")),
                      .ranks = parse_integer(value_in_prefix(head, "world_size"))};
}

std::string read_chrome(const std::string& path, Job& job, Progress* progress) {
  return ChromeReader(path, job, progress).read();
}

}  // namespace perfvault::gpu
