#include "importers/table/grid.hpp"

#include <fmt/core.h>

#include <set>

#include "importers/common/lines.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::table {
namespace {

constexpr Limit most_columns{1000, "columns"};
constexpr Limit most_cells{1U << 27, "cells in one table"};
constexpr Limit most_text{1U << 31, "bytes in one table's cells"};

}  // namespace

Grid::Grid(std::vector<std::string> headings, char separator)
    : headings_(std::move(headings)), separator_(separator) {
  most_columns.check(headings_.size());
  std::set<std::string_view> seen;
  for (const std::string& heading : headings_) {
    if (!heading.empty() && !seen.insert(heading).second)
      throw Error(fmt::format("two columns have the heading {}; rename one", excerpt(heading)));
  }
}

void Grid::expect_rows(std::size_t rows) const { most_cells.check(rows * headings_.size()); }

void Grid::add_row(std::span<const std::string> cells, std::size_t number) {
  expect_rows(rows() + 1);
  most_text.check(text_.size());
  for (const std::string& cell : cells) {
    limits::line_bytes.check(cell.size());
    ends_.push_back(text_.append(trim(cell)).size());
  }
  numbers_.push_back(number);
}

std::string_view Grid::cell(std::size_t row, std::size_t column) const {
  const std::size_t at = row * headings_.size() + column;
  return std::string_view(text_).substr(ends_[at], ends_[at + 1] - ends_[at]);
}

std::string Grid::place(std::size_t row) const {
  return fmt::format("{} {}", separator_ == 0 ? "record" : "line", numbers_[row]);
}

void Grid::refuse(std::size_t row, std::size_t column, std::string_view complaint) const {
  const std::string_view text = cell(row, column);
  throw Error(fmt::format("{}: {} under {} {}", place(row), text.empty() ? "the empty cell" : excerpt(text),
                          excerpt(headings_[column]), complaint));
}

}  // namespace perfvault::table
