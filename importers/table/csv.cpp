#include "importers/table/csv.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <optional>
#include <tuple>

#include "importers/common/lines.hpp"
#include "importers/table/columns.hpp"
#include "importers/table/numbers.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

using Record = std::vector<std::string>;

/// The records of RFC 4180, with any separator and line end, and blanks around a quoted cell.
class CsvRecords {
 public:
  CsvRecords(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  bool at_end() const { return rest_.empty(); }
  /// Where the last record began.
  std::size_t line() const { return line_; }

  /// If the record's quotes do not pair up, it passes one line and returns false.
  bool next(Record& cells) {
    namespace x3 = boost::spirit::x3;
    const auto ending = x3::lit(separator_) | x3::eol | x3::eoi;
    const auto blanks = x3::omit[*x3::lit(' ')];
    const auto quoted = x3::rule<struct QuotedCell, std::string>() =
        blanks >> '"' >> *(~x3::char_('"') | ('"' >> x3::char_('"'))) >> '"' >> blanks;
    const auto plain = x3::rule<struct PlainCell, std::string>() = !(blanks >> '"') >> *(x3::char_ - ending);

    cells.clear();
    const char* end = rest_.data();
    const bool is_record = x3::parse(end, rest_.data() + rest_.size(),
                                     (plain | quoted) % separator_ >> (x3::eol | x3::eoi), cells);
    const std::string_view passed =
        rest_.substr(0, is_record ? static_cast<std::size_t>(end - rest_.data())
                                  : std::min(rest_.find('\n'), rest_.size() - 1) + 1);
    line_ = next_line_;
    next_line_ += std::max<std::size_t>(1, static_cast<std::size_t>(std::ranges::count(passed, '\n')));
    rest_.remove_prefix(passed.size());
    for (std::string& cell : cells) cell = std::string(trim(cell));
    return is_record;
  }

  char separator() const { return separator_; }

 private:
  std::string_view rest_;
  char separator_;
  std::size_t line_ = 0;
  std::size_t next_line_ = 1;
};

std::size_t filled_cells(const Record& cells) {
  return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, std::string()));
}

/// Also "1,5", "12 ms" and "0:01:23".
bool is_figure(const std::string& cell) {
  const std::size_t letters = cell.find_first_not_of("0123456789.,:+-eE' ");
  return cell.find_first_of("0123456789") <= 1 && letters != 0 &&
         (letters == std::string::npos || (cell.size() - letters <= 3 && cell.ends_with('s')));
}

bool has_figure(const Record& cells) { return std::ranges::any_of(cells, is_figure); }

/// NumPy and gnuplot write the headings as a comment.
Record as_headings(Record cells) {
  if (cells.front().starts_with('#') && cells.front().size() > 1 && cells.front()[1] == ' ')
    cells.front() = std::string(trim(std::string_view(cells.front()).substr(1)));
  return cells;
}

/// If `cells` are a row of units, such as "-,-,ms", adds those of time to the headings above.
bool take_units(const Record& cells, Record& headings) {
  const auto unit_of = [](std::string_view cell) {
    const bool has_brackets = cell.size() > 2 && cell.find_first_of("([") == 0;
    return has_brackets ? cell.substr(1, cell.size() - 2) : cell;
  };
  const auto is_of_time = [&](const std::string& cell) { return seconds_in_unit(unit_of(cell)).has_value(); };
  if (cells.size() != headings.size() || has_figure(cells) || std::ranges::none_of(cells, is_of_time))
    return false;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    if (is_of_time(cells[column]) && without_unit(headings[column]) == headings[column])
      headings[column] += fmt::format(" ({})", unit_of(cells[column]));
  }
  return true;
}

struct HeadingRow {
  Record headings;
  CsvRecords rest;
  bool is_wanted = false;
  bool has_data = false;  // the next record is as wide, and has a figure

  auto standing() const { return std::tuple(is_wanted, has_data, filled_cells(headings)); }
};

/// Of the first records under each separator, the one that is most like a row of headings.
std::optional<HeadingRow> find_heading_row(std::string_view text, const HeadingTest& is_wanted) {
  constexpr std::size_t most_records = 40;
  std::optional<HeadingRow> best;
  for (const char separator : {',', ';', '\t', '|'}) {
    CsvRecords records(text, separator);
    std::optional<HeadingRow> previous;
    const auto consider = [&] {
      if (previous && (!best || previous->standing() > best->standing())) best = previous;
    };
    Record cells;
    for (std::size_t seen = 0; seen < most_records && !records.at_end();) {
      const bool is_record = records.next(cells);
      if (is_record && filled_cells(cells) == 0) continue;
      ++seen;
      if (!is_record) continue;
      if (previous && filled_cells(previous->headings) == cells.size() &&
          take_units(cells, previous->headings)) {
        previous->rest = records;
        continue;
      }
      if (previous) previous->has_data = cells.size() == previous->headings.size() && has_figure(cells);
      consider();
      if (previous && previous->is_wanted && previous->has_data) break;
      previous = HeadingRow{as_headings(cells), records};
      previous->is_wanted = std::ranges::any_of(previous->headings, is_wanted);
      // A row of data may hold the word "time" too, but only below the headings.
      if (has_figure(cells) && (!previous->is_wanted || (best && best->is_wanted))) previous.reset();
    }
    consider();
  }
  return best;
}

[[noreturn]] void refuse_width(const CsvRecords& records, const Record& cells, std::size_t columns) {
  const std::string_view advice =
      cells.size() < columns       ? "check that the file is whole, and that the line has the same separator"
      : records.separator() == ',' ? "put quotes around a cell that holds a comma, such as a decimal comma"
                                   : "put quotes around a cell that holds the separator";
  throw Error(fmt::format("line {}: it has {}, and the headings are {}; {}", records.line(),
                          counted(cells.size(), "cell"), columns, advice));
}

}  // namespace

bool looks_like_csv(std::string_view prefix) {
  if (prefix.find('\0') != std::string_view::npos) return false;
  const auto row = find_heading_row(prefix, [](std::string_view) { return false; });
  return row && row->has_data;
}

Grid read_csv(std::string_view text, const HeadingTest& is_wanted) {
  std::optional<HeadingRow> found = find_heading_row(text, is_wanted);
  if (!found) throw Error("it has no row of headings; add a first line that names the columns");
  const Record& headings = found->headings;
  CsvRecords& records = found->rest;
  Grid grid(headings, records.separator());
  // A separator may end each line, or only that of the headings.
  std::size_t columns = headings.size();
  while (columns > 1 && headings[columns - 1].empty()) --columns;

  std::size_t remarks = 0;
  for (Record cells; !records.at_end();) {
    if (!records.next(cells)) {
      throw Error(
          fmt::format("line {}: a quoted cell does not end where the cell does; close its quote, and "
                      "double each quote within it",
                      records.line()));
    }
    const std::size_t filled = filled_cells(cells);
    // Files that were joined repeat their headings.
    if (filled == 0 || as_headings(cells) == headings) continue;
    const bool is_comment =
        cells.front().starts_with('#') &&
        (filled == 1 || cells.size() != headings.size() || cells.front().starts_with("# "));
    const bool is_prose = columns > 1 && filled == 1 && cells.front().find(' ') != std::string::npos &&
                          cells.front().find_first_of(";\t") == std::string::npos;
    if (is_prose && !is_comment && remarks++ == 0) {
      grid.notes.push_back(fmt::format("left out text that is not a row, such as line {}, {}", records.line(),
                                       excerpt(cells.front())));
    }
    if (is_comment || is_prose) continue;
    while (cells.size() > headings.size() && cells.back().empty()) cells.pop_back();
    if (cells.size() < columns || cells.size() > headings.size()) refuse_width(records, cells, columns);
    cells.resize(headings.size());
    grid.add_row(cells, records.line());
  }
  return grid;
}

}  // namespace perfvault::table
