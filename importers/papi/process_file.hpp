// One file of PAPI's high-level output, in either layout: what one process measured.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/model.hpp"

namespace perfvault::papi {

/// One call of a region in layout 7; all its calls in layout 6.
struct RegionRecord {
  std::string name;
  std::int64_t id = 0;
  std::optional<std::int64_t> parent;  // -1 at the top; layout 6 has none
  double calls = 1;
  std::vector<double> values;  // inclusive, by position in `ProcessFile::events`; the last may be missing

  double value(std::size_t event) const { return event < values.size() ? values[event] : unknown; }
};

struct ThreadRecords {
  std::int64_t id = 0;                // a position in layout 7, the system's id in layout 6
  std::vector<RegionRecord> regions;  // by id
};

struct ProcessFile {
  std::vector<std::string> events;
  std::vector<std::string> levels;     // the events that are readings, not differences
  std::vector<ThreadRecords> threads;  // by id
  std::vector<Metadata> metadata;
  std::size_t reads = 0;  // values from PAPI_hl_read
  bool wall_clock_from_cycles = false;
};

inline constexpr std::string_view wall_clock_event = "real_time_nsec";

bool looks_like_process_file(std::string_view prefix);

/// Layout 6 gains `wall_clock_event`, worked out from its cycles. Throws Error with the line's number.
ProcessFile parse_process_file(std::string_view text);

}  // namespace perfvault::papi
