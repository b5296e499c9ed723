// What the files of one job hold, whichever tool wrote them: spans of time on lanes, in any order.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <tuple>
#include <unordered_map>

#include "importers/gpu/sorted_rows.hpp"
#include "schema/trial.hpp"

namespace perfvault::gpu {

using ProcessIndex = std::uint32_t;
using LaneIndex = std::uint32_t;
using NameIndex = std::uint32_t;

inline constexpr std::int64_t no_correlation = INT64_MIN;
/// As a span's end: it lasts as long as its process was traced.
inline constexpr std::int64_t still_open = INT64_MAX;

/// Correlation ids hold within one process.
struct Process {
  std::int64_t id = 0;  // orders those without a rank
  std::optional<std::int64_t> rank;
  std::string host;
  std::int64_t zero_ns = 0;  // added to its times, to line them up with other files'
  std::size_t file = 0;      // set by `end_file`
};

enum class LaneKind : std::uint8_t { host, stream, counter, left_out };

struct Lane {
  LaneKind kind = LaneKind::host;
  ProcessIndex process = 0;
  std::int64_t id = 0;  // of the thread or the stream
  bool is_main = false;
  std::string label;  // a host thread's own name, "stream 7", or a counter's name
  Thread thread;      // its name, kind and device, as far as the file says them
  std::int64_t first_ns = INT64_MAX, last_ns = INT64_MIN;

  bool is_used() const { return kind != LaneKind::left_out && first_ns <= last_ns; }
};

enum class SpanKind : std::uint8_t {
  range,
  loose_range,  // it need not nest
  call,         // of an API
  kernel,
  copy,
  fill
};

struct SpanName {
  std::string text;
  SpanKind kind = SpanKind::range;
  std::optional<Activity> activity;
};

struct Span {
  LaneIndex lane = 0;
  NameIndex name = 0;
  std::int64_t start_ns = 0, end_ns = 0;
  std::int64_t correlation = no_correlation;
  std::int64_t amount = -1;  // a copy's bytes, or the bits of a counter's value
  std::uint64_t order = 0;   // of two equal spans, the earlier holds the later

  bool operator<(const Span& other) const {
    if (lane != other.lane) return lane < other.lane;
    if (start_ns != other.start_ns) return start_ns < other.start_ns;
    return end_ns != other.end_ns ? end_ns > other.end_ns : order < other.order;
  }
};

/// What a file's start or name says of its place in a job.
struct FileIdentity {
  std::optional<std::int64_t> rank, ranks;
  std::string job;  // equal for the files of one job
  /// For files without ranks: those whose processes lived at the same time are one job.
  std::optional<std::pair<std::int64_t, std::int64_t>> lifetime;
};

class Job {
 public:
  ProcessIndex add_process(Process process);
  LaneIndex add_lane(Lane lane);
  LaneIndex host_lane(ProcessIndex process, std::int64_t thread);
  /// `noun` is "stream" or "queue".
  LaneIndex stream_lane(ProcessIndex process, std::int64_t device, std::string_view noun, std::int64_t id);
  /// A range's name loses the counters that would make each call a region of its own.
  NameIndex name(std::string_view text, SpanKind kind);
  /// For a name whose text is still to come.
  NameIndex add_name(SpanKind kind);

  std::uint64_t next_order() { return ++order_; }
  /// Throws Error for a time that no clock gives.
  void add(Span span);
  /// The first value of a key is kept.
  void describe(const std::string& key, std::string_view value);
  /// Counts something for a note, whose "{}" becomes "3 `noun`s".
  void count(Severity severity, std::string_view message, std::string_view noun, std::size_t amount = 1);
  /// Gives the processes that were added since the last call their file's rank, unless they have their own.
  void end_file(const FileIdentity& identity);

  std::string format;
  /// The profiler sees only some of the host's time, so the rest of a main thread's gets a region.
  bool traces_calls_only = true;
  std::optional<std::int64_t> ranks;       // that the job had
  std::optional<std::int64_t> started_ns;  // since 1970, where that is earlier than the first span
  std::vector<Process> processes;
  std::vector<Lane> lanes;
  std::vector<SpanName> names;
  SortedRows<Span> spans;
  std::map<std::string, std::string> metadata;

  std::vector<Note> notes() const;

 private:
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  struct Counted {
    Severity severity = Severity::info;
    std::string_view noun;
    std::size_t amount = 0;
  };

  std::array<std::unordered_map<std::string, NameIndex, TextHash, std::equal_to<>>, 6> names_by_kind_;
  std::map<std::pair<ProcessIndex, std::int64_t>, LaneIndex> host_lanes_;
  std::map<std::tuple<ProcessIndex, std::int64_t, std::string_view, std::int64_t>, LaneIndex> stream_lanes_;
  std::map<std::string_view, Counted> counted_;
  std::uint64_t order_ = 0;
  std::size_t files_ = 0, ended_processes_ = 0, ended_lanes_ = 0;
};

/// Throws Error unless a clock may give this time. The sum of two such times does not overflow.
std::int64_t checked_time(std::int64_t time_ns);

/// Leaves the content hash to the caller. Throws Error if the job has no spans.
Trial build_trial(Job& job);

}  // namespace perfvault::gpu
