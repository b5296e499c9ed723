#include "engine/messages/wait_causes.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <queue>
#include <tuple>

#include "engine/messages/wait_forest.hpp"

namespace perfvault {
namespace {

/// Goes through the starts and ends of all waits in the order of time. A thread that runs is charged its time
/// once for each thread in its tree.
class CauseSweep {
 public:
  CauseSweep(const MpiTrace& trace, const WaitStates& waits)
      : trace_(trace), waits_(waits.by_thread), forest_(waits_.size()) {
    for (ThreadIndex thread = 0; thread < waits_.size(); ++thread) {
      threads_.push_back({TraceCursor(trace, thread)});
      expect_start(thread);
    }
  }

  std::vector<WaitCause> run() {
    while (!edges_.empty()) {
      const auto [time_ns, starts, thread] = edges_.top();
      edges_.pop();
      now_ns_ = std::clamp(time_ns, trace_.window().from_ns, trace_.window().to_ns);
      starts ? start_wait(thread) : end_wait(thread);
    }
    std::vector<WaitCause> causes;
    for (ThreadIndex thread = 0; thread < threads_.size(); ++thread) {
      for (const auto& [region, charge] : threads_[thread].charges) {
        WaitCause cause{thread, region, std::reduce(charge.ns.begin(), charge.ns.end()) / 1e9,
                        charge.direct_ns / 1e9};
        std::ranges::transform(charge.ns, cause.by_kind.begin(), [](double ns) { return ns / 1e9; });
        causes.push_back(cause);
      }
    }
    std::ranges::stable_sort(causes, std::greater(), &WaitCause::seconds);
    return causes;
  }

 private:
  struct Charge {
    ByWaitKind<double> ns{};
    double direct_ns = 0;
  };
  struct State {
    TraceCursor cursor;
    std::size_t wait = 0;  // its present or next one
    bool is_linked = false;
    WaitCounts load{};  // the waits that it answers for; none while it is linked
    std::int32_t direct = 0;
    std::int64_t charged_until_ns = 0;
    std::map<EventIndex, Charge> charges;
  };
  using Edge = std::tuple<std::int64_t, bool, ThreadIndex>;  // of equal times, ends come first

  void expect_start(ThreadIndex thread) {
    const std::size_t next = threads_[thread].wait;
    if (next < waits_[thread].size()) edges_.emplace(waits_[thread][next].span.from_ns, true, thread);
  }

  /// A wait outside the focus passes others on, and adds nothing itself.
  WaitCounts weight(const Wait& wait) const {
    WaitCounts counts{};
    counts[index_of(wait.kind())] = trace_.trial().includes(wait.path) ? 1 : 0;
    return counts;
  }

  /// Charges the thread up to now. Call it before its load changes.
  State& settled(ThreadIndex thread) {
    State& state = threads_[thread];
    if (state.load != WaitCounts{}) {
      state.cursor.read({state.charged_until_ns, now_ns_}, [&](EventIndex event, std::int64_t ns) {
        Charge& charge = state.charges[trace_.region(event)];
        charge.direct_ns += static_cast<double>(ns) * state.direct;
        for (std::size_t kind = 0; kind < wait_kinds.size(); ++kind)
          charge.ns[kind] += static_cast<double>(ns) * state.load[kind];
      });
    }
    state.charged_until_ns = now_ns_;
    return state;
  }

  void start_wait(ThreadIndex thread) {
    State& state = settled(thread);
    const Wait& wait = waits_[thread][state.wait];
    const ThreadIndex head = forest_.head(wait.cause());
    // Only clocks that disagree close a circle. The wait then stays with its own call.
    state.is_linked = head != thread;
    state.load += weight(wait);
    if (state.is_linked) {
      settled(head).load += state.load;
      state.load = {};
      threads_[wait.cause()].direct += weight(wait)[index_of(wait.kind())];
      forest_.link(thread, wait.cause(), weight(wait));
    }
    edges_.emplace(wait.span.to_ns, false, thread);
  }

  void end_wait(ThreadIndex thread) {
    State& state = settled(thread);
    const Wait& wait = waits_[thread][state.wait++];
    if (state.is_linked) {
      State& head = settled(forest_.head(thread));
      state.load = forest_.cut(thread);
      head.load -= state.load + weight(wait);
      threads_[wait.cause()].direct -= weight(wait)[index_of(wait.kind())];
    } else {
      state.load -= weight(wait);
    }
    expect_start(thread);
  }

  const MpiTrace& trace_;
  const std::vector<std::vector<Wait>>& waits_;
  WaitForest forest_;
  std::vector<State> threads_;
  std::priority_queue<Edge, std::vector<Edge>, std::greater<>> edges_;
  std::int64_t now_ns_ = 0;
};

}  // namespace

std::vector<WaitCause> find_wait_causes(const MpiTrace& trace, const WaitStates& waits) {
  return CauseSweep(trace, waits).run();
}

}  // namespace perfvault
