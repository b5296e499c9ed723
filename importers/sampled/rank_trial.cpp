#include "importers/sampled/rank_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "importers/papi/library.hpp"
#include "importers/sampled/rank_notes.hpp"
#include "schema/limits.hpp"
#include "schema/rules/thread_roles.hpp"

namespace perfvault::sampled {
namespace {

/// A rank has several files if a script launched several programs.
using Launches = std::span<const RankFile>;

class RankTrial {
 public:
  /// The threads that `is_helper` marks keep their CPU time, and not their waits.
  RankTrial(Trial& trial, bool sampled, std::vector<bool> is_helper)
      : trial_(trial), profile_(trial), sampled_(sampled), is_helper_(std::move(is_helper)) {
    trial.call_tree = CallTree::complete;
    if (!sampled) return;
    real_time_ = profile_.add_metric(real_time_metric());
    cpu_time_ = profile_.add_metric(clock_metric("cpu_time", Clock::cpu, "Sampled CPU time of a thread"));
  }

  void add_rank(Launches launches) {
    const auto first = static_cast<ThreadIndex>(trial_.threads.size());
    add_threads(launches);
    double wall_ns = 0;
    double peak = 0;
    for (const RankFile& file : launches) {
      add_samples(file, first);
      add_figures(file, first);
      wall_ns += file.wall_ns;
      peak = std::max(peak, file.peak_bytes);
    }
    longest_ns_ = std::max(longest_ns_, wall_ns);
    if (peak > 0) peaks_.add(first, peak, peak);
  }

  void finish() {
    const EventIndex path = profile_.root(command_region);
    const EventIndex region = trial_.events[path].region;
    profile_.finish();
    const auto add = [&](Metric metric, const Column& column) {
      trial_.metrics.push_back({std::move(metric), {{region, column}, {path, column}}});
    };
    if (!sampled_) {
      // Ranks spin while they wait, so their times are alike whatever the balance: `time` has no threads.
      Metric wall = clock_metric("wall_time", Clock::wall, "Wall-clock time of the longest rank");
      wall.sums_only = true;
      add(std::move(wall), {{whole_trial}, {longest_ns_}, {longest_ns_}});
      trial_.metrics.back().total_max = longest_ns_;
    }
    if (peaks_.size() == 0) return;
    add({.name = "peak_memory",
         .unit = "B",
         .additive = false,
         .description = "Largest resident memory of any one of a rank's processes"},
        peaks_);
  }

 private:
  void add_threads(Launches launches) {
    const RankFile& file = *std::ranges::max_element(
        launches, {}, [](const RankFile& launch) { return launch.samples.threads.size(); });
    const std::vector<ThreadSamples> unsampled(1);
    const std::vector<ThreadSamples>& threads = has_samples(file) ? file.samples.threads : unsampled;
    std::int64_t number = 0;
    for (const ThreadSamples& thread : threads) {
      const auto index = static_cast<ThreadIndex>(trial_.threads.size());
      limits::threads.check(index);
      std::string name = fmt::format("rank {}", file.rank);
      if (threads.size() > 1) name += fmt::format(" thread {}", number);
      trial_.threads.push_back(
          {.name = std::move(name), .rank = file.rank, .thread = number++, .host = file.host});
      if (!thread.name.empty()) trial_.metadata.push_back({"thread_name", thread.name, index});
      const std::string& cpus = thread.cpus.empty() ? file.cpus : thread.cpus;
      if (!cpus.empty()) trial_.metadata.push_back({"Cpus_allowed_list", cpus, index});
    }
  }

  /// By node. Only those that lead to a value that is kept become paths.
  std::vector<EventIndex> add_paths(const Samples& samples, ThreadIndex index) {
    std::vector<bool> is_used(samples.nodes.size());
    for (const ThreadSamples& thread : samples.threads) {
      for (const auto& entry : thread.cpu_ns) is_used[entry.first] = true;
      if (!keeps_waits(index++)) continue;
      for (const auto& entry : thread.blocked_ns) is_used[entry.first] = true;
    }
    for (std::size_t node = is_used.size(); node-- > 0;) {
      const std::int64_t parent = samples.nodes[node].parent;
      if (is_used[node] && parent >= 0) is_used[static_cast<std::size_t>(parent)] = true;
    }
    std::vector<EventIndex> regions(samples.functions.size(), no_event);
    std::vector<EventIndex> paths(is_used.size(), no_event);
    for (std::size_t node = 0; node < paths.size(); ++node) {
      if (!is_used[node]) continue;
      const auto [parent, function] = samples.nodes[node];
      if (regions[function] == no_event) regions[function] = profile_.region(samples.functions[function]);
      paths[node] =
          profile_.frame(parent < 0 ? no_event : paths[static_cast<std::size_t>(parent)], regions[function]);
    }
    return paths;
  }

  bool keeps_waits(ThreadIndex thread) const { return is_helper_.empty() || !is_helper_[thread]; }

  void add_samples(const RankFile& file, ThreadIndex first) {
    const std::vector<EventIndex> paths = add_paths(file.samples, first);
    for (const ThreadSamples& thread : file.samples.threads) {
      const ThreadIndex index = first++;
      double alive_ns = thread.preempted_ns;
      for (const auto& [node, time] : thread.cpu_ns) {
        profile_.add(real_time_, index, paths[node], time);
        profile_.add(cpu_time_, index, paths[node], time);
        alive_ns += time;
      }
      if (!keeps_waits(index)) continue;
      for (const auto& [node, time] : thread.blocked_ns) {
        profile_.add(real_time_, index, paths[node], time);
        alive_ns += time;
      }
      add_wait(index, preempted_region, thread.preempted_ns);
      add_wait(index, not_running_region, file.wall_ns - alive_ns);
    }
  }

  void add_wait(ThreadIndex thread, std::string_view region, double time) {
    if (time > 0) profile_.add(real_time_, thread, profile_.root(region), time);
  }

  void add_figures(const RankFile& file, ThreadIndex thread) {
    const auto add = [&](Metric metric, double value) {
      const auto [entry, is_new] = figures_.try_emplace(metric.name);
      if (is_new) entry->second = profile_.add_metric(std::move(metric));
      profile_.add(entry->second, thread, profile_.root(command_region), value);
    };
    add(clock_metric("rank_time", Clock::other, "Wall-clock time of a rank"), file.wall_ns);
    if (!file.finished) return;
    add(clock_metric("user_time", Clock::other, "CPU time of a rank outside the kernel"), file.user_ns);
    add(clock_metric("system_time", Clock::other, "CPU time of a rank in the kernel"), file.system_ns);
    add({.name = "page_faults", .description = "Page faults of a rank"}, file.page_faults);
    for (const auto& [name, count] : file.counts) add(papi::counter_metric(name), count);
  }

  Trial& trial_;
  StackProfile profile_;
  bool sampled_;
  std::vector<bool> is_helper_;
  MetricIndex real_time_ = 0;
  MetricIndex cpu_time_ = 0;
  std::map<std::string, MetricIndex> figures_;
  Column peaks_;
  double longest_ns_ = 0;
};

Trial build_from_ranks(const std::vector<RankFile>& files, std::vector<bool> is_helper) {
  Trial trial{.format = "record",
              .started_us = std::ranges::min_element(files, {}, &RankFile::started_us)->started_us};
  RankTrial builder(trial, std::ranges::any_of(files, has_samples), std::move(is_helper));
  for (auto first = files.begin(); first != files.end();) {
    const auto last = std::ranges::upper_bound(first, files.end(), first->rank, {}, &RankFile::rank);
    builder.add_rank({&*first, static_cast<std::size_t>(last - first)});
    first = last;
  }
  builder.finish();
  return trial;
}

/// By thread: whether it is neither a processor nor its rank's main thread.
std::vector<bool> find_helpers(Trial& trial) {
  assign_roles(trial, std::vector<bool>(trial.threads.size(), true), &trial.metrics.front());
  std::vector<bool> is_helper;
  for (const Thread& thread : trial.threads)
    is_helper.push_back(!thread.is_processor() && thread.thread != 0);
  return is_helper;
}

}  // namespace

Trial trial_of_ranks(std::vector<RankFile> files) {
  std::ranges::stable_sort(files, {}, &RankFile::rank);
  Trial trial = build_from_ranks(files, {});
  if (std::ranges::any_of(files, has_samples)) {
    // The sleep of a library's helper threads would be most of the total, and dilute every share.
    std::vector<bool> is_helper = find_helpers(trial);
    if (std::ranges::count(is_helper, true) > 0) trial = build_from_ranks(files, std::move(is_helper));
    trial.metadata.push_back({"sampling_frequency", std::to_string(files.front().frequency)});
  }
  add_rank_notes(trial, files);
  return trial;
}

}  // namespace perfvault::sampled
