// The lines that `perf script` prints (tools/perf/builtin-script.c and util/evsel_fprintf.c in Linux):
//
//   io worker 1  2639/2655 [001]  1599.480122:    2004008 cpu-clock:u:
//               1cfc mesh::Block<double, 3>::flux+0x2c (/app/solver)
//
// Without call stacks, the one frame follows on the first line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace perfvault::perf {

/// What starts every sample and every other record.
struct Heading {
  std::string_view command;
  std::optional<std::int64_t> pid;
  std::int64_t tid = 0;
  double time_s = 0;
  std::optional<double> period;
  std::string_view event;  // empty if it is not printed
  std::string_view rest;   // a frame, a tracepoint's fields, or "PERF_RECORD_..."
};

/// Nothing unless the line has a thread id and a time.
std::optional<Heading> parse_heading(std::string_view line);

/// What follows the address, if the line is an indented frame.
std::optional<std::string_view> frame_of_line(std::string_view line);
/// What follows the sampled address in a heading's `rest`, if it has one.
std::optional<std::string_view> frame_of_heading(std::string_view rest);

struct Frame {
  std::string_view symbol;  // without its offset; empty if unknown
  std::string_view module;  // empty if unknown
  bool is_inlined = false;
};

Frame parse_frame(std::string_view text);

inline constexpr std::string_view record_mark = "PERF_RECORD_";
inline constexpr std::string_view inlined_mark = "(inlined)";

}  // namespace perfvault::perf
