// The form in which every result is printed, exported and offered to SQL.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace perfvault {

/// NULL, or a value. A double that is not finite counts as NULL.
using Value = std::variant<std::monostate, std::int64_t, double, std::string>;

/// How a person reads a field. CSV, JSON and SQL always get the plain value.
enum class Style : std::uint8_t {
  text,      // never shortened
  name,      // may lose its middle, to fit
  sentence,  // may wrap
  id,        // a whole number without separators
  count,     // 16,384
  number,    // four significant digits
  quantity,  // in the field's unit: 12.3 ms, 4.2 MiB, 1.31 G
  percent,   // a fraction: 86.3%
  change,    // a fraction with its sign: +5.1%
};

enum class Audience : std::uint8_t {
  all,
  programs,  // CSV, JSON and SQL only
  people,    // the terminal and reports only
};

struct Field {
  std::string key;  // in CSV, JSON and SQL: public, and never renamed
  std::string heading;
  Style style = Style::text;
  Audience audience = Audience::all;
  std::string unit;  // of a quantity
};

struct Table {
  std::vector<Field> fields;
  std::vector<std::vector<Value>> rows;
  std::vector<std::string> notes;  // what was left out or assumed, in whole sentences
};

inline Value count_value(std::size_t count) { return static_cast<std::int64_t>(count); }

}  // namespace perfvault
