#pragma once

#include <cstdint>
#include <string>

#include "engine/table.hpp"

namespace perfvault {

enum class TableFormat : std::uint8_t { table, csv, json };

/// The rows, ending in a newline, without the notes. Only `table` heeds `terminal_width`; 0 is no limit.
std::string render_table(const Table& table, TableFormat format, std::size_t terminal_width = 0);

}  // namespace perfvault
