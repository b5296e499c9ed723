#pragma once

#include <functional>
#include <string>

#include "engine/table.hpp"

namespace perfvault {

/// What people read above a column.
std::string heading_of(const Field& field);

/// Aligned columns under their headings. To fit `terminal_width` (0: no limit), names lose their middle and
/// sentences wrap; numbers and other text are never cut.
class TextLayout {
 public:
  /// `widths` are those of the widest cell of each field that people see. There is at least one.
  TextLayout(const Table& shape, const std::vector<std::size_t>& widths, std::size_t terminal_width);

  std::string head() const;
  /// In `rows`, a tab follows each formatted cell, and a newline each row.
  void write_rows(std::string_view rows, const std::function<void(std::string_view)>& write) const;

  struct Column {
    std::string heading;
    std::size_t width = 0;
    std::size_t narrowest = 0;
    bool right = false;
    bool shortens = false;
    bool wraps = false;
  };

 private:
  std::vector<Column> columns_;
};

}  // namespace perfvault
