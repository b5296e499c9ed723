#pragma once

#include "importers/table/grid.hpp"
#include "importers/table/options.hpp"

namespace perfvault::table {

/// The seconds in a unit such as "ms" or "minutes".
std::optional<double> seconds_in_unit(std::string_view unit);

/// Reads a table's numbers, all with the same decimal mark and with any separators of thousands.
class NumberReader {
 public:
  /// Unless the mark is `given`, the `columns` of measurements show it. Throws Error if they leave a doubt.
  NumberReader(const Grid& grid, std::span<const std::size_t> columns, std::optional<DecimalMark> given);

  /// These give `unknown` for an empty cell, "NA" and their like, and throw Error for any other text.
  double number(std::size_t row, std::size_t column) const;
  /// A cell may have a unit of its own ("12 ms", "1m2.5s"), or be a clock's reading ("1:02:03").
  double seconds(std::size_t row, std::size_t column, double seconds_per_unit) const;
  /// A rank or the like. Throws Error for anything else.
  std::int64_t index(std::size_t row, std::size_t column) const;

  /// A cell's text, with a number in it spelled as SQL and the command line spell it.
  std::string tag(std::size_t row, std::size_t column) const;

 private:
  const Grid& grid_;
  DecimalMark mark_;
  bool is_certain_ = true;
};

}  // namespace perfvault::table
