#pragma once

#include <utility>

#include "engine/table.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A chart of any result. The first column is x: numbers and ISO dates give lines, other text gives bars.
/// Each further column of numbers is a series, split by the values of any further columns of text.
/// Throws Error if there are rows but no such column of numbers.
Figure table_figure(const Table& table);

/// What a caller that knows its table says about the chart. Units come from the table's fields.
struct TableChart {
  enum class Kind : std::uint8_t { bars, stacked, lines, points, steps };
  Kind kind = Kind::bars;
  std::string title;                                 // each is made from the headings if it is empty
  std::string label;                                 // of the values' axis
  std::vector<std::pair<Value, std::string>> marks;  // dashed lines at these x, with their labels
};

/// With its columns as above. Throws UsageError if lines are asked for, and x is neither numbers nor dates.
Figure table_figure(const Table& table, const TableChart& chart);

}  // namespace perfvault
