#include "importers/perf/importer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/common/lines.hpp"
#include "importers/common/rank_names.hpp"
#include "importers/perf/processes.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace perf {
namespace {

/// The periods of these two are nanoseconds. Modifiers and terms may follow: "cpu-clock:u".
bool is_cpu_clock(const SampledEvent& event) {
  const std::string name = event.name.substr(0, event.name.find_first_of(":/"));
  return event.has_period && (name == "cpu-clock" || name == "task-clock");
}

bool leaves_out_the_kernel(const SampledEvent& clock) {
  const std::string_view modifiers = std::string_view(clock.name).substr(clock.name.find_last_of(":/") + 1);
  return modifiers != clock.name && modifiers.find('u') != std::string_view::npos &&
         modifiers.find('k') == std::string_view::npos;
}

Metric metric_of(const SampledEvent& event) {
  if (is_cpu_clock(event))
    return sampled::clock_metric(event.name, Clock::cpu, "Sampled CPU time of a thread");
  if (event.has_period)
    return {.name = event.name.empty() ? "period" : event.name, .description = "Sum of the samples' periods"};
  // Under the event's own name, a count of samples would pass for a count of events.
  return {.name = event.name.empty() ? "samples" : "samples:" + event.name,
          .description = "Number of samples"};
}

double sum_of(const SampledThread& thread, std::size_t event) {
  const auto found = thread.values.find(event);
  if (found == thread.values.end()) return 0;
  double sum = 0;
  for (const auto& entry : found->second) sum += entry.second;
  return sum;
}

struct Span {
  double first_s = HUGE_VAL;
  double last_s = 0;

  explicit Span(const RankThreads& threads) {
    for (const SampledThread* thread : threads) {
      if (thread->pid != threads.front()->pid) continue;  // a launcher outlives its ranks
      first_s = std::min(first_s, thread->first_s);
      last_s = std::max(last_s, thread->last_s);
    }
  }
  double seconds() const { return last_s - first_s; }
};

class ScriptTrial {
 public:
  explicit ScriptTrial(Trial& trial) : trial_(trial), profile_(trial), reader_(profile_) {}

  void read(const std::vector<FileOfRank>& files, Progress* progress) {
    std::vector<Recording> recordings;
    read_ranks(files, trial_, [&](const FileOfRank& file) {
      recordings.push_back(reader_.read(file.path, progress));
      return recordings.back().hash;
    });
    if (reader_.has_stacks()) trial_.call_tree = CallTree::complete;
    add_metrics(recordings);
    for (std::size_t at = 0; at < files.size(); ++at)
      add_recording(recordings[at], files[at], files.size() > 1);
    profile_.finish();
    for (const auto& [key, value] : recordings.front().header) {
      if (key != "hostname") trial_.metadata.push_back({key, value});
    }
    trial_.metadata.push_back({"samples", std::to_string(samples_)});
    add_notes();
  }

 private:
  void add_metrics(const std::vector<Recording>& recordings) {
    const std::vector<SampledEvent>& events = reader_.events();
    if (const auto clock = std::ranges::find_if(events, is_cpu_clock); clock != events.end())
      clock_ = static_cast<std::size_t>(clock - events.begin());
    const auto shows_waits = [](const Recording& file) { return file.has_switches && file.has_rising_times; };
    if (clock_ && std::ranges::all_of(recordings, shows_waits))
      real_time_ = profile_.add_metric(sampled::real_time_metric());
    for (const SampledEvent& event : events) metrics_.push_back(profile_.add_metric(metric_of(event)));
  }

  void add_recording(const Recording& recording, const FileOfRank& file, bool is_one_of_several) {
    const Job job = job_of(recording.threads, file.rank.has_value());
    const auto host = recording.header.find("hostname");
    std::int64_t rank = file.rank.value_or(0);
    for (const RankThreads& threads : job.ranks) {
      const Span span(threads);
      std::int64_t number = 0;
      for (const SampledThread* thread : threads) {
        const std::string name = valid_utf8(trim(fmt::format("{} {}", thread->command, thread->tid)));
        trial_.threads.push_back({.name = file.rank ? fmt::format("rank {} thread {}", rank, number) : name,
                                  .rank = rank,
                                  .thread = number,
                                  .host = host != recording.header.end() ? host->second : ""});
        ++number;
        add_thread(*thread, span);
      }
      if (recording.has_rising_times) longest_span_s_ = std::max(longest_span_s_, span.seconds());
      ++rank;
      ++ranks_;
    }
    trial_.notes.insert(trial_.notes.end(), job.notes.begin(), job.notes.end());
    const std::string place = is_one_of_several ? fmt::format("{}: ", base_name(file.path)) : "";
    for (const std::string& warning : recording.warnings) warn(place + warning);
  }

  void add_thread(const SampledThread& thread, const Span& rank_span) {
    const auto index = static_cast<ThreadIndex>(trial_.threads.size() - 1);
    if (!thread.command.empty())
      trial_.metadata.push_back({"thread_name", valid_utf8(thread.command), index});
    trial_.metadata.push_back({"tid", std::to_string(thread.tid), index});
    samples_ += thread.samples;
    for (const auto& [event, values] : thread.values) {
      for (const auto& [place, value] : values) {
        add(metrics_[event], index, place, value);
        if (real_time_ && event == clock_) add(*real_time_, index, place, value);
      }
    }
    if (!clock_) return;
    const double sampled_s = sum_of(thread, *clock_) / 1e9;
    most_sampled_s_ = std::max(most_sampled_s_, sampled_s);
    if (!real_time_) return;

    const MetricIndex real_time = *real_time_;
    double left_s = rank_span.seconds() - sampled_s;
    const auto add_unsampled = [&](std::string_view region, double seconds) {
      const double nanoseconds = std::round(seconds * 1e9);
      if (!(nanoseconds > 0)) return;
      add(real_time, index, profile_.region({std::string(region)}), nanoseconds);
      left_s -= seconds;
    };
    const auto [running_s, blocked_s, preempted_s] = thread.seconds_in_state;
    add_unsampled(
        leaves_out_the_kernel(reader_.events()[*clock_]) ? sampled::kernel_region : sampled::unsampled_region,
        running_s - sampled_s);
    add_unsampled(sampled::blocked_region, blocked_s);
    add_unsampled(sampled::preempted_region, preempted_s);
    add_unsampled(sampled::not_running_region, left_s);
  }

  void add(MetricIndex metric, ThreadIndex thread, EventIndex event, double value) {
    const bool needs_path =
        trial_.call_tree == CallTree::complete && trial_.events[event].kind == EventKind::region;
    profile_.add(metric, thread, needs_path ? profile_.frame(no_event, event) : event, value);
  }

  void add_notes() {
    if (samples_ < 100 * ranks_) {
      warn(fmt::format("A rank has only {}, so shares are rough. Run longer, or raise perf record's -F.",
                       counted(samples_ / ranks_, "sample")));
    }
    if (clock_ && !real_time_ && most_sampled_s_ < 0.9 * longest_span_s_) {
      warn(fmt::format(
          "The samples span {:.3g} s, but no thread has more than {:.3g} s of them, so waits "
          "may be missing. perf record --switch-events and perf script --show-switch-events add them.",
          longest_span_s_, most_sampled_s_));
    }
    const auto lacks_period = [](const SampledEvent& event) { return !event.has_period; };
    if (std::ranges::all_of(reader_.events(), lacks_period))
      inform("The text has no periods, so each sample counts as 1. perf script -F +period prints them.");
    if (reader_.has_inlined_frames()) {
      inform(
          "perf repeats some inlined frames unmarked, which the call tree shows as a recursion. Regions "
          "count "
          "them once; perf script --no-inline leaves them out.");
    }
  }

  void warn(std::string message) { trial_.notes.push_back({Severity::warning, std::move(message)}); }
  void inform(std::string message) { trial_.notes.push_back({Severity::info, std::move(message)}); }

  Trial& trial_;
  sampled::StackProfile profile_;
  ScriptReader reader_;
  std::vector<MetricIndex> metrics_;  // by sampled event
  std::optional<std::size_t> clock_;  // the first of them that is a CPU clock
  std::optional<MetricIndex> real_time_;
  std::size_t samples_ = 0;
  std::size_t ranks_ = 0;
  double longest_span_s_ = 0;
  double most_sampled_s_ = 0;
};

/// A frame as perf itself lays it out tells the format even where the headings lack what is needed.
bool is_perf_script(std::string_view prefix) {
  constexpr std::size_t frame_indent = 17;
  std::size_t other_lines = 0;
  for (const std::string_view line : lines_of_prefix(prefix)) {
    if (trim(line).empty() || line.starts_with('#')) {
      if (line.starts_with("# perf version :")) return true;
      continue;
    }
    if (const auto heading = parse_heading(line)) {
      const std::string_view rest = trim(heading->rest);
      // Other logs have times too, and prose after them.
      if (rest.empty() || rest.starts_with(record_mark) || frame_of_heading(heading->rest) ||
          heading->event.find(':') != std::string_view::npos) {
        return true;
      }
    }
    if (const auto frame = frame_of_line(line); frame && line.starts_with('\t')) {
      if (line.size() - frame->size() == frame_indent) return true;
    }
    if (++other_lines > 20) break;
  }
  return false;
}

bool claim_script(Source& source) { return claim_file_or_ranks(source, is_perf_script); }

Trial read_script(const Source& source, const ImportOptions& options) {
  Trial trial{.format = "perf"};
  ScriptTrial(trial).read(files_by_rank(source, is_perf_script), options.progress);
  return trial;
}

}  // namespace
}  // namespace perf

const Importer perf_importer{"the text of `perf script`", perf::claim_script, perf::read_script};

}  // namespace perfvault
