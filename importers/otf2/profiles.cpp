#include "importers/otf2/profiles.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/cube/importer.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::otf2 {
namespace {

/// The formats number a rank's streams apart, but keep their order.
std::map<std::tuple<std::int64_t, ThreadKind, std::size_t>, ThreadIndex> by_place(const Trial& trial) {
  std::map<std::pair<std::int64_t, ThreadKind>, std::size_t> counts;
  std::map<std::tuple<std::int64_t, ThreadKind, std::size_t>, ThreadIndex> places;
  for (ThreadIndex index = 0; index < trial.threads.size(); ++index) {
    const Thread& thread = trial.threads[index];
    places[{thread.rank, thread.kind, counts[{thread.rank, thread.kind}]++}] = index;
  }
  return places;
}

/// The trace's thread for each of the profile's.
std::vector<ThreadIndex> match_threads(const Trial& profile, const Trial& trace) {
  const auto own = by_place(profile), traced = by_place(trace);
  std::vector<ThreadIndex> threads(own.size());
  for (const auto& [place, index] : own) {
    const auto found = traced.find(place);
    if (found == traced.end() || profile.threads.back().rank != trace.threads.back().rank)
      throw Error("its ranks and threads are not the trace's, so it is of another run");
    threads[index] = found->second;
  }
  return threads;
}

/// A profile has frames that the trace lacks: one for the program, and the master's above an OpenMP worker's.
/// So a path is followed through the frames that the thread has entered in the trace.
class PathMatcher {
 public:
  PathMatcher(const Trial& profile, TraceBuilder& builder) : events_(profile.events), builder_(builder) {
    const std::vector<Event>& traced = builder.trial().events;
    for (EventIndex index = 0; index < traced.size(); ++index) {
      if (traced[index].is_frame()) frames_[{traced[index].parent, named(traced, index).name}] = index;
    }
  }

  /// A path whose last frame the thread never entered is added.
  EventIndex path_for(EventIndex path, ThreadIndex thread) {
    std::vector<EventIndex> callers;
    for (EventIndex at = events_[path].parent; at != no_event; at = events_[at].parent) callers.push_back(at);
    EventIndex parent = no_event;
    for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller) {
      const auto frame = frames_.find({parent, named(events_, *caller).name});
      if (frame != frames_.end() && has_entered(frame->second, thread)) parent = frame->second;
    }
    return builder_.path(parent, builder_.catalog().add(named(events_, path)));
  }

 private:
  bool has_entered(EventIndex path, ThreadIndex thread) const {
    const Cells& calls = builder_.trial().calls;
    const auto column = calls.find(path);
    return column != calls.end() && std::ranges::binary_search(column->second.threads, thread);
  }

  const std::vector<Event>& events_;
  TraceBuilder& builder_;
  std::map<std::pair<EventIndex, std::string>, EventIndex> frames_;  // by parent and name
};

/// Returns the names of the metrics that it adds.
std::vector<std::string> add_metrics(const Trial& profile, const std::vector<ThreadIndex>& threads,
                                     TraceBuilder& builder) {
  Trial& trace = builder.trial();
  PathMatcher matcher(profile, builder);
  std::vector<std::string> added;
  for (const MetricValues& values : profile.metrics) {
    const auto is_same = [&](const MetricValues& known) { return known.metric.name == values.metric.name; };
    if (!values.metric.additive || std::ranges::any_of(trace.metrics, is_same)) continue;
    Cells& cells = trace.metrics[builder.add_metric(values.metric)].cells;
    added.push_back(values.metric.name);
    for (const auto& [event, column] : values.cells) {
      if (!profile.events[event].is_frame()) continue;
      for (std::size_t cell = 0; cell < column.size(); ++cell) {
        const ThreadIndex thread = threads[column.threads[cell]];
        if (column.exclusive[cell] != 0)
          cells[matcher.path_for(event, thread)].add(thread, column.exclusive[cell], 0);
      }
    }
  }
  return added;
}

}  // namespace

void add_profile(const std::string& path, TraceBuilder& builder) {
  Trial& trace = builder.trial();
  const std::string name = valid_utf8(base_name(path));
  Trial profile;
  std::vector<ThreadIndex> threads;
  try {
    profile = read_cube(path);
    threads = match_threads(profile, trace);
  } catch (const Error& error) {
    trace.notes.push_back({Severity::warning, fmt::format("Left out {}: {}.", name, error.what())});
    return;
  }
  std::vector<std::string> added = add_metrics(profile, threads, builder);
  trace.content_hash = hash_bytes(trace.content_hash + profile.content_hash);
  const std::size_t count = added.size();
  if (count > 4) added.assign({added[0], added[1], added[2], "..."});
  trace.notes.push_back(
      {Severity::info,
       fmt::format(
           "Time and calls are the trace's; {} adds {}. Import that file by itself for its own times.", name,
           count == 0 ? "no metric" : fmt::format("{} ({})", counted(count, "metric"), join(added, ", ")))});
  for (const Note& note : profile.notes) trace.notes.push_back({note.severity, name + ": " + note.message});
}

}  // namespace perfvault::otf2
