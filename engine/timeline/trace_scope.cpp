#include "engine/timeline/trace_scope.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "engine/focus/window.hpp"
#include "engine/messages/mpi_trace.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

void choose_threads(TraceScope& scope, const TimelineOptions& options) {
  std::vector<std::int64_t> traced_ranks, traced_ids;
  std::size_t without_records = 0;
  const std::vector<Thread>& all = scope.trial.threads();
  for (ThreadIndex index = 0; index < all.size(); ++index) {
    const Thread& thread = all[index];
    const bool traced = scope.traces.has_line(index);
    if (traced && (traced_ranks.empty() || traced_ranks.back() != thread.rank))
      traced_ranks.push_back(thread.rank);
    if (!has_rank(options.ranks, thread.rank)) continue;
    if (traced) traced_ids.push_back(thread.id);
    if (!has_rank(options.thread_ids, thread.id)) continue;
    if (traced) scope.threads.push_back(index);
    without_records += traced ? 0 : 1;
  }
  const std::string trial = scope.trial.info().label();
  if (traced_ids.empty())
    throw Error(fmt::format("{} has no trace on those ranks; it has one on {}", trial, ranges(traced_ranks)));
  if (scope.threads.empty()) {
    throw Error(fmt::format("{} has no trace on the threads with those ids; {} one on {}", trial,
                            options.ranks.empty() ? "it has" : "those ranks have", ranges(traced_ids)));
  }
  if (without_records > 0)
    scope.notes.push_back(
        fmt::format("Left out: {} without trace records.", counted(without_records, "thread")));
}

}  // namespace

TraceScope::TraceScope(TrialView& view, const TimelineOptions& options)
    : trial(view),
      traces(view.reader(), view.info(), view.events().size()),
      activities(event_activities(view, options.rules)),
      stacks(view.events()) {
  if (traces.threads().empty())
    throw NotAvailable(fmt::format("{} has no trace records, so it has no timeline", trial.info().label()));
  choose_threads(*this, options);
  counts.push_back(view.includes(no_event));
  for (EventIndex event = 0; event < activities.size(); ++event) counts.push_back(view.includes(event));
  if (const auto& region = view.focus().within)
    notes.push_back(fmt::format("Only the time within {} counts; the rest is left blank.", *region));
}

double TraceScope::offset_s(std::int64_t time_ns) const {
  return to_seconds(time_ns - traces.span().from_ns);
}

TimeSpan TraceScope::window() const { return window_in(trial.info(), traces.span(), trial.focus()); }

std::int64_t TraceScope::time_ns(double at_s) const {
  if (at_s > length_s()) throw Error(beyond_the_end(trial.info(), traces.span(), at_s));
  return time_at(traces.span(), at_s);
}

Colouring TraceScope::colouring(const TimelineOptions& options) const {
  const bool of_workers = std::ranges::any_of(
      threads, [&](ThreadIndex thread) { return trial.threads()[thread].kind == ThreadKind::worker; });
  return options.colouring.value_or(of_workers && !options.depth ? Colouring::activity : Colouring::function);
}

}  // namespace perfvault
