#include "schema/base/dates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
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

constexpr std::array day_spellings{"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%4Y%2m%2d", "%d.%m.%Y",
                                   "%d %b %Y", "%d-%b-%Y", "%b %d %Y", "%b %d, %Y", "%d %b, %Y",
                                   "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"};
constexpr std::array<TimeSpelling, 7> time_spellings{{{"", 86400},
                                                      {" %H:%M:%S", 1},
                                                      {"t%H:%M:%S", 1},
                                                      {" %H:%M", 60},
                                                      {"t%H:%M", 60},
                                                      {"t%2H%2M%2S", 1},
                                                      {"-%2H%2M%2S", 1}}};

bool is_word(std::string_view text) {
  return !text.empty() &&
         std::ranges::all_of(text, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

bool spells(const std::string& text, const char* format, std::tm& fields) {
  const char* end = strptime(text.c_str(), format, &fields);
  return end != nullptr && *end == '\0';
}

/// "CST" is three zones, so a name counts only if the local zone bears it at that time.
long local_offset(const std::string& name, const std::tm& fields) {
  for (const int summer : {0, 1}) {
    std::tm local = fields;
    local.tm_isdst = summer;
    std::mktime(&local);
    if (local.tm_isdst == summer && lower_case(local.tm_zone) == name) return local.tm_gmtoff;
  }
  throw UsageError(
      fmt::format("the date's time zone '{}' is neither UTC nor the local zone at that time, and such names "
                  "are ambiguous; "
                  "write its offset, such as +01:00, as 'date -Iseconds' does",
                  name));
}

/// What may follow a time: a fraction of a second, which is dropped, AM or PM, and a zone.
bool read_zone(std::string rest, std::tm& fields) {
  if (rest.starts_with('.') || rest.starts_with(',')) rest.erase(0, rest.find_first_not_of("0123456789", 1));
  rest = trim(rest);
  for (const std::string_view half : {"am", "pm", "a.m.", "p.m."}) {
    if (rest != half && !rest.starts_with(std::string(half) + " ")) continue;
    if (fields.tm_hour < 1 || fields.tm_hour > 12) return false;
    fields.tm_hour = fields.tm_hour % 12 + (half.front() == 'p' ? 12 : 0);
    rest = trim(rest.substr(half.size()));
  }
  if (rest.empty() || rest == "z" || rest == "utc" || rest == "gmt") return true;
  if (!is_word(rest)) return spells(rest, "%z", fields);
  fields.tm_gmtoff = local_offset(rest, fields);
  return true;
}

/// Drops the weekday, and moves the year that `date` and git print after the time to before it.
std::string in_usual_order(std::string_view text) {
  std::vector<std::string> words;
  while (!(text = trim(text)).empty()) {
    words.emplace_back(text.substr(0, text.find(' ')));
    text.remove_prefix(words.back().size());
  }
  std::tm ignored{};
  if (!words.empty() && (spells(words[0], "%a", ignored) || spells(words[0], "%a,", ignored)))
    words.erase(words.begin());
  const auto time = std::ranges::find_if(
      words, [](const std::string& word) { return word.find(':') != std::string::npos; });
  const auto year = std::find_if(time, words.end(), [](const std::string& word) {
    return word.size() == 4 && std::strspn(word.c_str(), "0123456789") == 4;
  });
  if (year != words.end()) std::rotate(time, year, year + 1);
  return join(words, " ");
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
  const std::string lower = in_usual_order(lower_case(text));
  if (const auto span = read_as(lower, "@%s", 1)) return *span;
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

double parse_duration(std::string_view text) {
  struct Unit {
    std::string_view names;
    double seconds, parts;  // two figures, so that 2000 ms is exactly 2 s
  };
  // The micro sign, and the Greek letter that looks the same.
  constexpr std::array<Unit, 6> units{{{" ns nsec nanosecond nanoseconds ", 1, 1e9},
                                       {" us \u00b5s \u03bcs usec microsecond microseconds ", 1, 1e6},
                                       {" ms msec millisecond milliseconds ", 1, 1e3},
                                       {" s sec secs second seconds ", 1, 1},
                                       {" min mins minute minutes ", 60, 1},
                                       {" h hr hour hours ", 3600, 1}}};
  const std::size_t digits = text.find_last_of("0123456789.") + 1;
  const double number = number_in(text.substr(0, digits));
  const std::string name = lower_case(trim(text.substr(digits)));
  for (const Unit& unit : units) {
    if (name.find(' ') != std::string::npos ||
        unit.names.find(name.empty() ? " s " : " " + name + " ") == std::string_view::npos)
      continue;
    if (const double seconds = number * unit.seconds / unit.parts; std::isfinite(seconds)) return seconds;
  }
  throw UsageError(fmt::format(
      "'{}' is not a time; write seconds, such as 1.5, or a number with ns, us, ms, s, min or h", text));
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
