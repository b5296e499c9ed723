#include "engine/balance/rank_profile.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "engine/event_names.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "engine/mpi_functions.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double usual_cycles_per_second = 2e9;
constexpr std::size_t most_charges = 400;
constexpr double slightest_charge = 2e-4;  // of the run time, on the thread that has most
constexpr double helper_share = 0.05;      // of the work of its rank's busiest thread

/// Not waits by the general rule, since they may be a program's I/O. But more of them is not more work.
constexpr std::array<std::string_view, 17> blocking_calls{
    "poll",        "ppoll",     "epoll_wait",      "epoll_pwait", "select", "pselect",
    "sched_yield", "nanosleep", "clock_nanosleep", "sleep",       "usleep", "wait",
    "waitall",     "barrier",   "allreduce",       "alltoall",    "bcast"};

bool is_blocking_call(const Event& region) {
  std::string name = lower_case(region.short_name);
  for (const std::string_view prefix : {"gi_", "libc_", ""}) {
    name.erase(0, name.find_first_not_of('_'));
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  return std::find(blocking_calls.begin(), blocking_calls.end(), name) != blocking_calls.end();
}

double& part(ThreadActivity& thread, Activity activity) {
  return thread.parts[static_cast<std::size_t>(activity)];
}

/// For each event, the region that its exclusive cost is charged to.
std::vector<EventIndex> charged_regions(const std::vector<Event>& events,
                                        const std::vector<Activity>& activities) {
  std::vector<EventIndex> charged(events.size(), no_event);
  for (EventIndex at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    if (event.kind == EventKind::region) charged[at] = at;
    if (event.kind != EventKind::path) continue;
    const bool waits = activities[at] == Activity::communication || activities[at] == Activity::idle;
    const bool inherited = waits && event.parent != no_event && activities[event.parent] == activities[at];
    charged[at] = inherited ? charged[event.parent] : event.region;
  }
  return charged;
}

/// The regions that can matter, from the statistics table.
std::vector<EventIndex> notable_regions(Measure& measure, const std::vector<Activity>& activities,
                                        double runtime) {
  std::unordered_map<std::int64_t, RegionSummary> summaries;
  for (const RegionSummary& summary : measure.regions()) summaries.emplace(summary.region->id, summary);
  const std::vector<Event>& events = measure.trial().events();
  std::vector<std::pair<double, EventIndex>> sizes;
  for (EventIndex event = 0; event < events.size(); ++event) {
    const auto found =
        events[event].kind == EventKind::region ? summaries.find(events[event].id) : summaries.end();
    if (found == summaries.end()) continue;
    const double own = found->second.exclusive_statistics.max;
    const double size =
        activities[event] == Activity::working ? own : std::fmax(own, found->second.inclusive_statistics.max);
    if (!(size <= slightest_charge * runtime)) sizes.emplace_back(std::isnan(size) ? 0 : -size, event);
  }
  std::sort(sizes.begin(), sizes.end());
  std::vector<EventIndex> regions;
  for (std::size_t at = 0; at < std::min(sizes.size(), most_charges); ++at)
    regions.push_back(sizes[at].second);
  return regions;
}

std::vector<Charge> read_charges(Measure& measure, const ActivityRules& rules, double runtime) {
  const std::vector<Event>& events = measure.trial().events();
  const auto activities = event_activities(events, rules);
  std::vector<Charge> charges;
  std::vector<const Event*> regions;
  std::vector<std::size_t> charge_of(events.size(), SIZE_MAX);
  for (const EventIndex region : notable_regions(measure, activities, runtime)) {
    const bool is_setup =
        activities[region] == Activity::communication && is_mpi_init_or_finalize(events[region].short_name);
    charge_of[region] = charges.size();
    charges.push_back({region, events[region].name, "", activities[region], is_setup, false,
                       std::vector<double>(measure.trial().threads().size())});
    regions.push_back(&events[region]);
  }
  const auto labels = region_labels(regions);
  for (std::size_t at = 0; at < charges.size(); ++at) charges[at].label = labels[at];

  const EventKind kind =
      measure.trial().info().call_tree == CallTree::complete ? EventKind::path : EventKind::region;
  const auto charged = charged_regions(events, activities);
  std::vector<EventIndex> wanted;
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind == kind && charge_of[charged[event]] != SIZE_MAX) wanted.push_back(event);
  }
  const auto add = [&](EventIndex event, const Column& column) {
    std::vector<double>& values = charges[charge_of[charged[event]]].by_thread;
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      if (column.exclusive[cell] > 0) values.at(column.threads[cell]) += column.exclusive[cell];
    }
  };
  measure.scan(kind, add, &wanted);
  return charges;
}

void count_as_idle(RankProfile& profile, ThreadIndex thread, double cost) {
  part(profile.threads[thread], Activity::working) -= cost;
  part(profile.threads[thread], Activity::idle) += cost;
}

void discount_blocking_calls(RankProfile& profile, const std::vector<Event>& events) {
  for (Charge& charge : profile.charges) {
    const Event& region = events[charge.event];
    if (charge.activity != Activity::working || region.activity || !is_blocking_call(region)) continue;
    charge.activity = Activity::idle;
    for (ThreadIndex thread = 0; thread < profile.threads.size(); ++thread)
      count_as_idle(profile, thread, charge.by_thread[thread]);
  }
}

/// Where OpenMP's parallel regions are timed, what a worker spends outside them all is waiting for the next.
void discount_gaps_between_parallel_regions(RankProfile& profile, Measure& measure) {
  const std::vector<Event>& events = measure.trial().events();
  const auto is_openmp = [](const Event& event) {
    return lower_case(event.groups).find("openmp") != std::string::npos ||
           lower_case(event.short_name).starts_with("openmp_");
  };
  if (profile.sampled || std::none_of(events.begin(), events.end(), is_openmp)) return;
  std::vector<bool> is_worker(profile.threads.size());
  for (const RankTeam& rank : profile.ranks) {
    for (const ThreadIndex thread : rank.threads) is_worker[thread] = thread != rank.threads[0];
  }
  std::map<EventIndex, Charge*> candidates;
  for (Charge& charge : profile.charges) {
    if (charge.activity == Activity::working && !is_openmp(events[charge.event]))
      candidates[charge.event] = &charge;
  }
  std::vector<EventIndex> wanted;
  for (const auto& candidate : candidates) wanted.push_back(candidate.first);
  const auto discount = [&](EventIndex event, const Column& column) {
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      const ThreadIndex thread = column.threads[cell];
      const bool is_root = column.inclusive[cell] >= (1 - 1e-6) * profile.threads[thread].total;
      if (!is_worker[thread] || !is_root || column.exclusive[cell] >= column.inclusive[cell]) continue;
      count_as_idle(profile, thread, std::exchange(candidates[event]->by_thread[thread], 0));
    }
  };
  measure.scan(EventKind::region, discount, &wanted);
}

/// The share of a thread's work that is in regions which `other` runs too.
double share_in_common(const RankProfile& profile, ThreadIndex thread, ThreadIndex other) {
  double common = 0, all = 0;
  for (const Charge& charge : profile.charges) {
    if (charge.activity != Activity::working) continue;
    all += charge.by_thread[thread];
    if (charge.by_thread[other] >= 0.1 * charge.by_thread[thread]) common += charge.by_thread[thread];
  }
  return all > 0 ? common / all : 0;
}

void drop_helpers(RankTeam& rank, const RankProfile& profile, const std::vector<Thread>& threads) {
  const auto work = [&](ThreadIndex thread) { return profile.threads[thread][Activity::working]; };
  const auto talk = [&](ThreadIndex thread) { return profile.threads[thread][Activity::communication]; };
  // Whichever thread calls MPI stands for the rank, however little it works.
  const auto by = [](auto figure) {
    return [figure](ThreadIndex a, ThreadIndex b) { return figure(a) < figure(b); };
  };
  rank.main = *std::max_element(rank.threads.begin(), rank.threads.end(), by(talk));
  rank.busiest = *std::max_element(rank.threads.begin(), rank.threads.end(), by(work));
  if (talk(rank.main) > work(rank.busiest) && work(rank.busiest) < helper_share * profile.runtime)
    rank.busiest = rank.main;
  std::erase_if(rank.threads, [&](ThreadIndex thread) {
    if (thread == rank.busiest || threads[thread].kind == ThreadKind::worker) return false;
    return work(thread) <= helper_share * work(rank.busiest) &&
           share_in_common(profile, thread, rank.busiest) < 0.5;
  });
}

void mark_outermost(RankProfile& profile, const std::vector<RegionSummary>& regions) {
  for (const RegionSummary& region : regions) {
    if (profile.sampled ||
        !(region.inclusive_statistics.max >= 0.999 * profile.runtime && region.exclusive < region.inclusive))
      continue;
    for (Charge& charge : profile.charges)
      charge.is_outermost = charge.is_outermost || charge.name == region.region->name;
  }
}

/// `undiscounted` has no blocking calls among its waits, since those are not waits for the team.
void sum_up_ranks(RankProfile& profile, const std::vector<ThreadActivity>& undiscounted) {
  for (const RankTeam& rank : profile.ranks) {
    double& work = profile.work.emplace_back(std::max(0.0, profile.threads[rank.busiest][Activity::working]));
    if (rank.threads.size() < 2 || !std::binary_search(rank.threads.begin(), rank.threads.end(), rank.main))
      continue;
    work = std::max(work,
                    profile.threads[rank.main][Activity::working] + undiscounted[rank.main][Activity::idle]);
  }
  for (Charge& charge : profile.charges) {
    charge.by_rank.reserve(profile.ranks.size());
    for (const RankTeam& rank : profile.ranks) {
      double cost = charge.by_thread[rank.busiest];
      for (const ThreadIndex thread : rank.threads) {
        if (charge.activity != Activity::idle) cost = std::max(cost, charge.by_thread[thread]);
      }
      charge.by_rank.push_back(cost);
    }
  }
}

}  // namespace

RankProfile rank_profile(Measure& measure, const ActivityRules& rules, std::string_view analysis) {
  TrialView& trial = measure.trial();
  RankProfile profile{trial.info(), measure.name(), measure.unit()};
  const auto processors = balance_threads(measure, analysis, profile.notes);
  const auto undiscounted = activity_by_thread(measure, rules);
  profile.threads = undiscounted;
  const StoredMetric* cycles = find_counter(trial, HardwareCount::cycles);
  if (cycles != nullptr && cycles->name == profile.metric) profile.per_second = usual_cycles_per_second;
  if (profile.unit == "s") profile.per_second = 1;
  for (const ThreadIndex processor : processors) {
    const Thread& thread = trial.threads()[processor];
    if (profile.ranks.empty() || profile.ranks.back().number != thread.rank)
      profile.ranks.push_back({thread.rank, thread.host});
    profile.ranks.back().threads.push_back(processor);
    profile.runtime = std::max(profile.runtime, profile.threads[processor].total);
  }
  const auto regions = measure.regions();
  profile.sampled = std::none_of(regions.begin(), regions.end(),
                                 [](const RegionSummary& region) { return region.calls > 0; });
  profile.charges = read_charges(measure, rules, profile.runtime);
  mark_outermost(profile, regions);
  if (!rules.idle) {
    discount_blocking_calls(profile, trial.events());
    if (processors.size() > profile.ranks.size()) discount_gaps_between_parallel_regions(profile, measure);
  }
  for (RankTeam& rank : profile.ranks) drop_helpers(rank, profile, trial.threads());
  sum_up_ranks(profile, undiscounted);
  return profile;
}

}  // namespace perfvault
