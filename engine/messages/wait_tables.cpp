#include "engine/messages/wait_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "engine/diagnosis/phrases.hpp"
#include "engine/messages/wait_causes.hpp"
#include "engine/trial_fields.hpp"

namespace perfvault {
namespace {

struct WaitSum {
  ByWaitKind<double> ns{};  // the sum over many threads may pass 2^63
  ByWaitKind<std::int64_t> count{};

  void add(const Wait& wait, std::int64_t length_ns) {
    ns[index_of(wait.kind())] += static_cast<double>(length_ns);
    ++count[index_of(wait.kind())];
  }
  double total_s() const { return std::reduce(ns.begin(), ns.end()) / 1e9; }
};

class WaitSummariser {
 public:
  WaitSummariser(TrialView& trial, WaitsBy by)
      : trial_(trial), trace_(trial), waits_(find_wait_states(trace_)) {
    result_ = {.trial = trial.info(), .by = by, .table = {wait_fields(by), {}, waits_.coverage.notes}};
    for (ThreadIndex thread = 0; thread < waits_.by_thread.size(); ++thread) {
      for (const Wait& wait : waits_.by_thread[thread]) {
        const std::int64_t ns = ns_in_focus(trace_, wait);
        if (ns == 0) continue;
        all_.add(wait, ns);
        if (by == WaitsBy::event || by == WaitsBy::thread)
          sums_[by == WaitsBy::event ? wait.path : thread].add(wait, ns);
      }
    }
    result_.conclusion = total_sentence();
    by == WaitsBy::kind ? add_kinds() : by == WaitsBy::cause ? add_causes() : add_groups();
    note_hidden_kinds();
  }

  WaitSummary take() { return std::move(result_); }

 private:
  std::string total_sentence() const {
    if (all_.total_s() == 0) return "The trace shows no wait of one rank for another.";
    const auto most = static_cast<std::size_t>(std::ranges::max_element(all_.ns) - all_.ns.begin());
    const auto threads = static_cast<std::size_t>(std::ranges::count(waits_.coverage.communicates, true));
    const bool is_partial =
        waits_.coverage.unmatched > 0 || std::ranges::count(waits_.coverage.is_hidden, true) > 0;
    return fmt::format("{} for each other for {} in all, or {} each on average; {} of it is waiting {}.",
                       is_partial ? "As far as the trace shows, ranks wait" : "Ranks wait",
                       amount_phrase(all_.total_s(), "time", "s"),
                       amount_phrase(all_.total_s() / static_cast<double>(threads), "time", "s"),
                       percent_phrase(all_.ns[most] / 1e9 / all_.total_s()), wait_kinds[most].awaited);
  }

  void note_hidden_kinds() {
    std::vector<std::string> hidden;
    for (std::size_t kind = 0; kind < wait_kinds.size(); ++kind) {
      if (waits_.coverage.is_hidden[kind]) hidden.emplace_back(wait_kinds[kind].key);
    }
    if (hidden.empty()) return;
    result_.table.notes.push_back(fmt::format("Not available, since the trace lacks the records for {}: {}.",
                                              hidden.size() == 1 ? "it" : "them", list_phrase(hidden)));
  }

  void add_row(std::vector<Value> subject, std::size_t kind, double seconds, const std::vector<Value>& more) {
    subject.insert(subject.end(), {std::string(wait_kinds[kind].key), seconds, seconds / all_.total_s()});
    subject.insert(subject.end(), more.begin(), more.end());
    result_.table.rows.push_back(trial_row(trial_.info(), subject));
  }

  std::vector<Value> thread_values(ThreadIndex index) const {
    const Thread& thread = trial_.threads()[index];
    return {thread.id, thread.name, thread.rank};
  }

  void add_kinds() {
    for (std::size_t kind = 0; kind < wait_kinds.size(); ++kind) {
      const bool is_hidden = waits_.coverage.is_hidden[kind];
      const double seconds = is_hidden ? unknown : all_.ns[kind] / 1e9;
      const bool has_variant =
          kind == index_of(WaitKind::early_reduce) && !is_hidden && trial_.focus().empty();
      add_row({}, kind, seconds,
              {is_hidden ? Value() : Value(all_.count[kind]),
               has_variant ? to_seconds(waits_.until_first_sender_ns) : unknown,
               std::string(wait_kinds[kind].awaited)});
      result_.groups.push_back({std::string(wait_kinds[kind].title)});
      result_.groups.back().seconds[kind] = seconds;
    }
  }

  /// "solve => MPI_Recv": the call and its caller.
  std::string call_label(EventIndex path) const {
    const std::string call = trace_.label(trace_.region(path));
    const EventIndex caller = path == no_event ? no_event : trial_.events()[path].parent;
    return caller == no_event ? call : trace_.label(trace_.region(caller)) + " => " + call;
  }

  void add_groups() {
    std::vector<std::pair<std::uint32_t, WaitSum>> sums(sums_.begin(), sums_.end());
    std::ranges::stable_sort(sums, std::greater(), [](const auto& entry) { return entry.second.total_s(); });
    const bool of_paths = result_.by == WaitsBy::event;
    for (const auto& [index, sum] : sums) {
      result_.groups.push_back({of_paths ? call_label(index) : trial_.threads()[index].name});
      for (std::size_t kind = 0; kind < wait_kinds.size(); ++kind) {
        if (sum.count[kind] == 0) continue;
        result_.groups.back().seconds[kind] = sum.ns[kind] / 1e9;
        add_row(of_paths ? path_values(index) : thread_values(index), kind, sum.ns[kind] / 1e9,
                {sum.count[kind]});
      }
    }
  }

  std::vector<Value> path_values(EventIndex path) const {
    return {trace_.name(trace_.region(path)),
            path == no_event ? Value() : Value(path_name(trial_.events(), path))};
  }

  void add_causes() {
    const std::vector<WaitCause> causes = find_wait_causes(trace_, waits_);
    for (const WaitCause& cause : causes) {
      std::vector<Value> subject = thread_values(cause.thread);
      subject.insert(subject.end(), {trace_.name(cause.region), trace_.label(cause.region)});
      add_row(std::move(subject), index_of(cause.main_kind()), cause.seconds, {cause.direct_s});
      result_.groups.push_back(
          {trial_.threads()[cause.thread].name + ": " + trace_.label(cause.region), cause.by_kind});
    }
    if (causes.empty()) return;
    result_.conclusion = fmt::format(
        "The largest cause is {} in {}: it keeps others waiting for {}, or {} of the waiting found.",
        trial_.threads()[causes[0].thread].name, trace_.label(causes[0].region),
        amount_phrase(causes[0].seconds, "time", "s"), percent_phrase(causes[0].seconds / all_.total_s()));
  }

  TrialView& trial_;
  MpiTrace trace_;
  WaitStates waits_;
  WaitSum all_;
  std::map<std::uint32_t, WaitSum> sums_;  // by path or by thread
  WaitSummary result_;
};

}  // namespace

WaitSummary summarise_waits(TrialView& trial, WaitsBy by) { return WaitSummariser(trial, by).take(); }

std::vector<Field> wait_fields(WaitsBy by) {
  const bool of_causes = by == WaitsBy::cause;
  std::vector<Field> fields;
  if (by == WaitsBy::event) fields = {for_programs("event"), {"path", "Call path", Style::name}};
  if (by == WaitsBy::thread || of_causes) {
    fields = {for_programs("thread_id", Style::id),
              {"thread", of_causes ? "Late" : "Thread", Style::name},
              for_programs("rank", Style::id)};
  }
  if (of_causes)
    fields.insert(fields.end(),
                  {for_programs("event"), {"label", "While in", Style::name, Audience::people}});
  fields.insert(fields.end(),
                {{"kind", of_causes ? "Mostly as" : "Kind"},
                 {"seconds", of_causes ? "Others wait" : "Waiting", Style::quantity, Audience::all, "s"},
                 {"share", "Share", Style::percent}});
  fields.push_back(of_causes ? Field{"direct_s", "Directly", Style::quantity, Audience::all, "s"}
                             : Field{"calls", "Calls", Style::count});
  if (by == WaitsBy::kind) {
    fields.insert(fields.end(), {for_programs("until_first_sender_s", Style::quantity),
                                 {"meaning", "A rank waits", Style::sentence, Audience::people}});
  }
  return trial_fields(Audience::programs, fields);
}

}  // namespace perfvault
