#include "engine/messages/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <queue>

#include "engine/diagnosis/phrases.hpp"
#include "engine/messages/collectives.hpp"
#include "engine/messages/mpi_window.hpp"
#include "engine/trial_fields.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

constexpr double ragged_start = 0.1;  // of the ideal run time

class IdealNetwork {
 public:
  explicit IdealNetwork(const MpiTrace& trace)
      : trace_(trace),
        trial_(trace.trial()),
        instances_(trial_.reader(), trial_.info()),
        players_(trial_.threads().size()) {}

  IdealReplay replay() {
    CoverageCheck check(trace_);
    scan<Link>([&](const Link& link) {
      if (check.add(link)) add_message(link);
    });
    scan<Collective>([&](const Collective& row) {
      check.add(row);
      add_collective(row);
    });
    const MessageCoverage coverage = check.finish();
    ready_ = mpi_threads(trace_, coverage, "replay");
    const std::vector<ThreadIndex> threads = ready_;
    if (lacks_calls_) refuse("some of its messages lie in no MPI call of the trace");

    TimeSpan whole{INT64_MAX, INT64_MIN};
    std::int64_t last_start_ns = INT64_MIN;
    for (const ThreadIndex thread : threads) {
      Player& own = player(thread);
      whole = {std::min(whole.from_ns, own.window.from_ns), std::max(whole.to_ns, own.window.to_ns)};
      last_start_ns = std::max(last_start_ns, own.window.from_ns);
      std::ranges::stable_sort(own.needs, {}, &Need::call);
    }
    while (!ready_.empty()) {
      const ThreadIndex thread = ready_.back();
      ready_.pop_back();
      advance(thread);
    }

    std::int64_t ideal_end_ns = INT64_MIN;
    std::vector<double> useful;
    for (const ThreadIndex thread : threads) {
      const Player& own = players_[thread];
      if (own.next_call < own.calls.all.size()) {
        refuse(fmt::format("rank {} would wait for ever, so its trace lacks records or matches them wrongly",
                           trial_.threads()[thread].rank));
      }
      const std::int64_t rest_ns = own.window.to_ns - own.recorded_ns;
      ideal_end_ns = std::max(ideal_end_ns, own.now_ns + rest_ns);
      useful.push_back(to_seconds(own.useful_ns + rest_ns));
    }
    return {trial_.info(),
            to_seconds(whole.length_ns()),
            to_seconds(ideal_end_ns - whole.from_ns),
            std::reduce(useful.begin(), useful.end()) / static_cast<double>(useful.size()),
            std::ranges::max(useful),
            to_seconds(last_start_ns - whole.from_ns),
            coverage.notes};
  }

 private:
  /// A call needs the entry of another thread's call, or takes part in a meeting.
  struct Need {
    std::uint32_t call = 0;
    std::uint32_t other = 0;  // the thread, or the meeting
    std::uint32_t place = 0;  // that thread's call, or the own position in the meeting
    bool is_meeting = false;
  };
  /// An instance of a collective operation.
  struct Meeting {
    WaitKind kind{};
    std::size_t root = SIZE_MAX;  // a position
    std::vector<ThreadIndex> members;
    std::vector<std::int64_t> entries_ns;  // by position; before `present`, the latest up to there
    std::size_t present = 0;               // the leading members that have all entered
    std::int64_t root_entry_ns = no_time;
  };
  using Sleeper = std::pair<std::uint32_t, ThreadIndex>;  // for a call
  struct Player {
    bool is_loaded = false;
    MpiCalls calls;  // once a call is entered, its `enter_ns` is the replayed one
    TimeSpan window;
    std::vector<Need> needs;
    std::size_t entered = 0, next_call = 0, next_need = 0;
    std::int64_t recorded_ns = 0, now_ns = 0;  // one instant, in the run and in the replay
    std::int64_t useful_ns = 0;
    std::priority_queue<Sleeper, std::vector<Sleeper>, std::greater<>> sleepers;
  };

  template <class Row>
  void scan(const std::function<void(const Row&)>& visit) {
    scan_timed<Row>(trial_.reader(), trial_.info(), {}, visit);
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw NotAvailable(fmt::format("the replay of {} is not available: {}", trial_.info().label(), reason));
  }

  Player& player(ThreadIndex thread) {
    Player& own = players_[thread];
    if (own.is_loaded) return own;
    own.is_loaded = true;
    own.calls = trace_.calls(thread);
    own.calls.all.shrink_to_fit();
    own.window = mpi_window(trace_, own.calls);
    own.recorded_ns = own.now_ns = own.window.from_ns;
    return own;
  }

  std::uint32_t call_at(ThreadIndex thread, std::int64_t time_ns, EventIndex path, bool is_its_start) {
    const MpiCalls& calls = player(thread).calls;
    const auto call = is_its_start ? calls.starting_at(time_ns, path) : calls.find(time_ns, path);
    lacks_calls_ = lacks_calls_ || !call;
    return static_cast<std::uint32_t>(call.value_or(0));
  }

  void add_dependency(const Participation& waiting, const Participation& awaited) {
    const Need need{call_at(waiting.thread, waiting.completed_ns, waiting.completed_in, false),
                    awaited.thread, call_at(awaited.thread, awaited.posted_ns, awaited.posted_in, true)};
    players_[waiting.thread].needs.push_back(need);
  }

  void add_message(const Link& link) {
    add_dependency(link.to, link.from);
    if (link.kind == LinkKind::synchronous_message && link.from.completed_ns != no_time &&
        link.to.posted_ns != no_time) {
      add_dependency(link.from, link.to);
    }
  }

  void add_collective(const Collective& row) {
    const auto number = instances_.instance_of(row);
    const auto kind = wait_kind_of(row.kind);
    if (!number || !kind) return;
    const std::size_t size = instances_.members(row).size();
    if (*number == meetings_.size()) {
      meetings_.push_back({.kind = *kind,
                           .members = std::vector(size, whole_trial),
                           .entries_ns = std::vector(size, no_time)});
    }
    const std::vector<Thread>& threads = trial_.threads();
    const Participation& member = row.member;
    const auto position = instances_.position(row, threads);
    if (!position) return;
    Meeting& meeting = meetings_[*number];
    meeting.members[*position] = member.thread;
    if (row.root != whole_trial && threads[row.root].rank == threads[member.thread].rank)
      meeting.root = *position;
    // The middle of an operation lies in no other call of its path, as its ends may.
    const Need need{
        call_at(member.thread, std::midpoint(member.posted_ns, member.completed_ns), member.posted_in, false),
        static_cast<std::uint32_t>(*number), static_cast<std::uint32_t>(*position), true};
    players_[member.thread].needs.push_back(need);
  }

  void wake(const Meeting& meeting, std::size_t first, std::size_t end) {
    for (std::size_t at = first; at < end; ++at) {
      if (meeting.members[at] != whole_trial) ready_.push_back(meeting.members[at]);
    }
  }

  void join(Meeting& meeting, std::size_t position, std::int64_t entry_ns) {
    std::vector<std::int64_t>& entries = meeting.entries_ns;
    entries[position] = entry_ns;
    if (meeting.kind == WaitKind::late_broadcast) {
      if (position != meeting.root) return;
      meeting.root_entry_ns = entry_ns;
      return wake(meeting, 0, entries.size());
    }
    const std::size_t before = meeting.present;
    for (std::size_t& at = meeting.present; at < entries.size() && entries[at] != no_time; ++at) {
      if (at > 0) entries[at] = std::max(entries[at], entries[at - 1]);
    }
    if (meeting.kind == WaitKind::early_scan) return wake(meeting, before, meeting.present);
    if (meeting.present == entries.size()) wake(meeting, 0, entries.size());
  }

  /// The latest entry that is needed, or `no_time` while one is not yet known.
  std::int64_t awaited_ns(const Need& need, ThreadIndex thread) {
    if (!need.is_meeting) {
      Player& other = players_[need.other];
      if (need.place < other.entered) return other.calls.all[need.place].enter_ns;
      other.sleepers.emplace(need.place, thread);
      return no_time;
    }
    const Meeting& meeting = meetings_[need.other];
    if (meeting.kind == WaitKind::late_broadcast) return meeting.root_entry_ns;
    if (meeting.kind == WaitKind::early_reduce && need.place != meeting.root) return players_[thread].now_ns;
    const std::size_t last = meeting.kind == WaitKind::early_scan ? need.place : meeting.members.size() - 1;
    return last < meeting.present ? meeting.entries_ns[last] : no_time;
  }

  void enter(Player& own) {
    MpiCall& call = own.calls.all[own.entered++];
    const auto in_window = [&](std::int64_t ns) {
      return std::clamp(ns, own.window.from_ns, own.window.to_ns);
    };
    const std::int64_t work_ns = in_window(call.enter_ns) - own.recorded_ns;
    own.useful_ns += work_ns;
    own.recorded_ns = in_window(call.leave_ns);
    call.enter_ns = own.now_ns += work_ns;
    for (std::size_t at = own.next_need; at < own.needs.size() && own.needs[at].call == own.next_call; ++at) {
      if (own.needs[at].is_meeting) join(meetings_[own.needs[at].other], own.needs[at].place, own.now_ns);
    }
    for (; !own.sleepers.empty() && own.sleepers.top().first < own.entered; own.sleepers.pop())
      ready_.push_back(own.sleepers.top().second);
  }

  /// Until the thread needs an entry that is not yet known.
  void advance(ThreadIndex thread) {
    trial_.reader().throw_if_cancelled();
    Player& own = players_[thread];
    for (; own.next_call < own.calls.all.size(); ++own.next_call) {
      if (own.entered == own.next_call) enter(own);
      for (; own.next_need < own.needs.size() && own.needs[own.next_need].call == own.next_call;
           ++own.next_need) {
        const std::int64_t leave_ns = own.calls.all[own.next_call].leave_ns;
        if (leave_ns < own.window.from_ns || leave_ns > own.window.to_ns) continue;
        const std::int64_t entry_ns = awaited_ns(own.needs[own.next_need], thread);
        if (entry_ns == no_time) return;
        own.now_ns = std::max(own.now_ns, entry_ns);
      }
    }
  }

  const MpiTrace& trace_;
  TrialView& trial_;
  CollectiveInstances instances_;
  std::vector<Player> players_;  // by thread
  std::vector<Meeting> meetings_;
  std::vector<ThreadIndex> ready_;
  bool lacks_calls_ = false;
};

}  // namespace

IdealReplay replay_ideally(TrialView& trial) {
  const MpiTrace trace(trial);
  IdealReplay replay = IdealNetwork(trace).replay();
  if (replay.start_spread_s > ragged_start * replay.ideal_runtime_s) {
    replay.notes.push_back(fmt::format(
        "The ranks of {} leave MPI_Init up to {} apart, in a window of {}. That ragged start counts as "
        "serialisation; a longer run would show the program's own.",
        trial.info().label(), amount_phrase(replay.start_spread_s, "time", "s"),
        amount_phrase(replay.runtime_s, "time", "s")));
  }
  return replay;
}

std::string replay_sentence(const IdealReplay& replay) {
  const auto time = [](double seconds) { return amount_phrase(seconds, "time", "s"); };
  return fmt::format(
      "From MPI_Init to MPI_Finalize the run takes {}, and on an ideal network it would take {}. Transfer "
      "costs {}, serialisation {}, and load imbalance {}.",
      time(replay.runtime_s), time(replay.ideal_runtime_s), time(replay.runtime_s - replay.ideal_runtime_s),
      time(replay.ideal_runtime_s - replay.useful_max_s), time(replay.useful_max_s - replay.useful_mean_s));
}

std::vector<Field> replay_fields() {
  return trial_fields(Audience::programs, {{"runtime_s", "Window", Style::quantity, Audience::all, "s"},
                                           {"ideal_runtime_s", "Ideal", Style::quantity, Audience::all, "s"},
                                           {"load_balance", "Load balance", Style::percent},
                                           {"communication_efficiency", "Communication", Style::percent},
                                           {"serialisation_efficiency", "Serialisation", Style::percent},
                                           {"transfer_efficiency", "Transfer", Style::percent},
                                           for_programs("useful_mean_s", Style::quantity),
                                           for_programs("useful_max_s", Style::quantity),
                                           for_programs("start_spread_s", Style::quantity)});
}

Table replay_table(const IdealReplay& replay) {
  return {replay_fields(),
          {trial_row(replay.trial, {replay.runtime_s, replay.ideal_runtime_s, replay.load_balance(),
                                    replay.communication(), replay.serialisation(), replay.transfer(),
                                    replay.useful_mean_s, replay.useful_max_s, replay.start_spread_s})},
          replay.notes};
}

}  // namespace perfvault
