#include "importers/paje/links.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "schema/base/text.hpp"
#include "schema/rules/mpi_functions.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault::paje {
namespace {

/// The others are stolen tasks, moves to another host, and EZTrace's arrows within a collective operation.
bool is_message(const Type& type, Producer producer) {
  if (producer == Producer::starpu) return type.alias == "MPIL";
  if (producer == Producer::eztrace) return type.alias == "L_MPI_P2P";
  return type.name.find("MIGRATE") == std::string::npos;
}

/// The thread that stands for each container, or `whole_trial`.
std::vector<ThreadIndex> threads_of_containers(const Contents& contents, Producer producer,
                                               const std::vector<Lane>& lanes) {
  std::map<std::string_view, ThreadIndex> by_name;
  std::map<std::int64_t, ThreadIndex> first_of_rank;
  std::vector<ThreadIndex> threads(contents.containers.size(), whole_trial);
  for (ThreadIndex thread = 0; thread < lanes.size(); ++thread) {
    threads[lanes[thread].container] = thread;
    by_name.emplace(contents.containers[lanes[thread].container].name, thread);
    first_of_rank.emplace(lanes[thread].thread.rank, thread);
  }
  const std::vector<std::int64_t> ranks = container_ranks(contents, producer);
  for (Index index = 0; index < threads.size(); ++index) {
    const Container& container = contents.containers[index];
    if (threads[index] != whole_trial) continue;
    if (producer == Producer::simgrid && by_name.contains(container.name)) {
      threads[index] = by_name[container.name];  // after a move
    } else if (contents.types[container.type].alias == "MPICt" && first_of_rank.contains(ranks[index])) {
      threads[index] = first_of_rank[ranks[index]];  // StarPU's MPI thread is no worker
    }
  }
  return threads;
}

/// The call that a link's end lies in. Many calls may share its time, so the file's order decides. An end
/// between two calls belongs to the one that it starts, or to the one that it has ended.
const Call* call_at(const LinkEnd& end, bool is_start, const Stack& states, const std::vector<Call>& calls) {
  const auto first_of_time = std::ranges::lower_bound(states.changes, end.time, {}, &StateChange::time);
  const auto changes_before = static_cast<std::size_t>(first_of_time - states.changes.begin()) + end.ties;
  const auto next = std::ranges::lower_bound(calls, changes_before, {}, &Call::first_change);
  const Call* after = next != calls.end() && next->start <= end.time ? &*next : nullptr;
  const Call* before =
      next != calls.begin() && std::prev(next)->end >= end.time ? &*std::prev(next) : nullptr;
  if (before == nullptr) return after;
  const bool is_open = before->last_change >= changes_before;
  return is_open || !is_start || after == nullptr ? before : after;
}

class LinkRows {
 public:
  LinkRows(const Contents& contents, Producer producer, const std::vector<Lane>& lanes,
           const std::vector<std::vector<Call>>& calls, TimeScale scale, const std::vector<Event>& events)
      : lanes_(lanes),
        calls_(calls),
        scale_(scale),
        events_(events),
        threads_(threads_of_containers(contents, producer, lanes)) {}

  bool is_on_a_thread(const std::optional<LinkEnd>& end) const {
    return !end || threads_[end->container] != whole_trial;
  }

  /// A link has only the call that posts its send and the one that completes its receive.
  Participation participation(const std::optional<LinkEnd>& end, bool is_start) {
    if (!end) return {};
    const ThreadIndex thread = threads_[end->container];
    const Stack* states = lanes_[thread].states;
    const Call* call = states == nullptr ? nullptr : call_at(*end, is_start, *states, calls_[thread]);
    if (call == nullptr) return {thread, scale_.ns(end->time), scale_.ns(end->time)};
    const std::string_view name = function(call->path);
    const bool only_posts = is_start && (name.starts_with('i') || name.starts_with("start"));
    const bool only_completes = !is_start && (name.starts_with("wait") || name.starts_with("test"));
    return {.thread = thread,
            .posted_ns = only_completes ? no_time : scale_.ns(call->start),
            .completed_ns = only_posts ? no_time : scale_.ns(call->end),
            .posted_in = only_completes ? no_event : call->path,
            .completed_in = only_posts ? no_event : call->path};
  }

  bool is_synchronous(EventIndex call) {
    return call != no_event && (function(call) == "ssend" || function(call) == "issend");
  }

 private:
  const std::string& function(EventIndex path) {
    const auto [entry, is_new] = functions_.try_emplace(path);
    if (is_new) entry->second = mpi_function(named(events_, path).short_name);
    return entry->second;
  }

  const std::vector<Lane>& lanes_;
  const std::vector<std::vector<Call>>& calls_;
  TimeScale scale_;
  const std::vector<Event>& events_;
  std::vector<ThreadIndex> threads_;  // by container
  std::map<EventIndex, std::string> functions_;
};

}  // namespace

std::size_t write_links(const Contents& contents, Producer producer, const std::vector<Lane>& lanes,
                        const std::vector<std::vector<Call>>& calls, TimeScale scale, Trial& trial) {
  LinkRows rows(contents, producer, lanes, calls, scale, trial.events);
  TimedWriter<Link> writer(*trial.blocks);
  std::vector<Communicator> types;
  std::map<Index, std::uint32_t> type_numbers;
  std::size_t left_out = 0, unmatched = 0, backwards = 0;
  double most_backwards = 0;
  for (const Arrow& arrow : contents.arrows) {
    const Type& type = contents.types[arrow.type];
    const bool message = is_message(type, producer);
    if (!rows.is_on_a_thread(arrow.start) || !rows.is_on_a_thread(arrow.end) ||
        (!message && !(arrow.start && arrow.end))) {
      ++left_out;
      continue;
    }
    const auto [number, is_new] =
        type_numbers.try_emplace(arrow.type, static_cast<std::uint32_t>(types.size()));
    if (is_new) types.push_back({.name = valid_utf8(type.name)});
    Link link{.from = rows.participation(arrow.start, true),
              .to = rows.participation(arrow.end, false),
              .bytes = arrow.bytes,
              .tag = arrow.tag,
              .communicator = number->second};
    if (rows.is_synchronous(link.from.posted_in)) link.kind = LinkKind::synchronous_message;
    if (!message) link.kind = LinkKind::other;
    writer.add(link);
    if (!arrow.start || !arrow.end) {
      ++unmatched;
    } else if (message && arrow.end->time < arrow.start->time) {
      ++backwards;
      most_backwards = std::max(most_backwards, arrow.start->time - arrow.end->time);
    }
  }
  writer.finish();
  write_communicators(*trial.blocks, types);

  if (unmatched > 0) {
    trial.notes.push_back(
        {Severity::warning,
         fmt::format("The trace has only one end of {}; waits for such messages cannot be found.",
                     counted(unmatched, "message"))});
  }
  if (backwards > 0) {
    trial.notes.push_back(
        {Severity::info,
         fmt::format("The ranks' clocks disagree: the trace has {} received before being sent, by up "
                     "to {:.3g} s. Nothing is shifted, so times across ranks are off by as much.",
                     counted(backwards, "message"), most_backwards / scale.units_per_second)});
  }
  return left_out;
}

}  // namespace perfvault::paje
