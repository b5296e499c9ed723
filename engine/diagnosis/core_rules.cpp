// More threads than cores: seen as preempted time, or told by the CPUs that each rank was allowed.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::int64_t most_cpus = 1 << 16;

struct Affinity {
  std::set<std::int64_t> cpus;
  std::int64_t openmp_cpus = 0;  // as the OpenMP runtime counted them, before it bound its threads
  bool binds_threads = false;    // then `cpus` may be those of the main thread alone
};

/// From "0-3,8", as Linux writes it.
void add_cpus(std::set<std::int64_t>& cpus, std::string_view list) {
  while (!list.empty()) {
    const std::string_view range = trim(list.substr(0, list.find(',')));
    list.remove_prefix(std::min(list.find(','), list.size() - 1) + 1);
    const auto first = parse_integer(range.substr(0, range.find('-')));
    const auto last = parse_integer(range.substr(range.find('-') + 1));
    if (!first || !last || *first < 0 || *last >= most_cpus) continue;
    for (std::int64_t cpu = *first; cpu <= *last; ++cpu) cpus.insert(cpus.end(), cpu);
  }
}

bool is_cpu_list(const std::string& key) {
  return lower_case(key) == "cpus allowed list" || lower_case(key) == "cpus_allowed_list";
}

bool is_binding(const std::string& key) {
  return key == "OMP_PROC_BIND" || key == "OMP_PLACES" || key == "KMP_AFFINITY" || key == "GOMP_CPU_AFFINITY";
}

/// By rank; what holds for all ranks is under -1.
std::map<std::int64_t, Affinity> read_affinities(TrialView& trial) {
  auto runs = trial.reader().metadata_runs(trial.info());
  std::erase_if(runs, [](const MetadataRun& run) {
    return !is_cpu_list(run.key) && !is_binding(run.key) && run.key != "OMP_NUM_PROCS";
  });
  std::map<std::int64_t, Affinity> affinities;
  for (const Metadata& item : split_runs(runs)) {
    Affinity& affinity = affinities[item.thread == whole_trial ? -1 : trial.threads()[item.thread].rank];
    if (is_cpu_list(item.key)) add_cpus(affinity.cpus, item.value);
    if (is_binding(item.key) && lower_case(item.value) != "false") affinity.binds_threads = true;
    if (item.key == "OMP_NUM_PROCS") affinity.openmp_cpus = parse_integer(trim(item.value)).value_or(0);
  }
  return affinities;
}

struct Crowd {
  std::string place;  // "rank 0", "host node07"
  std::size_t threads = 0, cpus = 0;

  double cpus_per_thread() const { return static_cast<double>(cpus) / static_cast<double>(threads); }
};

/// The rank or host with the fewest CPUs for each processor, if that is less than one.
std::optional<Crowd> worst_crowd(const RunCase& run) {
  auto affinities = read_affinities(run.trial);
  if (affinities.empty()) return std::nullopt;
  const Affinity common = affinities[-1];
  std::optional<Crowd> worst;
  const auto consider = [&](Crowd crowd) {
    if (crowd.cpus > 0 && crowd.cpus_per_thread() < (worst ? worst->cpus_per_thread() : 1))
      worst = std::move(crowd);
  };

  struct Host {
    std::set<std::int64_t> cpus;
    std::size_t threads = 0;
  };
  std::map<std::string, Host> hosts;
  for (const RankTeam& rank : run.profile.ranks) {
    const Affinity& own = affinities[rank.number];
    const auto& cpus = own.cpus.empty() ? common.cpus : own.cpus;
    const auto counted_cpus = static_cast<std::size_t>(std::max({own.openmp_cpus, common.openmp_cpus, {}}));
    const bool list_is_whole = !own.binds_threads && !common.binds_threads && counted_cpus <= cpus.size();
    consider({fmt::format("rank {}", rank.number), rank.threads.size(),
              list_is_whole || counted_cpus > 0 ? std::max(counted_cpus, cpus.size()) : 0});
    if (rank.host.empty() || cpus.empty() || !list_is_whole) continue;
    hosts[rank.host].cpus.insert(cpus.begin(), cpus.end());
    hosts[rank.host].threads += rank.threads.size();
  }
  for (const auto& [name, host] : hosts) consider({"host " + name, host.threads, host.cpus.size()});
  return worst;
}

std::string crowd_sentence(const Crowd& crowd) {
  return fmt::format("The {} of {} may use only {}, so they take turns; run fewer, or change their binding.",
                     counted(crowd.threads, "thread"), crowd.place, counted(crowd.cpus, "CPU"));
}

}  // namespace

void find_oversubscription(RunCase& run) {
  const auto preempted = run.parts(Activity::idle, [&](const RegionCost& region) {
    return region.about.has(trait::preempted) ? run.mean_over_processors(region) : 0;
  });
  const auto crowd = worst_crowd(run);
  const std::string headline = "more threads than cores";
  const auto look = run.commands.top(run.trial.info());
  if (!preempted.empty()) {
    const double cost = std::min(preempted[0].cost, run.unexplained_waiting());
    if (!run.matters(cost, least_diffuse_share)) return;
    return run.claim_waiting(
        {"oversubscription", first_event(preempted), cost, crowd ? headline : "waiting for a core",
         fmt::format("On average a thread is ready to run, but has no core, for {}, or {} of the run. {}",
                     run.amount(preempted[0].cost), percent_phrase(preempted[0].cost / run.profile.runtime),
                     crowd ? crowd_sentence(*crowd)
                           : "There are more threads than cores, or other programs use them."),
         look});
  }
  if (!crowd) return;
  // A CPU clock stands still while a thread has no core, so it cannot show what that costs.
  const StoredMetric* time = find_time(run.trial);
  const bool clocked = time != nullptr && time->name == run.profile.metric && time->clock == Clock::wall;
  const double cost = run.mean_work() * (1 - crowd->cpus_per_thread());
  if (!clocked) return run.note(crowd_sentence(*crowd));
  if (!run.matters(cost, least_diffuse_share)) return;
  run.claim_inflated_work({"oversubscription", "", cost, headline,
                           crowd_sentence(*crowd) + " This rests on the run's metadata, and the seconds are "
                                                    "what a core for each thread would save at best.",
                           look});
}

}  // namespace perfvault
