#include "importers/sampled/rank_notes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "schema/base/text.hpp"

namespace perfvault::sampled {
namespace {

double sampled_cpu_ns(const RankFile& file) {
  double sum = 0;
  for (const ThreadSamples& thread : file.samples.threads) {
    for (const auto& entry : thread.cpu_ns) sum += entry.second;
  }
  return sum;
}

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
           "all its processes get SIGKILL, if it is not wrapped, or if its node does not see the folder "
           "(--folder).",
           rank_list(missing))});
}

void note_gaps(Trial& trial, const std::vector<RankFile>& files) {
  std::set<std::string> problems;
  std::set<std::string> counters;
  std::map<std::int64_t, int> launches;
  for (const RankFile& file : files) {
    if (!has_samples(file) || !file.problem.empty()) problems.insert(file.problem);
    for (const auto& entry : file.counts) counters.insert(entry.first);
    ++launches[file.rank];
  }
  const auto warn = [&](const auto& applies, std::string_view text) { warn_of(trial, files, applies, text); };
  for (const std::string& problem : problems) {
    warn([&](const RankFile& file) { return !has_samples(file) && file.problem == problem; },
         "The functions, threads and waits of {} are unknown, since " + problem + ".");
    warn(
        [&](const RankFile& file) {
          return has_samples(file) && !problem.empty() && file.problem == problem;
        },
        "The samples of {} cover only a part of the run, since " + problem + ".");
  }
  warn([&](const RankFile& file) { return file.finished && file.counts.size() < counters.size(); },
       "Some counters are missing on {}, so their sums are too low.");
  warn([&](const RankFile& file) { return launches[file.rank] > 1; },
       "Several launches of {} are added up, as if they had run one after the other.");
  warn([](const RankFile& file) { return !file.finished; },
       "SIGKILL ended {}. The samples up to then are kept, but user_time, system_time, page_faults, "
       "peak_memory and counters leave that part out.");
  warn([](const RankFile& file) { return file.finished && file.status != 0; },
       "The program did not end with status 0 on {}.");
  warn(
      [](const RankFile& file) {
        // One lost switch can make a long sleep pass for CPU time.
        const bool has_too_much =
            file.finished && sampled_cpu_ns(file) > 1.1 * (file.user_ns + file.system_ns);
        return lost_many(file.samples.lost_records, file.samples.taken) ||
               (file.samples.lost_records > 0 && has_too_much);
      },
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
  std::set<std::int64_t> ranks;
  for (const RankFile& file : files) {
    taken += static_cast<double>(file.samples.taken);
    if (has_samples(file)) ranks.insert(file.rank);
  }
  taken /= static_cast<double>(ranks.size());
  if (taken >= 100) return;
  const std::string samples = counted(static_cast<std::size_t>(std::lround(std::max(taken, 0.0))), "sample");
  trial.notes.push_back(
      {Severity::warning, fmt::format("{} only {}, so shares are rough. Run longer, or raise --frequency.",
                                      ranks.size() == 1 ? "The run has" : "An average rank has", samples)});
}

void note_hidden_kernel(Trial& trial, const std::vector<RankFile>& files) {
  double hidden_ns = 0;
  double cpu_ns = 0;
  for (const RankFile& file : files) {
    hidden_ns += file.samples.hidden_kernel_ns;
    cpu_ns += sampled_cpu_ns(file);
  }
  constexpr double startup_ns = 1e8;  // loading a program and starting MPI take some
  if (hidden_ns <= 0.1 * cpu_ns || hidden_ns <= startup_ns * static_cast<double>(files.size())) return;
  trial.notes.push_back(
      {Severity::warning,
       fmt::format("{:.0f}% of the CPU time was in the kernel, which is sampled only where "
                   "kernel.perf_event_paranoid is 1 or less. So the callers of <kernel> are estimated, and "
                   "where it has none it counts as work, though it may hold waits.",
                   100 * hidden_ns / cpu_ns)});
}

void note_cut_stacks(Trial& trial, const std::vector<RankFile>& files) {
  double cut_ns = 0;
  double cpu_ns = 0;
  for (const RankFile& file : files) {
    std::vector<bool> is_cut;
    for (const auto& [parent, function] : file.samples.nodes) {
      is_cut.push_back(parent < 0 ? file.samples.functions[function].symbol == truncated_region
                                  : bool{is_cut[static_cast<std::size_t>(parent)]});
    }
    for (const ThreadSamples& thread : file.samples.threads) {
      for (const auto& [node, time] : thread.cpu_ns) cut_ns += is_cut[node] ? time : 0;
    }
    cpu_ns += sampled_cpu_ns(file);
  }
  if (cut_ns <= 0.05 * cpu_ns) return;
  trial.notes.push_back(
      {Severity::warning,
       fmt::format("{:.0f}% of the CPU time has stacks that could not be followed to their start. It is "
                   "shown under <truncated>, so the inclusive time of outer functions is too low.",
                   100 * cut_ns / cpu_ns)});
}

}  // namespace

void add_rank_notes(Trial& trial, const std::vector<RankFile>& files) {
  note_missing_ranks(trial, files);
  note_gaps(trial, files);
  if (std::ranges::none_of(files, has_samples)) return;
  note_few_samples(trial, files);
  note_hidden_kernel(trial, files);
  note_cut_stacks(trial, files);
}

}  // namespace perfvault::sampled
