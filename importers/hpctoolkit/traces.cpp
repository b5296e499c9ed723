#include "importers/hpctoolkit/traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "importers/common/cursor.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::hpctoolkit {
namespace {

/// A piece is hashed, converted and released while it is still in the cache.
constexpr std::size_t records_per_piece = 1U << 15;

[[noreturn]] void fail_time(std::uint64_t ticks) {
  throw Error(fmt::format("a trace record has the impossible time {}; the file is damaged", ticks));
}

}  // namespace

Traces::Traces(Trial& trial, const Database& database, const ContextTree& tree, const IdTable& ids)
    : trial_(trial),
      database_(database),
      tree_(tree),
      ids_(ids),
      lines_(trial.threads.size()),
      stray_path_(static_cast<EventIndex>(trial.events.size() + 1)),
      needs_profile_(std::all_of(trial.metrics.begin(), trial.metrics.end(),
                                 [](const MetricValues& values) { return values.metric.sums_only; })) {}

template <std::endian order>
void Traces::convert(std::string_view records, const RecordLayout& layout, Line& line,
                     TraceWriter& writer) const {
  const std::uint64_t most_ticks = INT64_MAX / layout.ns_per_tick;
  std::array<std::int64_t, 512> times_ns;
  std::array<EventIndex, times_ns.size()> events;
  while (!records.empty()) {
    const std::size_t count = std::min(events.size(), records.size() / layout.size);
    std::int64_t last_ns = line.last_ns;
    for (std::size_t index = 0; index < count; ++index) {
      const char* record = &records[index * layout.size];
      const std::uint64_t ticks = load<std::uint64_t, order>(record) & layout.time_mask;
      if (ticks >= most_ticks) fail_time(ticks);
      const auto time_ns = static_cast<std::int64_t>(ticks * layout.ns_per_tick);
      if (time_ns < last_ns) ++line.reversals;
      times_ns[index] = last_ns = std::max(last_ns, time_ns);
      const Node node = ids_.find(load<std::uint32_t, order>(record + 8));
      if (node == IdTable::none) ++line.strays;
      events[index] = node == IdTable::none ? stray_path_ : tree_.path(node);
    }
    for (std::size_t index = 0; needs_profile_ && index < count; ++index) {
      if (line.last_event != no_event) line.durations_ns[line.last_event] += times_ns[index] - line.last_ns;
      line.last_ns = times_ns[index];
      line.last_event = events[index];
    }
    line.first_ns = std::min(line.first_ns, times_ns[0]);
    line.last_ns = last_ns;
    writer.add(std::span(times_ns).first(count), std::span(events).first(count));
    records.remove_prefix(count * layout.size);
  }
}

void Traces::read(ThreadIndex thread, const FileBytes& file, std::string_view records,
                  const RecordLayout& layout) {
  Line line;
  TraceWriter writer(*trial_.blocks, thread);
  for (std::size_t offset = 0; offset < records.size(); offset += records_per_piece * layout.size) {
    const std::string_view piece = records.substr(offset, records_per_piece * layout.size);
    line.hashes += hash_bytes(piece);
    if (layout.order == std::endian::big) {
      convert<std::endian::big>(piece, layout, line, writer);
    } else {
      convert<std::endian::little>(piece, layout, line, writer);
    }
    file.release(piece);
    database_.advance(piece.size());
  }
  writer.finish();
  lines_[thread] = std::move(line);
}

// A new last root keeps the paths in depth-first order.
void Traces::add_stray_context(std::size_t strays) {
  std::string name = "<unknown context>";
  const auto has_name = [&](const Event& event) {
    return event.kind == EventKind::region && event.name == name;
  };
  if (std::any_of(trial_.events.begin(), trial_.events.end(), has_name)) {
    throw Error("trace records name contexts that the call tree lacks; the files are of different databases");
  }
  trial_.events.push_back({.name = name, .function = name, .short_name = name});
  trial_.events.push_back({.kind = EventKind::path, .region = stray_path_ - 1});
  trial_.notes.push_back({Severity::warning, fmt::format("The call tree lacks the context of {}, kept as {}.",
                                                         counted(strays, "trace record"), name)});
}

void Traces::derive_metric() {
  const bool has_clock = !trial_.metrics.empty() && trial_.metrics.front().metric.clock > Clock::other;
  MetricValues values{{.name = "trace time",
                       .unit = "s",
                       .stored_per_unit = 1e9,
                       .clock = has_clock ? Clock::other : Clock::wall,
                       .description = "The time from each trace record to its thread's next."},
                      {}};
  for (ThreadIndex thread = 0; thread < lines_.size(); ++thread) {
    for (const auto& [path, duration_ns] : lines_[thread].durations_ns) {
      if (duration_ns > 0) values.cells[path].add(thread, static_cast<double>(duration_ns), 0);
    }
  }
  if (values.cells.empty()) return;
  const auto has_name = [&](const MetricValues& other) { return other.metric.name == values.metric.name; };
  if (std::any_of(trial_.metrics.begin(), trial_.metrics.end(), has_name)) return;
  trial_.metrics.push_back(std::move(values));
  trial_.notes.push_back(
      {Severity::info, "No thread has a profile, so the metric 'trace time' was derived from the trace."});
}

std::string Traces::finish() {
  std::string hashes;
  std::int64_t first_ns = INT64_MAX;
  std::size_t strays = 0;
  std::size_t reversals = 0;
  for (const Line& line : lines_) {
    hashes += line.hashes + ",";
    first_ns = std::min(first_ns, line.first_ns);
    strays += line.strays;
    reversals += line.reversals;
  }
  if (first_ns != INT64_MAX) trial_.started_us = first_ns / 1000;
  if (strays > 0) add_stray_context(strays);
  if (reversals > 0) {
    trial_.notes.push_back(
        {Severity::warning,
         fmt::format("Time runs backwards at {}; each was given the latest time before it.",
                     counted(reversals, "trace record"))});
  }
  if (needs_profile_) derive_metric();
  return hash_bytes(hashes);
}

}  // namespace perfvault::hpctoolkit
