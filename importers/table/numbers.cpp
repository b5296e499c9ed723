#include "importers/table/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "importers/common/lines.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"
#include "schema/model.hpp"

namespace perfvault::table {
namespace {

constexpr std::string_view digits = "0123456789";

std::string_view take_digits(std::string_view& text) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(taken.size());
  return taken;
}

bool take_start(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

bool take_group_separator(std::string_view& text, DecimalMark mark) {
  const std::array<std::string_view, 6> separators{
      mark == DecimalMark::point ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
  return std::ranges::any_of(separators,
                             [&](std::string_view separator) { return take_start(text, separator); });
}

/// "1234.5" from "1.234,5". Nothing if the text is no number under this mark.
std::optional<std::string> plain_spelling(std::string_view text, DecimalMark mark) {
  std::string plain = take_start(text, "-") || take_start(text, "\u2212") ? "-" : "";
  if (plain.empty()) take_start(text, "+");
  const std::string_view first = take_digits(text);
  plain += first;
  const bool may_be_grouped = !first.empty() && first.size() <= 3 && first.front() != '0';
  bool is_grouped = false;
  while (may_be_grouped && take_group_separator(text, mark)) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
    is_grouped = true;
  }
  if (take_start(text, mark == DecimalMark::point ? "." : ",")) (plain += '.') += take_digits(text);
  // Fortran writes a double's exponent with D.
  if (text.find_first_of("eEdD") == 0 && !is_grouped) {
    (plain += 'e') += text.substr(1);
    text = {};
  }
  return text.empty() && parse_real(plain) ? std::optional(plain) : std::nullopt;
}

std::optional<double> value_of(std::string_view text, DecimalMark mark) {
  // Most numbers need no respelling. The test for a digit keeps "inf" and "nan" out.
  const bool may_be_plain = !text.empty() && text.front() >= '0' && text.front() <= '9' &&
                            (mark == DecimalMark::point || text.find('.') == std::string_view::npos);
  if (const auto value = may_be_plain ? parse_real(text) : std::nullopt) return value;
  const auto plain = plain_spelling(text, mark);
  return plain ? parse_real(*plain) : std::nullopt;
}

/// Where a unit would start.
std::size_t end_of_figure(std::string_view text) { return text.find_last_of("0123456789.") + 1; }

bool is_missing(std::string_view text) {
  constexpr std::array<std::string_view, 9> words{"",     "na",   "n/a",  "#n/a", "nan",
                                                  "-nan", "null", "none", "-"};
  return text.size() <= 4 && std::ranges::count(words, lower_case(text)) > 0;
}

/// "1:02:03", Slurm's "2-01:02:03", GNU time's "2:03.50" and the shell's "2m3.500s". Not "2:03", which may
/// start with hours or with minutes.
std::optional<double> clock_reading(std::string_view text) {
  const bool is_the_shells = text.ends_with('s');
  if (is_the_shells) text.remove_suffix(1);
  std::string marks;
  double minutes = 0;
  for (std::size_t end = 0; (end = text.find_first_of("-:m")) != std::string_view::npos;) {
    const auto part = parse_integer(text.substr(0, end));
    if (!part) return std::nullopt;
    minutes = minutes * (marks == "-" ? 24 : 60) + static_cast<double>(*part);
    marks += text[end];
    text.remove_prefix(end + 1);
  }
  std::string rest(text);
  std::ranges::replace(rest, ',', '.');
  const double seconds = number_in(rest);
  const bool is_known_form = is_the_shells ? marks == "m"
                                           : marks == "::" || marks == "-::" ||
                                                 (marks == ":" && rest.find('.') != std::string::npos);
  return is_known_form && seconds < 60 ? std::optional(60 * minutes + seconds) : std::nullopt;
}

/// Dividing keeps 1500 ms at exactly 1.5 s.
double in_seconds(double value, double seconds_per_unit) {
  return seconds_per_unit < 1 ? value / std::round(1 / seconds_per_unit) : value * seconds_per_unit;
}

struct Witness {
  std::size_t row = 0;
  std::size_t column = 0;
};

}  // namespace

std::optional<double> seconds_in_unit(std::string_view unit) try {
  if (trim(unit).empty() || end_of_figure(unit) > 0) return std::nullopt;
  return parse_duration(fmt::format("1{}", unit));
} catch (const UsageError&) {
  return std::nullopt;
}

NumberReader::NumberReader(const Grid& grid, std::span<const std::size_t> columns,
                           std::optional<DecimalMark> given)
    : grid_(grid), mark_(given.value_or(grid.separator() == ';' ? DecimalMark::comma : DecimalMark::point)) {
  if (given) return;
  std::optional<Witness> of_point, of_comma, against_the_usual;
  const char usual_mark = mark_ == DecimalMark::point ? '.' : ',';
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    for (const std::size_t column : columns) {
      const std::string_view text = grid.cell(row, column).substr(0, end_of_figure(grid.cell(row, column)));
      if (text.find_first_of(".,") == std::string_view::npos) continue;
      if (of_point && text.find(',') == std::string_view::npos && text.find('.') == text.rfind('.')) continue;
      const bool with_point = plain_spelling(text, DecimalMark::point).has_value();
      const bool with_comma = plain_spelling(text, DecimalMark::comma).has_value();
      if (!with_point && !with_comma) continue;
      if (with_point && with_comma && text.find(usual_mark) != std::string_view::npos) continue;
      auto& witness = with_point && with_comma ? against_the_usual : with_point ? of_point : of_comma;
      if (!witness) witness = {row, column};
    }
  }
  if (of_point && of_comma) {
    grid.refuse(of_comma->row, of_comma->column,
                fmt::format("has a decimal comma, but {} in {} has a point; write all numbers one way",
                            excerpt(grid.cell(of_point->row, of_point->column)), grid.place(of_point->row)));
  }
  is_certain_ = of_point || of_comma;
  if (is_certain_) {
    mark_ = of_point ? DecimalMark::point : DecimalMark::comma;
  } else if (against_the_usual) {
    grid.refuse(
        against_the_usual->row, against_the_usual->column,
        "may have a decimal mark or a separator of thousands; say --decimal point or --decimal comma");
  }
}

double NumberReader::number(std::size_t row, std::size_t column) const {
  const std::string_view text = grid_.cell(row, column);
  if (const auto value = value_of(text, mark_)) return *value;
  if (!is_missing(text)) grid_.refuse(row, column, "is not a number; correct it, or leave the cell empty");
  return unknown;
}

double NumberReader::seconds(std::size_t row, std::size_t column, double seconds_per_unit) const {
  const std::string_view text = grid_.cell(row, column);
  if (is_missing(text)) return unknown;
  const std::string_view unit = text.substr(end_of_figure(text));
  const auto value = value_of(text.substr(0, text.size() - unit.size()), mark_);
  const auto scale = unit.empty() ? seconds_per_unit : seconds_in_unit(unit);
  const auto seconds = value && scale ? in_seconds(*value, *scale) : clock_reading(text);
  if (!seconds || !std::isfinite(*seconds)) {
    grid_.refuse(
        row, column,
        "is not a time such as 1.5, 12 ms or 0:02:03; correct it, or leave the cell empty if the run "
        "failed");
  }
  if (*seconds < 0) grid_.refuse(row, column, "is a negative time; correct it, or leave the cell empty");
  return *seconds;
}

std::int64_t NumberReader::index(std::size_t row, std::size_t column) const {
  const double value = value_of(grid_.cell(row, column), mark_).value_or(-1);
  if (!(value >= 0 && value < static_cast<double>(limits::threads.most) && value == std::floor(value))) {
    grid_.refuse(row, column,
                 "is not the number of a rank or a thread; remove the row if it sums others up, or name the "
                 "column with --tag-column");
  }
  return static_cast<std::int64_t>(value);
}

std::string NumberReader::tag(std::size_t row, std::size_t column) const {
  const std::string_view text = grid_.cell(row, column);
  const bool has_points_for_thousands = is_certain_ && mark_ == DecimalMark::comma;
  const bool is_respelled =
      text.find_first_of(has_points_for_thousands ? ",.' \xa0\x80" : ",' \xa0\x80") != std::string_view::npos;
  return valid_utf8(is_respelled ? plain_spelling(text, mark_).value_or(std::string(text)) : text);
}

}  // namespace perfvault::table
