#include "schema/rules/thread_roles.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "schema/base/text.hpp"
#include "schema/rules/activity.hpp"
#include "schema/rules/clocks.hpp"
#include "schema/rules/launcher_names.hpp"

namespace perfvault {
namespace {

/// A thread is quiet if it is busy for at most this share of what its rank's busiest one is.
constexpr double quiet_share = 0.05;
/// Up to this share, of that and of its own time, so is a rank's only such thread, as one that writes files.
/// Several of them are a team that serial work starves.
constexpr double light_share = 0.25;

/// TAU makes a thread for each queue's records, which runs on no core.
constexpr std::array<std::string_view, 10> queue_keys{
    "CUDA Device",    "CUDA Context", "CUDA Stream",  "ROCM_GPU_ID",          "ROCM_QUEUE_ID",
    "ROCM_THREAD_ID", "L0_GPU_ID",    "NCCL_RANK_ID", "OpenCL Command Queue", "TAU_TASK_ID"};

/// perf names a thread after its program: "mpirun 2714".
bool is_of_a_launcher(const Thread& thread) {
  return is_launcher(std::string_view(thread.name).substr(0, thread.name.find(' ')));
}

template <class Visit>
void for_each_cell(const Trial& trial, const MetricValues& time, EventKind kind, Visit visit) {
  for (const auto& [event, column] : time.cells) {
    if (trial.events[event].kind != kind) continue;
    for (std::size_t cell = 0; cell < column.size(); ++cell)
      visit(event, column.threads[cell], column.exclusive[cell], column.inclusive[cell]);
  }
}

/// Finds the threads that neither share a rank's work nor stand ready to.
class HelperSearch {
 public:
  HelperSearch(Trial& trial, const MetricValues& time)
      : trial_(trial),
        time_(time),
        activities_(trial.events, trial.threads, {},
                    [&](const std::vector<EventIndex>& regions, const auto& visit) {
                      for (const EventIndex region : regions) {
                        if (const auto found = time.cells.find(region); found != time.cells.end())
                          visit(region, found->second);
                      }
                    }),
        loads_(trial.threads.size()) {}

  void run() {
    add_up();
    if (!find_quiet_threads()) return;
    find_shared_code();
    for (ThreadIndex thread = 0; thread < loads_.size(); ++thread) {
      const Load& load = loads_[thread];
      if (!load.is_quiet || load.shares_entry || load.shared_work > load.work / 2) continue;
      trial_.threads[thread].role = ThreadRole::helper;
      trial_.threads[thread].reason = load.in_library > load.total / 2 ? "serving a communication library"
                                      : load.idle > load.total / 2     ? "asleep or waiting most of the time"
                                                                   : "hardly running, and sharing no work";
    }
  }

 private:
  struct Load {
    double total = 0, work = 0, idle = 0, in_library = 0;
    bool is_quiet = false;
    double shared_work = 0;  // in functions that a busy thread works in too
    bool shares_entry = false;

    double busy() const { return total - idle - in_library; }
  };

  void add_up() {
    const EventKind kind = trial_.call_tree == CallTree::complete ? EventKind::path : EventKind::region;
    for_each_cell(trial_, time_, kind, [&](EventIndex event, ThreadIndex thread, double cost, double) {
      if (!(cost > 0)) return;
      Load& load = loads_[thread];
      const Activity activity = activities_.on(event, thread);
      load.total += cost;
      if (activity == Activity::working) load.work += cost;
      if (activity == Activity::idle) load.idle += cost;
      if (activities_.of(event).has(trait::internal)) load.in_library += cost;
    });
  }

  bool find_quiet_threads() {
    const std::vector<Thread>& threads = trial_.threads;
    std::map<std::int64_t, double> most_busy;
    for (ThreadIndex thread = 0; thread < threads.size(); ++thread) {
      double& most = most_busy[threads[thread].rank];
      if (threads[thread].is_processor()) most = std::max(most, loads_[thread].busy());
    }
    std::map<std::int64_t, std::vector<ThreadIndex>> light;
    for (ThreadIndex thread = 0; thread < threads.size(); ++thread) {
      const Thread& about = threads[thread];
      const double most = most_busy[about.rank];
      if (!about.is_processor() || about.kind != ThreadKind::cpu || most <= 0 ||
          activities_.is_in_openmp_team(thread))
        continue;
      Load& load = loads_[thread];
      load.is_quiet = load.busy() <= quiet_share * most;
      if (!load.is_quiet && load.busy() <= light_share * std::min(most, load.total))
        light[about.rank].push_back(thread);
    }
    for (const auto& [rank, found] : light)
      loads_[found[0]].is_quiet = found.size() == 1 && !is_main_thread(threads[found[0]]);
    return std::ranges::any_of(loads_, &Load::is_quiet);
  }

  /// A pool's thread that got no work still runs the same function as those that did.
  void find_shared_code() {
    std::vector<bool> worked_in(trial_.events.size()), lived_in(trial_.events.size());
    const auto is_own_code = [&](EventIndex event) {
      const EventClass& kind = activities_.of(event);
      return kind.activity == Activity::working && !kind.has(trait::library | trait::thread_root);
    };
    for_each_cell(trial_, time_, EventKind::region,
                  [&](EventIndex event, ThreadIndex thread, double own, double whole) {
                    const Load& load = loads_[thread];
                    if (load.is_quiet || !trial_.threads[thread].is_processor() || !is_own_code(event))
                      return;
                    if (own > quiet_share * quiet_share * load.work) worked_in[event] = true;
                    if (whole > load.total / 2) lived_in[event] = true;
                  });
    for_each_cell(trial_, time_, EventKind::region,
                  [&](EventIndex event, ThreadIndex thread, double own, double whole) {
                    Load& load = loads_[thread];
                    if (worked_in[event] && own > 0) load.shared_work += own;
                    if (lived_in[event] && whole > load.total / 2) load.shares_entry = true;
                  });
  }

  Trial& trial_;
  const MetricValues& time_;
  ThreadActivities activities_;
  std::vector<Load> loads_;
};

}  // namespace

bool has_several_threads_in_a_rank(std::span<const Thread> threads) {
  return std::ranges::adjacent_find(threads, {}, &Thread::rank) != threads.end();
}

void mark_gpu_threads(std::vector<Thread>& threads, std::span<const Metadata> metadata) {
  if (!has_several_threads_in_a_rank(threads)) return;
  for (const Metadata& item : metadata) {
    if (item.thread != whole_trial && !is_main_thread(threads[item.thread]) &&
        std::ranges::find(queue_keys, item.key) != queue_keys.end()) {
      threads[item.thread].kind = ThreadKind::gpu;
    }
  }
}

std::optional<std::size_t> metric_for_roles(std::span<const Metric> metrics) {
  if (const auto time = time_metric_among(metrics); time && !metrics[*time].sums_only) return time;
  for (std::size_t at = 0; at < metrics.size(); ++at) {
    const std::string name = lower_case(metrics[at].name);
    const bool tells = name.ends_with("cycles") || name == "papi_tot_cyc" || name == "trace time";
    if (tells && metrics[at].additive && !metrics[at].sums_only) return at;
  }
  return std::nullopt;
}

void assign_roles(Trial& trial, const std::vector<bool>& measured, const MetricValues* time) {
  // A rank may count none of a rare event, and has run on its main thread all the same.
  std::set<std::int64_t> measured_ranks;
  for (std::size_t at = 0; at < measured.size(); ++at) {
    if (measured[at] && trial.threads[at].kind != ThreadKind::gpu)
      measured_ranks.insert(measured_ranks.end(), trial.threads[at].rank);
  }
  const bool has_a_program = !std::ranges::all_of(trial.threads, is_of_a_launcher);
  // Such threads take turns with the main one, as PyTorch's does that runs the backward pass.
  const bool traces_calls_only =
      std::ranges::find(trial.events, untraced_host_code, &Event::name) != trial.events.end();
  for (std::size_t at = 0; at < trial.threads.size(); ++at) {
    Thread& thread = trial.threads[at];
    if (has_a_program && is_of_a_launcher(thread)) {
      thread.role = ThreadRole::helper;
      thread.reason = "part of the launcher";
    } else if (thread.kind == ThreadKind::gpu) {
      thread.role = ThreadRole::gpu_stream;
      thread.reason = "a GPU's queue";
    } else if (traces_calls_only && !is_main_thread(thread)) {
      thread.role = ThreadRole::helper;
      thread.reason = "traced only inside its calls";
    } else if (measured[at] || (is_main_thread(thread) && !measured_ranks.contains(thread.rank))) {
      thread.role = ThreadRole::processor;
      thread.reason.clear();
    } else {
      thread.role = ThreadRole::helper;
      thread.reason = "nothing measured";
    }
  }
  if (time != nullptr && !time->metric.sums_only && has_several_threads_in_a_rank(trial.threads))
    HelperSearch(trial, *time).run();
}

}  // namespace perfvault
