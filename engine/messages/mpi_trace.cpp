#include "engine/messages/mpi_trace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/event_names.hpp"
#include "engine/focus/window.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/mpi_functions.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

TrialView& with_messages(TrialView& trial) {
  if (!may_have_messages(trial.reader(), trial.info())) throw NotAvailable(without_messages(trial.info()));
  return trial;
}

}  // namespace

bool may_have_messages(StoreReader& reader, const TrialInfo& trial) {
  return trial.has_trace &&
         TimedBlocks<Link>(reader, trial, {}).size() + TimedBlocks<Collective>(reader, trial, {}).size() > 0;
}

std::string without_messages(const TrialInfo& trial) {
  return fmt::format(
      "{} has no {}, so this is not available; Score-P records them with SCOREP_ENABLE_TRACING=true",
      trial.label(), trial.has_trace ? "messages in its trace" : "trace of its messages");
}

std::optional<std::size_t> MpiCalls::find(std::int64_t time_ns, EventIndex path) const {
  // Calls that take no time share it with their neighbours.
  for (auto call = std::ranges::lower_bound(all, time_ns, {}, &MpiCall::leave_ns);
       call != all.end() && call->enter_ns <= time_ns; ++call) {
    if (call->path == path) return static_cast<std::size_t>(call - all.begin());
  }
  return std::nullopt;
}

std::optional<std::size_t> MpiCalls::starting_at(std::int64_t time_ns, EventIndex path) const {
  for (auto call = std::ranges::lower_bound(all, time_ns, {}, &MpiCall::enter_ns);
       call != all.end() && call->enter_ns == time_ns; ++call) {
    if (call->path == path) return static_cast<std::size_t>(call - all.begin());
  }
  return find(time_ns, path);
}

MpiTrace::MpiTrace(TrialView& trial)
    : trial_(with_messages(trial)),
      lines_(trial.reader(), trial.info(), trial.events().size()),
      window_(window_in(trial.info(), lines_.span(), trial.focus())) {
  const std::vector<Event>& events = trial.events();
  std::vector<const Event*> regions;
  for (EventIndex index = 0; index < events.size(); ++index) {
    const Event& event = events[index];
    if (event.kind == EventKind::region) regions.push_back(&event);
    const EventIndex outer = event.parent == no_event ? no_event : call_paths_[event.parent];
    functions_.push_back(outer == no_event ? mpi_function(named(events, index).short_name) : "");
    call_paths_.push_back(functions_.back().empty() ? outer : index);
    regions_.push_back(outer != no_event               ? regions_[outer]
                       : event.kind == EventKind::path ? event.region
                                                       : index);
  }
  for (const Metadata& item : trial.reader().metadata(trial.info())) {
    has_shifted_clocks_ = has_shifted_clocks_ || item.key == "clock_shift_s";
    if (item.key == "after_last_leave_s") after_last_leave_s_[item.thread] = number_in(item.value);
  }
  labels_.resize(events.size());
  std::vector<std::string> labels = region_labels(regions);
  for (std::size_t at = 0; at < regions.size(); ++at)
    labels_[static_cast<std::size_t>(regions[at] - events.data())] = std::move(labels[at]);
}

std::string MpiTrace::name(EventIndex region) const {
  return region == no_event ? std::string(no_activity) : trial_.events()[region].name;
}

std::string MpiTrace::label(EventIndex region) const {
  return region == no_event ? std::string(no_activity) : labels_[region];
}

MpiCalls MpiTrace::calls(ThreadIndex thread) const {
  MpiCalls calls;
  if (!lines_.has_line(thread)) return calls;
  std::optional<std::int64_t> first_ns;
  naming_damage(trial_.info(), [&] {
    TraceLine line = lines_.line(thread);
    EventIndex previous = no_event;
    for (std::size_t number = 0; number < line.blocks(); ++number) {
      trial_.reader().throw_if_cancelled();
      const TraceSteps steps = line.block(number);
      for (std::size_t at = 0; at < steps.events.size(); previous = steps.events[at++]) {
        const EventIndex event = steps.events[at];
        if (event == no_event) continue;
        if (!first_ns) first_ns = steps.edges[at];
        calls.active = {*first_ns, steps.edges[at + 1]};
        const EventIndex path = call_paths_[event];
        if (path == no_event) continue;
        // Each call starts a record, so two in a row of the call's own path are two calls.
        if (previous == no_event || call_paths_[previous] != path || (previous == path && event == path))
          calls.all.push_back({.enter_ns = steps.edges[at], .path = path});
        calls.all.back().leave_ns = steps.edges[at + 1];
      }
    }
  });
  const auto open = after_last_leave_s_.find(thread);
  if (open != after_last_leave_s_.end() && open->second > 0 &&
      open->second < to_seconds(calls.active.length_ns()))
    calls.active.to_ns -= std::llround(open->second * 1e9);
  return calls;
}

bool TraceCursor::seek(std::int64_t time_ns) {
  if (!steps_.edges.empty() && time_ns >= steps_.edges.front() && time_ns < steps_.edges.back()) return true;
  if (!line_ || time_ns < line_->span().from_ns || time_ns >= line_->span().to_ns) return false;
  TraceLine& line = *line_;
  trace_->trial().reader().throw_if_cancelled();
  naming_damage(trace_->trial().info(),
                [&] { steps_ = line.block(step_at(line.index().line.edges, time_ns)); });
  return time_ns >= steps_.edges.front() && time_ns < steps_.edges.back();
}

void TraceCursor::read(TimeSpan stretch, const std::function<void(EventIndex, std::int64_t)>& visit) {
  if (!line_ && trace_->lines().has_line(thread_)) line_ = trace_->lines().line(thread_);
  const std::int64_t first_ns = line_ ? line_->span().from_ns : stretch.to_ns;
  for (std::int64_t now = stretch.from_ns; now < stretch.to_ns;) {
    if (!seek(now)) {
      const std::int64_t end = now < first_ns ? std::min(first_ns, stretch.to_ns) : stretch.to_ns;
      visit(no_event, end - now);
      now = end;
      continue;
    }
    for (std::size_t at = step_at(steps_.edges, now); at < steps_.events.size() && now < stretch.to_ns;
         ++at) {
      const std::int64_t end = std::min(steps_.edges[at + 1], stretch.to_ns);
      if (end > now) visit(steps_.events[at], end - now);
      now = end;
    }
  }
}

}  // namespace perfvault
