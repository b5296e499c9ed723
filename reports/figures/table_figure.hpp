#pragma once

#include "engine/table.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A chart of any result. The first column is x: numbers and ISO dates give lines, other text gives bars.
/// Each further column of numbers is a series, split by the values of any further columns of text.
/// Throws Error if there are rows but no such column of numbers.
Figure table_figure(const Table& table);

}  // namespace perfvault
