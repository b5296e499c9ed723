#include "importers/table/columns.hpp"

#include <fmt/core.h>
#include <glib.h>

#include <algorithm>
#include <numeric>

#include "importers/common/lines.hpp"
#include "importers/table/numbers.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

using Keys = std::initializer_list<std::string_view>;

/// "elapsed", "ms" from "elapsedMs" or "Elapsed [ms]".
std::vector<std::string> words_of(std::string_view heading) {
  constexpr std::size_t longest = 200;
  std::vector<std::string> words;
  char previous = ' ';
  const auto is_letter = [](char letter) { return g_ascii_isalnum(letter) || (letter & 0x80) != 0; };
  for (const char letter : heading.substr(0, longest)) {
    if (is_letter(letter)) {
      if (!is_letter(previous) || (g_ascii_islower(previous) && g_ascii_isupper(letter)))
        words.emplace_back();
      words.back() += g_ascii_tolower(letter);
    }
    previous = letter;
  }
  return words;
}

/// "time_min" may be a minimum, but "time (min)" is in minutes.
std::optional<double> unit_in_heading(std::string_view heading) {
  const std::vector<std::string> words = words_of(heading);
  if (words.empty() || (words.back() == "min" && !heading.ends_with(')') && !heading.ends_with(']')))
    return std::nullopt;
  return seconds_in_unit(words.back());
}

class ColumnFinder {
 public:
  ColumnFinder(const Grid& grid, const ImportOptions& options)
      : grid_(grid), options_(options), taken_(grid.headings().size()) {}

  Columns find() {
    take_named();
    guess_the_rest();
    if (found_.times.size() > 1 && found_.region) {
      throw Error(
          fmt::format("several time columns are a region each, but {} names the regions; give the "
                      "other times to --metric-column",
                      excerpt(heading(*found_.region))));
    }
    if (found_.times.size() > 1 && (found_.inclusive || found_.calls))
      throw Error(
          "several time columns are a region each, so no one column can hold their calls or inclusive times");
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      if (!taken_[column] && !heading(column).empty()) found_.tags.push_back(column);
    }
    std::ranges::sort(found_.tags);
    for (const std::size_t column : found_.tags) {
      if (!found_.name && is_one_of(column, {"run", "runid", "runname", "trial", "name"}))
        found_.name = column;
    }
    write_note();
    return std::move(found_);
  }

 private:
  const std::string& heading(std::size_t column) const { return grid_.headings()[column]; }
  bool is_one_of(std::size_t column, Keys keys) const {
    return std::ranges::count(keys, heading_key(heading(column))) > 0;
  }

  std::string all_headings() const {
    std::vector<std::size_t> all(taken_.size());
    std::iota(all.begin(), all.end(), 0);
    return quoted_headings(grid_, all);
  }

  std::size_t take(const std::string& name) {
    const std::vector<std::string>& headings = grid_.headings();
    auto match = std::ranges::find(headings, name);
    if (match == headings.end()) match = std::ranges::find(headings, words_of(name), words_of);
    if (match == headings.end()) match = std::ranges::find(headings, name, without_unit);
    if (match == headings.end())
      throw Error(fmt::format("it has no column {}; its columns are {}", excerpt(name), all_headings()));
    const auto column = static_cast<std::size_t>(match - headings.begin());
    if (taken_[column])
      throw Error(fmt::format("the column {} is named twice; give it one meaning", excerpt(name)));
    taken_[column] = true;
    return column;
  }

  void take_named() {
    const TableOptions& named = options_.table;
    for (const std::string& name : named.time_columns) found_.times.push_back({take(name)});
    for (const std::string& name : named.metric_columns) {
      const std::size_t column = take(name);
      found_.metrics.push_back({column, unit_in_heading(heading(column))});
      if (heading(column).find('/') != std::string::npos) found_.metrics.back().seconds_per_unit.reset();
    }
    for (const std::string& name : named.run_columns) found_.runs.push_back(take(name));
    found_.tags = found_.runs;
    for (const std::string& name : named.tag_columns) found_.tags.push_back(take(name));
    for (const std::string& name : named.summed_columns) take(name);
    found_.adds_rows_up = !named.summed_columns.empty();
    if (named.rank_column) found_.rank = take(*named.rank_column);
    if (named.thread_column) found_.thread = take(*named.thread_column);
    if (named.region_column) found_.region = take(*named.region_column);
    if (named.calls_column) found_.calls = take(*named.calls_column);
    if (named.date_column) found_.date = take(*named.date_column);
    if (named.inclusive_column) found_.inclusive = ValueColumn{take(*named.inclusive_column)};
  }

  void guess(std::optional<std::size_t>& role, Keys keys) {
    for (std::size_t column = 0; column < taken_.size() && !role; ++column) {
      if (taken_[column] || !is_one_of(column, keys)) continue;
      taken_[column] = true;
      role = column;
    }
  }

  void guess_time() {
    std::vector<std::size_t> candidates;
    for (std::size_t column = 0; column < taken_.size(); ++column) {
      if (!taken_[column] && names_the_time(heading(column))) candidates.push_back(column);
    }
    if (candidates.size() != 1) {
      throw Error(fmt::format("say with --time-column which column holds the time: {}",
                              candidates.empty() ? all_headings() : quoted_headings(grid_, candidates)));
    }
    taken_[candidates.front()] = true;
    found_.times.push_back({candidates.front()});
  }

  void guess_the_rest() {
    if (found_.times.empty()) guess_time();
    guess(found_.rank, {"rank", "mpirank", "rankid"});
    guess(found_.thread, {"thread", "threadid", "threadnumber"});
    guess(found_.date, {"date", "datetime", "timestamp", "started", "startedat"});
    guess(found_.unit, {"unit", "timeunit"});
    if (found_.rank) guess(found_.host, {"host", "hostname", "node"});
    if (found_.times.size() == 1)
      guess(found_.region, {"region", "timer", "function", "routine", "phase", "section"});
    if (found_.region) {
      guess(found_.calls, {"calls", "ncalls", "callcount"});
      std::optional<std::size_t> inclusive;
      if (!found_.inclusive) guess(inclusive, {"inclusive", "inclusivetime"});
      if (inclusive) found_.inclusive = ValueColumn{*inclusive};
    }
    for (ValueColumn& time : found_.times) find_unit(time);
    if (found_.inclusive) find_unit(*found_.inclusive);
  }

  void find_unit(ValueColumn& time) {
    const std::string& text = heading(time.column);
    const std::optional<double> stated = unit_in_heading(text);
    const std::optional<double> given = options_.seconds_per_time_unit;
    if (stated && given && *stated != *given)
      throw Error(fmt::format("the heading {} states another unit than --time-unit; correct one of them",
                              excerpt(text)));
    time.seconds_per_unit = stated ? stated : given;
    if (time.seconds_per_unit || found_.unit) return;
    if (std::ranges::count(words_of(text), "min") > 0)
      throw Error(
          fmt::format("{} may be a minimum or in minutes; say which unit with --time-unit", excerpt(text)));
    time.seconds_per_unit = 1;
    assumes_seconds_ = true;
  }

  void write_note() {
    std::vector<std::size_t> times;
    for (const ValueColumn& time : found_.times) times.push_back(time.column);
    std::vector<std::string> parts{fmt::format(
        "took {} for the time{}{}", quoted_headings(grid_, times), times.size() > 1 ? "s of regions" : "",
        assumes_seconds_ ? " (seconds, unless --time-unit names another)" : "")};
    const auto add = [&](std::optional<std::size_t> column, std::string_view meaning) {
      if (column) parts.push_back(fmt::format("{} for {}", excerpt(heading(*column)), meaning));
    };
    add(found_.unit, "its unit");
    if (found_.inclusive) add(found_.inclusive->column, "the inclusive time");
    add(found_.rank, "the rank");
    add(found_.thread, "the thread");
    add(found_.host, "the host");
    add(found_.region, "the region");
    add(found_.calls, "the calls");
    add(found_.date, "the date");
    found_.note = join(parts, ", ");
    if (!found_.tags.empty()) found_.note += "; the tags are " + quoted_headings(grid_, found_.tags);
  }

  const Grid& grid_;
  const ImportOptions& options_;
  std::vector<bool> taken_;
  Columns found_;
  bool assumes_seconds_ = false;
};

}  // namespace

std::string heading_key(std::string_view heading) {
  std::vector<std::string> words = words_of(heading);
  if (words.size() > 1 && unit_in_heading(heading)) words.pop_back();
  if (words.size() > 1 && words.back() == "in") words.pop_back();
  return join(words, "");
}

std::string_view without_unit(std::string_view heading) {
  const std::vector<std::string> words = words_of(heading);
  if (words.size() < 2 || !unit_in_heading(heading)) return heading;
  heading = heading.substr(0, lower_case(heading).rfind(words.back()));
  return heading.substr(0, heading.find_last_not_of(" ([_-/.,") + 1);
}

bool names_the_time(std::string_view heading) {
  const Keys keys{"time",         "runtime",       "walltime", "wallclock",    "wallclocktime",
                  "wall",         "elapsed",       "duration", "elapsedtime",  "realtime",
                  "totaltime",    "executiontime", "exectime", "exclusive",    "exclusivetime",
                  "selftime",     "seconds",       "secs",     "milliseconds", "ms",
                  "microseconds", "nanoseconds"};
  return std::ranges::count(keys, heading_key(heading)) > 0;
}

std::vector<std::size_t> Columns::of_measurements() const {
  std::vector<std::size_t> all;
  for (const auto* values : {&times, &metrics}) {
    for (const ValueColumn& value : *values) all.push_back(value.column);
  }
  if (inclusive) all.push_back(inclusive->column);
  if (calls) all.push_back(*calls);
  return all;
}

Columns understand_columns(const Grid& grid, const ImportOptions& options) {
  return ColumnFinder(grid, options).find();
}

std::string quoted_headings(const Grid& grid, std::span<const std::size_t> columns) {
  constexpr std::size_t most = 20;
  std::vector<std::string> names;
  for (const std::size_t column : columns) {
    if (grid.headings()[column].empty()) continue;
    if (names.size() == most) return join(names, ", ") + ", ...";
    names.push_back(excerpt(grid.headings()[column]));
  }
  return join(names, ", ");
}

}  // namespace perfvault::table
