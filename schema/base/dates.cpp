#include "schema/base/dates.hpp"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <ctime>
#include <optional>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::int64_t second_us = 1'000'000;

struct TimeSpelling {
  std::string_view format;
  std::int64_t seconds_covered;
};

constexpr std::array day_spellings{"%Y-%m-%d",     "%Y/%m/%d", "%Y.%m.%d", "%4Y%2m%2d", "%d.%m.%Y",
                                   "%d %b %Y",     "%d-%b-%Y", "%b %d %Y", "%b %d, %Y", "%d/%m/%Y",
                                   "%a, %d %b %Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"};
constexpr std::array<TimeSpelling, 7> time_spellings{{{"", 86400},
                                                      {" %H:%M:%S", 1},
                                                      {"t%H:%M:%S", 1},
                                                      {" %H:%M", 60},
                                                      {"t%H:%M", 60},
                                                      {"t%2H%2M%2S", 1},
                                                      {"-%2H%2M%2S", 1}}};

/// What may follow a time: a fraction of a second, which is dropped, and a zone.
bool read_zone(std::string rest, std::tm& fields) {
  if (rest.starts_with('.') || rest.starts_with(',')) rest.erase(0, rest.find_first_not_of("0123456789", 1));
  rest = trim(rest);
  if (rest.empty() || rest == "z" || rest == "utc" || rest == "gmt") return true;
  const char* end = strptime(rest.c_str(), "%z", &fields);
  return end != nullptr && *end == '\0';
}

std::optional<DateSpan> read_as(const std::string& text, const std::string& format,
                                std::int64_t seconds_covered) {
  std::tm fields{};
  const char* rest = strptime(text.c_str(), format.c_str(), &fields);
  if (rest == nullptr || fields.tm_year < 0) return std::nullopt;  // a two-digit year could be a day
  if (seconds_covered == 86400 ? *rest != '\0' : !read_zone(rest, fields)) return std::nullopt;
  // strptime takes a month or day of one digit even where nothing parts them.
  if (format.starts_with("%4Y") && std::strspn(text.c_str(), "0123456789") < 8) return std::nullopt;
  const auto zone_seconds = fields.tm_gmtoff;
  const int day = fields.tm_mday;
  const std::int64_t first = timegm(&fields) - zone_seconds;
  if (fields.tm_mday != day) return std::nullopt;  // 30 February
  return DateSpan{first * second_us, (first + seconds_covered) * second_us - 1};
}

}  // namespace

DateSpan parse_date(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  for (const char* whole : {"@%s", "%a %b %d %H:%M:%S utc %Y", "%a %b %d %H:%M:%S %Y"}) {
    if (const auto span = read_as(lower, whole, 1)) return *span;
  }
  std::optional<DateSpan> found;
  for (const char* day : day_spellings) {
    for (const auto& time : time_spellings) {
      const auto span = read_as(lower, day + std::string(time.format), time.seconds_covered);
      if (span && found && span->first_us != found->first_us) {
        throw UsageError(fmt::format("the date '{}' could be {} or {}; write it as YYYY-MM-DD", text,
                                     iso_date(found->first_us).substr(0, 10),
                                     iso_date(span->first_us).substr(0, 10)));
      }
      if (span) found = span;
    }
  }
  if (!found) {
    throw UsageError(fmt::format("'{}' is not a date; write it as 2025-03-31 or 2025-03-31T14:05:00Z", text));
  }
  return *found;
}

std::string iso_date(std::int64_t microseconds) {
  const std::time_t seconds = microseconds / second_us - (microseconds % second_us < 0 ? 1 : 0);
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  const int year = fields.tm_year + 1900;
  if (year < 1 || year > 9999) throw Error(fmt::format("the year {} is out of range", year));
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}Z", year, fields.tm_mon + 1, fields.tm_mday,
                     fields.tm_hour, fields.tm_min, fields.tm_sec);
}

std::int64_t now_us() {
  std::timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return now.tv_sec * second_us + now.tv_nsec / 1000;
}

}  // namespace perfvault
