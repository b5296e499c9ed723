#include "reports/table/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "reports/table/characters.hpp"
#include "schema/base/digits.hpp"
#include "schema/model.hpp"

namespace perfvault {
namespace {

/// Trailing zeros stay, so that a column shows one precision.
std::string significant(double value, int digits) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size < 1e-4 || size >= 1e15) return fmt::format("{:.{}e}", value, digits - 1);
  // 9.996 rounds to 10.0, which has one more digit before the point.
  const double rounded_up = size / (1 - 0.5 * std::pow(10.0, -digits));
  return format_fixed(value, std::max(0, digits - 1 - static_cast<int>(std::floor(std::log10(rounded_up)))));
}

/// Divides by `step` until three digits suffice. `units` rise from the one that `value` is in.
std::string in_steps(double value, double step, std::span<const std::string_view> units) {
  std::size_t index = 0;
  for (; index + 1 < units.size() && std::abs(value) >= 999.5; ++index) value /= step;
  return fmt::format("{} {}", index == 0 ? format_number(value, 3) : significant(value, 3), units[index]);
}

std::string format_seconds(double seconds) {
  static constexpr std::array<std::string_view, 3> units{"ns", "µs", "ms"};
  if (seconds == 0 || std::abs(seconds) >= 0.9995) return significant(seconds, 3) + " s";
  return in_steps(seconds * 1e9, 1000, units);
}

std::string format_integer(std::int64_t value, const Field& field) {
  const std::string digits = std::to_string(value);
  return field.style == Style::count || field.style == Style::number ? with_separators(digits) : digits;
}

}  // namespace

std::string format_fixed(double value, int decimals) {
  if (!std::isfinite(value)) return std::string(no_value);
  std::string digits = fmt::format("{:.{}f}", value, decimals);
  if (digits.front() == '-' && digits.find_first_of("123456789") == std::string::npos) digits.erase(0, 1);
  return with_separators(std::move(digits));
}

std::string format_number(double value, int significant_digits) {
  if (!std::isfinite(value)) return std::string(no_value);
  if (value == std::floor(value) && std::abs(value) < 1e15) return format_fixed(value, 0);
  return significant(value, significant_digits);
}

std::string format_quantity(double value, std::string_view unit) {
  static constexpr std::array<std::string_view, 7> bytes{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  static constexpr std::array<std::string_view, 7> prefixes{"", "k", "M", "G", "T", "P", "E"};
  if (!std::isfinite(value)) return std::string(no_value);
  if (unit == "s") return format_seconds(value);
  if (unit == "B") return in_steps(value, 1024, bytes);
  const std::string shown_unit = unit == "count" ? "" : terminal_safe(unit);
  if (std::abs(value) >= 1e4) return in_steps(value, 1000, prefixes) + shown_unit;
  return format_number(value, 3) + (shown_unit.empty() ? "" : " ") + shown_unit;
}

std::string format_percent(double fraction) {
  if (!std::isfinite(fraction * 100)) return std::string(no_value);
  return (std::abs(fraction) < 1e6 ? format_fixed(fraction * 100, 1) : significant(fraction * 100, 3)) + "%";
}

std::string format_change(double fraction) {
  return (fraction >= 0.0005 && std::isfinite(fraction * 100) ? "+" : "") + format_percent(fraction);
}

std::string format_value(const Value& value, const Field& field) {
  if (is_null(value)) return std::string(no_value);
  if (const auto* text = std::get_if<std::string>(&value)) return terminal_safe(*text);
  const double number = as_number(value);
  if (field.style == Style::quantity) return format_quantity(number, field.unit);
  if (field.style == Style::percent) return format_percent(number);
  if (field.style == Style::change) return format_change(number);
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return format_integer(*whole, field);
  if (field.style == Style::count || field.style == Style::number) return format_number(number);
  return fmt::format("{}", number);
}

std::string terminal_safe(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string safe;
  for (const Character& character : characters(text)) {
    if (character.code == '\n') {
      safe += "\\n";
    } else if (character.code == '\r') {
      safe += "\\r";
    } else if (character.code == '\t') {
      safe += "\\t";
    } else {
      safe += spelled_out(character);
    }
  }
  return safe;
}

bool is_null(const Value& value) {
  return !std::holds_alternative<std::string>(value) && !std::isfinite(as_number(value));
}

double as_number(const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return unknown;
}

std::vector<std::size_t> fields_for(const Table& table, Audience audience) {
  std::vector<std::size_t> indexes;
  for (std::size_t index = 0; index < table.fields.size(); ++index) {
    const Audience meant = table.fields[index].audience;
    if (meant == Audience::all || meant == audience) indexes.push_back(index);
  }
  return indexes;
}

bool is_numeric_column(const Table& table, std::size_t field) {
  const Style style = table.fields[field].style;
  if (style != Style::text && style != Style::name && style != Style::sentence) return true;
  const auto first = std::find_if(table.rows.begin(), table.rows.end(),
                                  [&](const auto& row) { return !is_null(row[field]); });
  return first != table.rows.end() && !std::holds_alternative<std::string>((*first)[field]);
}

}  // namespace perfvault
