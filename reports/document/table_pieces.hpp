#pragma once

#include "engine/table.hpp"
#include "reports/document/pagination.hpp"

namespace perfvault {

/// The indexes of the fields for people, without those that have no value at all.
std::vector<std::size_t> filled_fields(const Table& table);

/// The headings, then a piece a row, within `width`. Names and sentences wrap, and the type gets smaller if
/// it must. It has the `filled_fields`.
std::vector<Piece> table_pieces(const Table& table, double width);

}  // namespace perfvault
