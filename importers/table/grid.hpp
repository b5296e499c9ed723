#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perfvault::table {

/// A table's cells as trimmed text, whether it came as CSV or as JSON.
class Grid {
 public:
  /// `separator` is 0 for JSON. Throws Error if two columns have one heading.
  Grid(std::vector<std::string> headings, char separator);

  /// Throws Error if so many rows would be over the limit.
  void expect_rows(std::size_t rows) const;
  /// A cell for each heading. `number` is that of the row's line, or of a JSON record.
  void add_row(std::span<const std::string> cells, std::size_t number);

  const std::vector<std::string>& headings() const { return headings_; }
  char separator() const { return separator_; }
  std::size_t rows() const { return numbers_.size(); }
  std::string_view cell(std::size_t row, std::size_t column) const;

  /// "line 7"
  std::string place(std::size_t row) const;
  /// Throws Error: "line 7: '1x' under 'time' `complaint`".
  [[noreturn]] void refuse(std::size_t row, std::size_t column, std::string_view complaint) const;

  std::vector<std::string> notes;  // on what was left out

 private:
  std::vector<std::string> headings_;
  char separator_;
  std::string text_;
  std::vector<std::size_t> ends_{0};
  std::vector<std::size_t> numbers_;
};

}  // namespace perfvault::table
