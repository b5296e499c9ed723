#include "importers/gpu/job.hpp"

#include <fmt/core.h>

#include <set>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::gpu {
namespace {

/// "aten::mm" from "aten::mm, seq = 7, op_id = 314", which PyTorch's emit_nvtx writes.
std::string without_counters(std::string_view name) {
  if (name.starts_with("ProfilerStep#")) return "ProfilerStep";
  std::string text(name.substr(0, name.find(", input_op_ids = ")));
  for (const std::string_view mark : {", op_id = ", ", seq = ", ", stashed seq = "}) {
    if (const std::size_t at = text.find(mark); at != std::string::npos)
      text.erase(at, text.find_first_not_of("-0123456789", at + mark.size()) - at);
  }
  return text;
}

}  // namespace

std::int64_t checked_time(std::int64_t time_ns) {
  if (time_ns < -500'000'000'000'000'000 || time_ns > 4'000'000'000'000'000'000)
    throw Error(fmt::format("the time {} ns is beyond any clock; check the unit of the times", time_ns));
  return time_ns;
}

ProcessIndex Job::add_process(Process process) {
  limits::threads.check(processes.size() + 1);
  processes.push_back(std::move(process));
  return static_cast<ProcessIndex>(processes.size() - 1);
}

LaneIndex Job::add_lane(Lane lane) {
  constexpr Limit most_lanes{1U << 20, "threads, streams and counters"};
  most_lanes.check(lanes.size() + 1);
  lanes.push_back(std::move(lane));
  return static_cast<LaneIndex>(lanes.size() - 1);
}

LaneIndex Job::host_lane(ProcessIndex process, std::int64_t thread) {
  const auto [entry, is_new] = host_lanes_.try_emplace({process, thread});
  if (is_new)
    entry->second = add_lane({.process = process, .id = thread, .is_main = thread == processes[process].id});
  return entry->second;
}

LaneIndex Job::stream_lane(ProcessIndex process, std::int64_t device, std::string_view noun,
                           std::int64_t id) {
  const auto [entry, is_new] = stream_lanes_.try_emplace({process, device, noun, id});
  if (is_new) {
    entry->second = add_lane({.kind = LaneKind::stream,
                              .process = process,
                              .id = id,
                              .label = fmt::format("{} {}", noun, id),
                              .thread = {.kind = ThreadKind::gpu, .device = std::to_string(device)}});
  }
  return entry->second;
}

NameIndex Job::add_name(SpanKind kind) {
  limits::events.check(names.size() + 1);
  names.push_back({.kind = kind});
  return static_cast<NameIndex>(names.size() - 1);
}

NameIndex Job::name(std::string_view text, SpanKind kind) {
  auto& known = names_by_kind_.at(static_cast<std::size_t>(kind));
  if (const auto found = known.find(text); found != known.end()) return found->second;
  const auto [entry, is_new] =
      known.try_emplace(kind <= SpanKind::loose_range ? without_counters(text) : std::string(text));
  if (is_new) {
    entry->second = add_name(kind);
    names.back().text = entry->first;
  }
  return entry->second;
}

void Job::add(Span span) {
  if (span.end_ns < span.start_ns)
    return count(Severity::warning, "Left out {} ending before their start.", "interval");
  Lane& lane = lanes[span.lane];
  lane.first_ns = std::min(lane.first_ns, checked_time(span.start_ns));
  lane.last_ns =
      std::max(lane.last_ns, span.end_ns == still_open ? span.start_ns : checked_time(span.end_ns));
  if (span.order == 0) span.order = next_order();
  spans.add(span);
}

void Job::describe(const std::string& key, std::string_view value) {
  if (!value.empty()) metadata.try_emplace(key, value);
}

void Job::count(Severity severity, std::string_view message, std::string_view noun, std::size_t amount) {
  if (amount > 0) counted_.try_emplace(message, Counted{severity, noun}).first->second.amount += amount;
}

std::vector<Note> Job::notes() const {
  std::vector<Note> all;
  all.reserve(counted_.size());
  for (const auto& [message, what] : counted_)
    all.push_back({what.severity, fmt::format(fmt::runtime(message), counted(what.amount, what.noun))});
  return all;
}

void Job::end_file(const FileIdentity& identity) {
  std::set<ProcessIndex> drivers;
  for (; ended_lanes_ < lanes.size(); ++ended_lanes_) {
    if (lanes[ended_lanes_].kind == LaneKind::stream) drivers.insert(lanes[ended_lanes_].process);
  }
  // A launcher such as torchrun has one rank in its environment, and starts several that drive GPUs.
  const bool is_one_rank = drivers.size() <= 1;
  for (; ended_processes_ < processes.size(); ++ended_processes_) {
    Process& process = processes[ended_processes_];
    process.file = files_;
    if (!process.rank && is_one_rank) process.rank = identity.rank;
  }
  if (is_one_rank && !ranks) ranks = identity.ranks;
  ++files_;
}

}  // namespace perfvault::gpu
