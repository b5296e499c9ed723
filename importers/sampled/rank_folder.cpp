#include "importers/sampled/rank_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "importers/common/input.hpp"
#include "importers/papi/library.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::sampled {
namespace {

/// A rank has several files if a script launched several programs.
using Launches = std::span<const RankFile>;

double sampled_cpu_ns(const RankFile& file) {
  double sum = 0;
  for (const ThreadSamples& thread : file.samples.threads) {
    for (const auto& entry : thread.cpu_ns) sum += entry.second;
  }
  return sum;
}

bool has_samples(const RankFile& file) { return !file.samples.threads.empty(); }

class RankTrial {
 public:
  RankTrial(Trial& trial, bool sampled) : trial_(trial), profile_(trial), sampled_(sampled) {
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

  void add_samples(const RankFile& file, ThreadIndex index) {
    const Samples& samples = file.samples;
    std::vector<EventIndex> regions;
    for (const Function& function : samples.functions) regions.push_back(profile_.region(function));
    std::vector<EventIndex> paths;
    for (const StackNode& node : samples.nodes) {
      const EventIndex parent = node.parent < 0 ? no_event : paths[static_cast<std::size_t>(node.parent)];
      paths.push_back(profile_.frame(parent, regions[node.function]));
    }
    for (const ThreadSamples& thread : samples.threads) {
      double alive_ns = thread.blocked_ns + thread.preempted_ns;
      for (const auto& [node, time] : thread.cpu_ns) {
        profile_.add(real_time_, index, paths[node], time);
        profile_.add(cpu_time_, index, paths[node], time);
        alive_ns += time;
      }
      add_wait(index, blocked_region, thread.blocked_ns);
      add_wait(index, preempted_region, thread.preempted_ns);
      add_wait(index, not_running_region, file.wall_ns - alive_ns);
      ++index;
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
    const auto figure = [&](double value) { return file.finished ? value : unknown; };
    add(clock_metric("rank_time", Clock::other, "Wall-clock time of a rank"), file.wall_ns);
    add(clock_metric("user_time", Clock::other, "CPU time of a rank outside the kernel"),
        figure(file.user_ns));
    add(clock_metric("system_time", Clock::other, "CPU time of a rank in the kernel"),
        figure(file.system_ns));
    add({.name = "page_faults", .description = "Page faults of a rank"}, figure(file.page_faults));
    for (const auto& [name, count] : file.counts) add(papi::counter_metric(name), count);
  }

  Trial& trial_;
  StackProfile profile_;
  bool sampled_;
  MetricIndex real_time_ = 0;
  MetricIndex cpu_time_ = 0;
  std::map<std::string, MetricIndex> figures_;
  Column peaks_;
  double longest_ns_ = 0;
};

std::string rank_list(const std::vector<std::int64_t>& ranks) {
  return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks", ranges(ranks));
}

/// Warns of the ranks for which `applies`, if there are any. The text has {} for them.
void warn_of(Trial& trial, const std::vector<RankFile>& files,
             const std::function<bool(const RankFile&)>& applies, std::string_view text) {
  std::vector<std::int64_t> ranks;
  for (const RankFile& file : files) {
    if (applies(file) && (ranks.empty() || ranks.back() != file.rank)) ranks.push_back(file.rank);
  }
  if (ranks.empty()) return;
  trial.notes.push_back({Severity::warning, std::string(text).replace(text.find("{}"), 2, rank_list(ranks))});
}

void note_missing_ranks(Trial& trial, const std::vector<RankFile>& files) {
  std::vector<std::int64_t> missing;
  std::int64_t expected = 0;
  std::int64_t ranks = 0;
  for (const RankFile& file : files) {
    for (; expected < file.rank; ++expected) missing.push_back(expected);
    expected = file.rank + 1;
    ranks = std::max(ranks, file.ranks);
  }
  for (; expected < ranks; ++expected) missing.push_back(expected);
  if (missing.empty()) return;
  trial.notes.push_back(
      {Severity::warning,
       fmt::format(
           "Nothing came from {}, so totals and balance cover the others only. A rank leaves no file if "
           "it is killed by SIGKILL, is not wrapped, or runs on a node that does not see the folder.",
           rank_list(missing))});
}

void note_gaps(Trial& trial, const std::vector<RankFile>& files) {
  note_missing_ranks(trial, files);
  std::set<std::string> problems;
  std::set<std::string> counters;
  std::map<std::int64_t, int> launches;
  for (const RankFile& file : files) {
    if (!has_samples(file)) problems.insert(file.problem);
    for (const auto& entry : file.counts) counters.insert(entry.first);
    ++launches[file.rank];
  }
  const auto warn = [&](const auto& applies, std::string_view text) { warn_of(trial, files, applies, text); };
  for (const std::string& problem : problems) {
    warn([&](const RankFile& file) { return !has_samples(file) && file.problem == problem; },
         "The functions, threads and waits of {} are unknown, since " + problem + ".");
  }
  warn([&](const RankFile& file) { return file.counts.size() < counters.size(); },
       "Some counters are missing on {}, so their sums are too low.");
  warn([&](const RankFile& file) { return launches[file.rank] > 1; },
       "Several launches of {} are added up, as if they had run one after the other.");
  warn([](const RankFile& file) { return !file.finished; },
       "The samples of {} end where a signal came: the rank was killed before it could write more.");
  warn([](const RankFile& file) { return file.finished && file.status != 0; },
       "The program did not end with status 0 on {}.");
  warn(
      [](const RankFile& file) { return file.samples.lost_records > 0; },
      "The kernel dropped records of {}, so some time is unsampled or misplaced. Lower --frequency, or raise "
      "`ulimit -l`.");
  warn(
      [](const RankFile& file) {
        // A process's end, when its memory is given back, is not seen.
        return has_samples(file) && sampled_cpu_ns(file) + 1e8 < 0.9 * file.user_ns;
      },
      "The sampler did not see all the CPU time of {}; a set-user-ID program cannot be sampled.");
}

/// Shares rest on counts, and a share of 10% needs some 100 samples to be known within a third.
void note_few_samples(Trial& trial, const std::vector<RankFile>& files) {
  double taken = 0;
  for (const RankFile& file : files) taken += static_cast<double>(file.samples.taken);
  taken /= static_cast<double>(files.size());
  if (taken >= 100) return;
  trial.notes.push_back(
      {Severity::warning, fmt::format("A rank has only {:.0f} samples on average, so shares are rough. Run "
                                      "longer, or raise --frequency.",
                                      taken)});
}

bool claim_rank_folder(Source& source) {
  if (source.is_folder) return !rank_files_in(source.path).empty();
  if (!looks_like_rank_file(source.prefix)) return false;
  if (source.path.find(rank_file_ending) != std::string::npos && !rank_files_in(source.folder).empty()) {
    source.path = source.folder;
    source.is_folder = true;
  }
  return true;
}

Trial read_rank_folder(const Source& source, const ImportOptions&) {
  return read_rank_files(source.is_folder ? rank_files_in(source.path) : std::vector{source.path});
}

}  // namespace

std::vector<std::string> rank_files_in(const std::string& folder) {
  std::vector<std::string> paths;
  for (const std::string& name : list_folder(folder)) {
    const bool is_whole =
        name.ends_with(rank_file_ending) || name.ends_with(std::string(rank_file_ending) + ".gz");
    if (is_whole && name.starts_with("rank")) paths.push_back(folder + "/" + name);
  }
  return paths;
}

Trial read_rank_files(const std::vector<std::string>& paths) {
  std::vector<RankFile> files(paths.size());
  std::vector<std::string> hashes(paths.size());
  parallel_for(paths.size(), [&](std::size_t index) {
    reading(base_name(paths[index]), [&] {
      const FileBytes file(paths[index]);
      files[index] = parse_rank_file(file.bytes());
      hashes[index] = hash_bytes(file.bytes());
    });
  });
  Trial trial = trial_of_ranks(std::move(files));
  trial.content_hash = hash_bytes(join(hashes, " "));
  return trial;
}

Trial trial_of_ranks(std::vector<RankFile> files) {
  std::ranges::stable_sort(files, {}, &RankFile::rank);
  Trial trial{.format = "record",
              .started_us = std::ranges::min(files, {}, &RankFile::started_us).started_us};
  const bool sampled = std::ranges::any_of(files, has_samples);
  RankTrial builder(trial, sampled);
  for (auto first = files.cbegin(); first != files.cend();) {
    const auto last = std::ranges::upper_bound(first, files.cend(), first->rank, {}, &RankFile::rank);
    builder.add_rank({&*first, static_cast<std::size_t>(last - first)});
    first = last;
  }
  builder.finish();
  note_gaps(trial, files);
  if (sampled) {
    note_few_samples(trial, files);
    trial.metadata.push_back({"sampling_frequency", std::to_string(files.front().frequency)});
  }
  return trial;
}

const Importer rank_folder_importer{"the folder that `perfvault wrap --folder` wrote", claim_rank_folder,
                                    read_rank_folder};

}  // namespace perfvault::sampled
