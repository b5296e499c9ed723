// How people read values, in the terminal, in charts and in the report. No locale is consulted.
#pragma once

#include <string>
#include <string_view>

#include "engine/table.hpp"

namespace perfvault {

/// What every function here gives for NULL, and for a number that is not finite.
inline constexpr std::string_view no_value = "-";

/// In the field's style. Text comes back `terminal_safe`.
std::string format_value(const Value& value, const Field& field);

/// Three significant digits and a prefix that suits the unit: "12.3 ms" for "s", "4.20 MiB" for "B",
/// "1.31 G" for "count" or no unit, "2.50 GFLOP/s".
std::string format_quantity(double value, std::string_view unit);
/// "0.8631", "16,384", "1.200e-07". A whole number has no decimals.
std::string format_number(double value, int significant_digits = 4);
/// "16,384.0", and never "-0.0".
std::string format_fixed(double value, int decimals);
/// "86.3%" for 0.863.
std::string format_percent(double fraction);
/// "+5.1%" for 0.051.
std::string format_change(double fraction);

/// Valid UTF-8 on one line: control characters and those that reorder text are spelled out, as in "\x1b".
std::string terminal_safe(std::string_view text);

/// NULL or not finite.
bool is_null(const Value& value);
/// NaN for text and NULL.
double as_number(const Value& value);

/// The indexes of the fields meant for `audience`.
std::vector<std::size_t> fields_for(const Table& table, Audience audience);
/// Whether a column holds numbers, which line up on the right.
bool is_numeric_column(const Table& table, std::size_t field);

}  // namespace perfvault
