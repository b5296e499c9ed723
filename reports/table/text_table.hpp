#pragma once

#include <string>

#include "engine/table.hpp"

namespace perfvault {

/// Aligned columns under their headings. To fit `terminal_width` (0: no limit), names lose their middle and
/// sentences wrap; numbers and other text are never cut.
std::string render_text_table(const Table& table, std::size_t terminal_width);

}  // namespace perfvault
