#include "importers/hpctoolkit/traces.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "importers/common/cursor.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::hpctoolkit {
namespace {

/// A piece is read, hashed and converted while it is still in the cache.
constexpr std::size_t records_per_piece = 1U << 15;

constexpr std::uint64_t longest_period_ns = 100'000'000'000;
/// hpcrun itself has marked gaps of over five periods since late 2021. Its default period is 5 ms, and the
/// kernel's tick may be 10, so a shorter gap says nothing.
constexpr std::int64_t periods_in_gap = 5;
constexpr std::int64_t shortest_gap_ns = 25'000'000;

[[noreturn]] void fail_time(std::uint64_t ticks) {
  throw Error(fmt::format("a trace record has the impossible time {}; the file is damaged", ticks));
}

}  // namespace

void sample_intervals(std::string_view records, const RecordLayout& layout,
                      std::vector<std::int64_t>& intervals_ns) {
  constexpr std::size_t most_samples = 1024;
  const auto ticks_at = [&](std::size_t index) {
    const char* record = &records[index * layout.size];
    return layout.time_mask &
           (layout.order == std::endian::big ? load<std::uint64_t, std::endian::big>(record)
                                             : load<std::uint64_t, std::endian::little>(record));
  };
  const std::size_t count = records.size() / layout.size;
  for (std::size_t index = 1; index < count; index += 1 + count / most_samples) {
    const std::uint64_t ticks = ticks_at(index) - ticks_at(index - 1);
    if (ticks > 0 && ticks < longest_period_ns / layout.ns_per_tick)
      intervals_ns.push_back(static_cast<std::int64_t>(ticks * layout.ns_per_tick));
  }
}

Traces::Traces(Trial& trial, const Database& database, const ContextTree& tree, const IdTable& ids)
    : trial_(trial),
      database_(database),
      tree_(tree),
      ids_(ids),
      lines_(trial.threads.size()),
      stray_path_(static_cast<EventIndex>(trial.events.size() + 1)),
      needs_profile_(std::all_of(trial.metrics.begin(), trial.metrics.end(),
                                 [](const MetricValues& values) { return values.metric.sums_only; })) {}

void Traces::mark_gaps(std::int64_t period_ns) {
  period_ns_ = period_ns;
  longest_record_ns_ = std::max(periods_in_gap * period_ns, shortest_gap_ns);
  gap_path_ = stray_path_;
  stray_path_ += 2;
}

bool Traces::is_idle(EventIndex path) const {
  return path == no_event || (path < trial_.events.size() &&
                              trial_.events[trial_.events[path].region].activity == Activity::idle);
}

template <std::endian order>
void Traces::convert(std::string_view records, const RecordLayout& layout, Line& line,
                     TraceWriter& writer) const {
  constexpr std::size_t batch = 512;
  const std::uint64_t most_ticks = INT64_MAX / layout.ns_per_tick;
  const std::int64_t longest_ns = longest_record_ns_;
  std::array<std::int64_t, 2 * batch> times_ns;  // a gap may precede each record
  std::array<EventIndex, times_ns.size()> events;
  while (!records.empty()) {
    const std::size_t taken = std::min(batch, records.size() / layout.size);
    std::size_t count = 0;
    std::int64_t last_ns = line.last_ns;
    for (std::size_t index = 0; index < taken; ++index) {
      const char* record = &records[index * layout.size];
      const std::uint64_t ticks = load<std::uint64_t, order>(record) & layout.time_mask;
      if (ticks >= most_ticks) fail_time(ticks);
      const auto time_ns = static_cast<std::int64_t>(ticks * layout.ns_per_tick);
      if (time_ns < last_ns) ++line.reversals;
      if (time_ns - last_ns > longest_ns && !is_idle(count > 0 ? events[count - 1] : line.last_event)) {
        ++line.gaps;
        times_ns[count] = last_ns + period_ns_;
        events[count++] = gap_path_;
      }
      times_ns[count] = last_ns = std::max(last_ns, time_ns);
      const Node node = ids_.find(load<std::uint32_t, order>(record + 8));
      if (node == IdTable::none) ++line.strays;
      events[count++] = node == IdTable::none ? stray_path_ : tree_.path(node);
    }
    for (std::size_t index = 0; needs_profile_ && index < count; ++index) {
      if (line.last_event != no_event) line.durations_ns[line.last_event] += times_ns[index] - line.last_ns;
      line.last_ns = times_ns[index];
      line.last_event = events[index];
    }
    line.first_ns = std::min(line.first_ns, times_ns[0]);
    line.last_ns = last_ns;
    line.last_event = events[count - 1];
    writer.add(std::span(times_ns).first(count), std::span(events).first(count));
    records.remove_prefix(taken * layout.size);
  }
}

void Traces::read(ThreadIndex thread, const FileBytes& file, std::string_view records,
                  const RecordLayout& layout) {
  Line line;
  TraceWriter writer(*trial_.blocks, thread);
  std::string buffer;
  for (std::size_t offset = 0; offset < records.size(); offset += records_per_piece * layout.size) {
    const std::string_view piece = file.read(records.substr(offset, records_per_piece * layout.size), buffer);
    line.hashes += hash_bytes(piece);
    if (layout.order == std::endian::big) {
      convert<std::endian::big>(piece, layout, line, writer);
    } else {
      convert<std::endian::little>(piece, layout, line, writer);
    }
    database_.advance(piece.size());
  }
  file.expect_unchanged();
  writer.finish();
  lines_[thread] = std::move(line);
}

// A new last root keeps the paths in depth-first order.
void Traces::add_root(const std::string& name, std::optional<Activity> activity) {
  const auto has_name = [&](const Event& event) {
    return event.kind == EventKind::region && event.name == name;
  };
  if (std::any_of(trial_.events.begin(), trial_.events.end(), has_name)) {
    throw Error(
        fmt::format("the trace needs a context {}, which the call tree has for something else; the files "
                    "are of different databases",
                    name));
  }
  const auto region = static_cast<EventIndex>(trial_.events.size());
  trial_.events.push_back({.name = name, .function = name, .short_name = name, .activity = activity});
  trial_.events.push_back({.kind = EventKind::path, .region = region});
}

void Traces::add_stray_context(std::size_t strays) {
  const std::string name = "<unknown context>";
  add_root(name, std::nullopt);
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
  std::size_t gaps = 0;
  for (const Line& line : lines_) {
    hashes += line.hashes + ",";
    first_ns = std::min(first_ns, line.first_ns);
    strays += line.strays;
    reversals += line.reversals;
    gaps += line.gaps;
  }
  if (first_ns != INT64_MAX) trial_.started_us = first_ns / 1000;
  if (gap_path_ != no_event && gaps + strays > 0) add_root("<not running>", Activity::idle);
  if (gaps > 0) {
    trial_.notes.push_back(
        {Severity::info,
         fmt::format("A CPU clock takes no samples of a sleeping thread, so the trace has {} of over "
                     "{:.3g} ms as <not running>, which is idle.",
                     counted(gaps, "gap"), static_cast<double>(longest_record_ns_) / 1e6)});
  }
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
