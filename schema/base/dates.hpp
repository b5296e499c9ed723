#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace perfvault {

/// The microseconds since the Unix epoch that a written date covers: a whole day, minute or second.
struct DateSpan {
  std::int64_t first_us = 0;
  std::int64_t last_us = 0;
};

/// Reads ISO 8601, its everyday spellings and what `date` prints; UTC unless a zone is given. A zone's name
/// must be that of UTC or of the local zone. Throws UsageError with the cause.
DateSpan parse_date(std::string_view text);

/// The seconds in "2000ms", "3s", "1.5 min" or "40 µs"; a bare number is seconds. Throws UsageError.
double parse_duration(std::string_view text);

/// "2009-09-15T13:22:59Z". Throws Error outside the years 1 to 9999.
std::string iso_date(std::int64_t microseconds);

std::int64_t now_us();

}  // namespace perfvault
