#include "engine/messages/wait_states.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "engine/messages/collectives.hpp"
#include "schema/base/text.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

struct Arrival {
  std::int64_t time_ns = no_time;
  ThreadIndex thread = whole_trial;
};

/// When the members of one collective operation began it.
struct Arrivals {
  Arrival last, root;
  std::int64_t first_but_root_ns = INT64_MAX;
  std::vector<Arrival> by_position;  // of a scan; later, the last up to each
};

class WaitFinder {
 public:
  explicit WaitFinder(const MpiTrace& trace)
      : trace_(trace),
        trial_(trace.trial()),
        threads_(trial_.threads()),
        check_(trace),
        instances_(trial_.reader(), trial_.info()),
        unplaced_(threads_.size()) {
    result_.by_thread.resize(threads_.size());
  }

  WaitStates find() {
    scan<Link>([&](const Link& link) { add_message(link); });
    scan<Collective>([&](const Collective& row) { add_arrival(row); });
    result_.coverage = check_.finish();
    for (Arrivals& instance : arrivals_) {
      for (std::size_t at = 1; at < instance.by_position.size(); ++at) {
        if (instance.by_position[at].time_ns <= instance.by_position[at - 1].time_ns)
          instance.by_position[at] = instance.by_position[at - 1];
      }
    }
    scan<Collective>([&](const Collective& row) { add_collective(row); });
    for (ThreadIndex thread = 0; thread < threads_.size(); ++thread) {
      place(thread);
      keep_one_for_each_call(result_.by_thread[thread]);
    }
    if (lost_ > 0) {
      result_.coverage.notes.push_back(
          fmt::format("The trace lacks the call that completes {}, so no wait is found for them.",
                      counted(lost_, "message")));
    }
    return std::move(result_);
  }

 private:
  template <class Row>
  void scan(const std::function<void(const Row&)>& visit) {
    scan_timed<Row>(trial_.reader(), trial_.info(), {}, visit);
  }

  /// Only the end that was posted first can wait, so a message adds at most one candidate.
  void add_message(const Link& link) {
    if (!check_.add(link)) return;
    const Participation &send = link.from, &receive = link.to;
    if (send.posted_ns > receive.posted_ns) {
      add_candidate(WaitKind::late_sender, receive, std::min(send.posted_ns, receive.completed_ns),
                    send.thread);
    } else if (receive.posted_ns > send.posted_ns && receive.posted_ns < send.completed_ns) {
      add_candidate(WaitKind::late_receiver, send, receive.posted_ns, receive.thread);
    }
  }

  void add_candidate(WaitKind kind, const Participation& end, std::int64_t until_ns, ThreadIndex cause) {
    const bool blocks = end.posted_in == end.completed_in && end.posted_ns != no_time;
    std::vector<Wait>& waits = (blocks ? result_.by_thread : unplaced_)[end.thread];
    const Wait wait(kind, {blocks ? end.posted_ns : end.completed_ns, until_ns}, end.completed_in, cause);
    if (waits.empty() || waits.back().span.from_ns != wait.span.from_ns || waits.back().kind() != kind ||
        waits.back().path != wait.path) {
      waits.push_back(wait);
    } else if (precedence(wait) < precedence(waits.back())) {
      waits.back() = wait;
    }
  }

  void add_arrival(const Collective& row) {
    check_.add(row);
    const auto number = instances_.instance_of(row);
    if (!number) return;
    if (*number == arrivals_.size()) arrivals_.emplace_back();
    Arrivals& instance = arrivals_[*number];
    const Arrival arrival{row.member.posted_ns, row.member.thread};
    if (arrival.time_ns > instance.last.time_ns) instance.last = arrival;
    if (is_root(row)) {
      instance.root = arrival;
    } else {
      instance.first_but_root_ns = std::min(instance.first_but_root_ns, arrival.time_ns);
    }
    if (wait_kind_of(row.kind) != WaitKind::early_scan) return;
    instance.by_position.resize(instances_.members(row).size());
    if (const auto position = instances_.position(row, threads_)) instance.by_position[*position] = arrival;
  }

  bool is_root(const Collective& row) const {
    return row.root != whole_trial && threads_[row.root].rank == threads_[row.member.thread].rank;
  }

  void add_collective(const Collective& row) {
    const auto number = instances_.instance_of(row);
    const auto kind = wait_kind_of(row.kind);
    if (!number || !kind) return;
    const Arrivals& instance = arrivals_[*number];
    const Participation& member = row.member;
    Arrival needed = instance.last;
    if (kind == WaitKind::late_broadcast) {
      needed = instance.root;
    } else if (kind == WaitKind::early_scan) {
      const auto position = instances_.position(row, threads_);
      needed = position ? instance.by_position[*position] : Arrival{};
    } else if (kind == WaitKind::early_reduce && !is_root(row)) {
      return;
    }
    if (needed.time_ns <= member.posted_ns) return;
    result_.by_thread[member.thread].emplace_back(
        *kind, TimeSpan{member.posted_ns, std::min(needed.time_ns, member.completed_ns)}, member.posted_in,
        needed.thread);
    if (kind == WaitKind::early_reduce) {
      result_.until_first_sender_ns +=
          std::max(std::min(instance.first_but_root_ns, member.completed_ns), member.posted_ns) -
          member.posted_ns;
    }
  }

  /// A row has the end of the call that completes a request, and only the trace its start.
  void place(ThreadIndex thread) {
    const std::vector<Wait> candidates = std::move(unplaced_[thread]);
    if (candidates.empty()) return;
    const MpiCalls calls = trace_.calls(thread);
    for (Wait wait : candidates) {
      const auto call = calls.find(wait.span.from_ns, wait.path);
      if (!call) {
        ++lost_;
        continue;
      }
      wait.span.from_ns = calls.all[*call].enter_ns;
      if (wait.span.length_ns() > 0) result_.by_thread[thread].push_back(wait);
    }
  }

  /// By call. Within one, a late sender counts before a late receiver, then the longest, then the lowest
  /// rank.
  static std::tuple<std::int64_t, bool, std::int64_t, ThreadIndex> precedence(const Wait& wait) {
    return {wait.span.from_ns, wait.kind() == WaitKind::late_receiver, -wait.span.to_ns, wait.cause()};
  }

  static void keep_one_for_each_call(std::vector<Wait>& waits) {
    std::erase_if(waits, [](const Wait& wait) { return wait.span.length_ns() <= 0; });
    std::stable_sort(waits.begin(), waits.end(), [](const Wait& a, const Wait& b) {
      return a.span.from_ns != b.span.from_ns ? a.span.from_ns < b.span.from_ns
                                              : precedence(a) < precedence(b);
    });
    std::size_t kept = 0;
    for (const Wait& wait : waits) {
      if (kept == 0 || wait.span.from_ns >= waits[kept - 1].span.to_ns) waits[kept++] = wait;
    }
    waits.erase(waits.begin() + static_cast<std::ptrdiff_t>(kept), waits.end());
    waits.shrink_to_fit();
  }

  const MpiTrace& trace_;
  TrialView& trial_;
  const std::vector<Thread>& threads_;
  CoverageCheck check_;
  CollectiveInstances instances_;
  std::vector<Arrivals> arrivals_;           // by instance
  std::vector<std::vector<Wait>> unplaced_;  // by thread; `from_ns` is still the call's end
  std::size_t lost_ = 0;
  WaitStates result_;
};

}  // namespace

WaitStates find_wait_states(const MpiTrace& trace) { return WaitFinder(trace).find(); }

std::int64_t ns_in_focus(const MpiTrace& trace, const Wait& wait) {
  if (!trace.trial().includes(wait.path)) return 0;
  const TimeSpan window = trace.window();
  return std::max<std::int64_t>(
      0, std::min(wait.span.to_ns, window.to_ns) - std::max(wait.span.from_ns, window.from_ns));
}

}  // namespace perfvault
