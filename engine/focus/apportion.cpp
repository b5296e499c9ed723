#include "engine/focus/apportion.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/tree/call_chains.hpp"

namespace perfvault {
namespace {

constexpr double exact_enough = 1e-6;
/// TAU times a path and its timer apart, so a region may exceed its chains a little without being a root.
constexpr double timer_slack = 1e-3;
constexpr std::size_t most_sweeps = 500;

/// Walks the columns of some events, thread by thread.
class ThreadCursor {
 public:
  explicit ThreadCursor(const Cells& cells) : cells_(cells), next_(cells.size()) {}

  /// Threads must rise from call to call.
  template <class Visit>
  void visit(ThreadIndex thread, Visit visit_cell) {
    auto cell = next_.begin();
    for (const auto& [event, column] : cells_) {
      while (*cell < column.size() && column.threads[*cell] < thread) ++*cell;
      if (*cell < column.size() && column.threads[*cell] == thread)
        visit_cell(event, column.exclusive[*cell], column.inclusive[*cell]);
      ++cell;
    }
  }

 private:
  const Cells& cells_;
  std::vector<std::size_t> next_;
};

class Apportioner {
 public:
  Apportioner(const std::vector<Event>& events, const Subtree& subtree, EventIndex rest)
      : events_(events), subtree_(subtree), rest_(rest), chains_(events) {}

  void add_thread(ThreadIndex thread, const std::vector<EventSums>& sums) {
    const double total = total_of(sums);
    if (total == 0 && (subtree_.region == no_event || !sums[subtree_.region].present)) return;
    std::map<EventIndex, EventSums> parts =
        surrounds_all(sums, total) ? all_but_callers(sums, total) : by_chains(sums, total);
    if (subtree_.region != no_event) parts[subtree_.region] = sums[subtree_.region];

    double gap = total;
    for (const auto& [event, part] : parts) {
      if (events_[event].kind == EventKind::region) gap -= part.exclusive;
    }
    if (!(gap <= exact_enough * total)) {
      parts[rest_] = {true, gap, gap};
      result_.undivided += std::isnan(gap) ? total : gap;
    }
    result_.total += total;
    if (std::isnan(gap)) result_.inclusive_only.emplace(thread, total);
    for (const auto& [event, part] : parts) {
      result_.values[event].add(thread, part.exclusive, part.inclusive);
      if (!std::isnan(part.calls)) result_.calls[event].add(thread, std::round(part.calls), 0);
    }
  }

  Apportioned take() { return std::move(result_); }

 private:
  double total_of(const std::vector<EventSums>& sums) const {
    if (subtree_.region != no_event) return sums[subtree_.region].inclusive;
    double total = 0;
    for (EventIndex path = 0; path < sums.size(); ++path)
      total += subtree_.is_head[path] ? sums[path].inclusive : 0;
    return total;
  }

  bool may_be_caller(EventIndex region, const EventSums& sum, double total) const {
    return region != subtree_.region && sum.inclusive - sum.exclusive >= total * (1 - exact_enough);
  }

  /// Without any path, the callees are known only if the thread ran nothing else but the region's callers.
  bool surrounds_all(const std::vector<EventSums>& sums, double total) const {
    double others = 0;
    for (EventIndex event = 0; event < sums.size(); ++event) {
      if (!sums[event].present) continue;
      if (events_[event].kind == EventKind::path) return false;
      if (!may_be_caller(event, sums[event], total)) others += sums[event].exclusive;
    }
    return total > 0 && std::abs(others - total) <= exact_enough * total;
  }

  std::map<EventIndex, EventSums> all_but_callers(const std::vector<EventSums>& sums, double total) const {
    std::map<EventIndex, EventSums> parts;
    for (EventIndex event = 0; event < sums.size(); ++event) {
      if (sums[event].present && !may_be_caller(event, sums[event], total)) parts.emplace(event, sums[event]);
    }
    return parts;
  }

  /// For each call, the part of it that ran under the region. What follows a junction is split by what each
  /// call that leads there spent in its callees. A recursion feeds back, so this goes on until it settles.
  std::vector<double> shares_inside(const std::vector<Call>& calls,
                                    const std::vector<EventSums>& sums) const {
    std::vector<double> weights, shares(calls.size());
    std::map<Junction, std::pair<double, double>> flows;  // inside, and all
    for (const Call& call : calls) {
      const double cost = call.measured_inclusive - call.exclusive;
      const bool is_slack = call.from == top_junction && cost < timer_slack * sums[call.event].inclusive;
      weights.push_back(call.to == no_junction || is_slack ? 0 : std::max(cost, 0.0));
      flows[call.to].second += weights.back();
    }
    double change = 1;
    for (std::size_t sweep = 0; sweep < most_sweeps && change > 1e-12; ++sweep) {
      change = 0;
      for (std::size_t at = 0; at < calls.size(); ++at) {
        const auto [inside, all] = flows[calls[at].from];
        const double share = subtree_.inside[calls[at].event] ? 1 : all > 0 ? inside / all : 0;
        flows[calls[at].to].first += weights[at] * (share - shares[at]);
        change = std::max(change, std::abs(share - std::exchange(shares[at], share)));
      }
    }
    for (double& share : shares) share = share > 1 - exact_enough ? 1 : share;
    return shares;
  }

  /// Shrinks the estimates where they would exceed the total, as a recursion's may.
  void fit_estimates(const std::vector<Call>& calls, std::vector<double>& shares, double total) {
    double certain = 0, estimated = 0;
    for (std::size_t at = 0; at < calls.size(); ++at)
      (shares[at] == 1 ? certain : estimated) += shares[at] * calls[at].exclusive;
    const double room = std::max(total - certain, 0.0);
    for (double& share : shares) share *= share < 1 && estimated > room ? room / estimated : 1;
    result_.estimated += std::min(estimated, room);
  }

  std::map<EventIndex, EventSums> by_chains(const std::vector<EventSums>& sums, double total) {
    const std::vector<Call> calls = measured_calls(events_, sums, chains_);
    std::vector<double> shares = shares_inside(calls, sums);
    fit_estimates(calls, shares, total);
    std::map<EventIndex, EventSums> parts;
    for (std::size_t at = 0; at < calls.size(); ++at) {
      const Call& call = calls[at];
      if (!(shares[at] > 0) || call.from == top_junction) continue;
      const EventSums part = parts[call.event] = {
          true, shares[at] * call.exclusive, shares[at] * call.measured_inclusive, shares[at] * call.calls};
      const EventIndex region = events_[call.event].region;
      EventSums& sum = parts.try_emplace(region, EventSums{.present = true, .calls = 0}).first->second;
      sum.exclusive += part.exclusive;
      sum.calls += part.calls;
      if (!subtree_.inside[call.event] || subtree_.is_outermost[call.event])
        sum.inclusive = std::min({sum.inclusive + part.inclusive, sums[region].inclusive, total});
      sum.inclusive = std::max(sum.inclusive, sum.exclusive);
    }
    return parts;
  }

  const std::vector<Event>& events_;
  const Subtree& subtree_;
  EventIndex rest_;
  Chains chains_;
  Apportioned result_;
};

}  // namespace

Apportioned apportion(const std::vector<Event>& events, const Subtree& subtree, EventIndex rest,
                      const Cells& values, const Cells& calls) {
  std::vector<ThreadIndex> threads;
  for (const auto& [event, column] : values) {
    if (event == subtree.region || (subtree.region == no_event && subtree.is_head[event]))
      threads.insert(threads.end(), column.threads.begin(), column.threads.end());
  }
  std::ranges::sort(threads);
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());

  Apportioner apportioner(events, subtree, rest);
  ThreadCursor of_values(values), of_calls(calls);
  for (const ThreadIndex thread : threads) {
    std::vector<EventSums> sums(events.size());
    of_values.visit(thread, [&](EventIndex event, double exclusive, double inclusive) {
      sums[event] = {true, exclusive, inclusive};
    });
    of_calls.visit(thread, [&](EventIndex event, double count, double) { sums[event].calls = count; });
    apportioner.add_thread(thread, sums);
  }
  return apportioner.take();
}

}  // namespace perfvault
