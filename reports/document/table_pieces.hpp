#pragma once

#include "engine/table.hpp"
#include "reports/document/pagination.hpp"

namespace perfvault {

/// The headings, then a piece a row, within `width`. Names and sentences wrap, and the type gets smaller if
/// it must. A column with no value at all is left out.
std::vector<Piece> table_pieces(const Table& table, double width);

}  // namespace perfvault
