#include "reports/document/table_pieces.hpp"

#include <algorithm>

#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr double padding = 2.2;       // above and below a row's text
constexpr double narrowest_text = 9;  // in multiples of the type's size

constexpr double widest_gap = 48;  // between columns: the eye loses the row across a wider one
constexpr std::size_t most_unbroken_rows = 13;

struct ColumnLayout {
  std::string heading;
  std::vector<std::string> cells;
  bool numeric = false;
  std::size_t most_lines = 1;
  double least = 0;    // width, with the heading and the cells wrapped
  double natural = 0;  // with the heading wrapped
  double roomy = 0;    // with nothing wrapped
  double width = 0;
  double left = 0;
};

using Columns = std::vector<ColumnLayout>;

Columns columns_of(const Table& table) {
  Columns columns;
  for (const std::size_t index : filled_fields(table)) {
    const Field& field = table.fields[index];
    ColumnLayout column{.heading = field.heading.empty() ? field.key : field.heading,
                        .numeric = is_numeric_column(table, index),
                        .most_lines = field.style == Style::sentence ? 20U : 3U};
    for (const auto& row : table.rows) column.cells.push_back(format_value(row[index], field));
    columns.push_back(std::move(column));
  }
  return columns;
}

void measure(ColumnLayout& column, double size, double table_width) {
  const TextStyle bold{.size = size, .bold = true};
  const TextStyle plain{.size = size};
  double widest_word = 0;
  for (std::string_view rest = column.heading; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    widest_word = std::max(widest_word, std::min(text_width(word, bold), table_width / 4));
    rest.remove_prefix(std::min(rest.size(), word.size() + 1));
  }
  double widest_cell = 0;
  for (const std::string& cell : column.cells) {
    widest_cell = std::max(widest_cell, cell.size() > 300 ? table_width : text_width(cell, plain));
  }
  const double heading = text_width(column.heading, bold);
  const double wrapped_heading = std::min(heading, std::max(widest_word, heading / 2 + size));
  column.natural = std::max(wrapped_heading, widest_cell);
  column.least =
      std::max(widest_word, column.numeric ? widest_cell : std::min(widest_cell, narrowest_text * size));
  column.roomy = std::max(heading, column.natural);
}

double total(const Columns& columns, double ColumnLayout::*member) {
  double sum = 0;
  for (const ColumnLayout& column : columns) sum += column.*member;
  return sum;
}

/// Shares `spare` equally among the columns that are short of their `goal`. Returns what is left.
double widen(Columns& columns, double ColumnLayout::*goal, double spare) {
  std::vector<ColumnLayout*> by_need;
  for (ColumnLayout& column : columns) by_need.push_back(&column);
  std::stable_sort(by_need.begin(), by_need.end(),
                   [&](const auto* a, const auto* b) { return a->*goal - a->width < b->*goal - b->width; });
  auto waiting = static_cast<double>(by_need.size());
  for (ColumnLayout* column : by_need) {
    const double share = std::max(0.0, std::min(column->*goal - column->width, spare / waiting--));
    column->width += share;
    spare -= share;
  }
  return spare;
}

/// Sets each column's place, and returns the type's size.
double arrange(Columns& columns, double width) {
  const auto count = static_cast<double>(columns.size());
  double size = 8;
  double spare = 0;
  do {
    size -= 0.5;
    for (ColumnLayout& column : columns) measure(column, size, width);
    spare = width - total(columns, &ColumnLayout::least) - count * size;
  } while (spare < 0 && size > 4);
  for (ColumnLayout& column : columns) column.width = column.least;
  spare = widen(columns, &ColumnLayout::roomy, widen(columns, &ColumnLayout::natural, spare));
  double left = size / 2;
  for (ColumnLayout& column : columns) {
    column.left = left;
    left += column.width + size + std::min(widest_gap, spare / std::max(1.0, count - 1));
  }
  return size;
}

struct Cell {
  std::vector<std::string> lines;
  double x = 0;
  TextStyle style;
};

Cell cell_of(const ColumnLayout& column, const std::string& text, TextStyle style) {
  style.align = column.numeric ? Align::right : Align::left;
  return {wrap_text(text, column.width + 0.5, style, column.most_lines),
          column.numeric ? column.left + column.width : column.left, style};
}

double height_of(const std::vector<Cell>& cells) {
  double height = 0;
  for (const Cell& cell : cells) {
    height = std::max(
        height, cell.style.line_height() * static_cast<double>(std::max<std::size_t>(cell.lines.size(), 1)));
  }
  return height + 2 * padding;
}

Piece heading_piece(const Columns& columns, double size, double width) {
  std::vector<Cell> cells;
  for (const ColumnLayout& column : columns) {
    cells.push_back(cell_of(column, column.heading, {.size = size, .anchor = Anchor::bottom, .bold = true}));
  }
  const double height = height_of(cells) + 1;
  auto draw = [=](Canvas& canvas) {
    canvas.line({0, 0}, {width, 0}, {colours::ink, 0.7});
    for (const Cell& cell : cells) canvas.lines({cell.x, height - padding}, cell.lines, cell.style);
    canvas.line({0, height}, {width, height}, {colours::ink, 0.4});
  };
  return {.height = height, .draw = std::move(draw), .keep_with_next = true};
}

Piece row_piece(const Columns& columns, std::size_t row, double size, double width) {
  std::vector<Cell> cells;
  for (const ColumnLayout& column : columns)
    cells.push_back(cell_of(column, column.cells[row], {.size = size}));
  const double height = height_of(cells);
  const std::size_t rows = columns.front().cells.size();
  auto draw = [=](Canvas& canvas) {
    if (row % 2 == 1) canvas.fill({0, 0, width, height}, colours::wash);
    for (const Cell& cell : cells) canvas.lines({cell.x, padding}, cell.lines, cell.style);
    if (row + 1 == rows) canvas.line({0, height}, {width, height}, {colours::ink, 0.7});
  };
  // A short table stays whole, and neither end of a longer one is left with fewer than four rows.
  const bool keep = row + 1 < rows && (rows <= most_unbroken_rows || row < 3 || row + 4 >= rows);
  return {.height = height, .draw = std::move(draw), .keep_with_next = keep, .continues = true};
}

}  // namespace

std::vector<std::size_t> filled_fields(const Table& table) {
  std::vector<std::size_t> fields = fields_for(table, Audience::people);
  std::erase_if(fields, [&](std::size_t field) {
    return std::ranges::all_of(table.rows, [&](const std::vector<Value>& row) {
      const std::string cell = format_value(row[field], table.fields[field]);
      return cell.empty() || cell == no_value;
    });
  });
  return fields;
}

std::vector<Piece> table_pieces(const Table& table, double width) {
  Columns columns = columns_of(table);
  if (columns.empty()) return {};
  const double size = arrange(columns, width);
  width = columns.back().left + columns.back().width + size / 2;
  const auto headings = std::make_shared<const Piece>(heading_piece(columns, size, width));
  std::vector<Piece> pieces{*headings};
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    pieces.push_back(row_piece(columns, row, size, width));
    pieces.back().repeated = headings;
  }
  return pieces;
}

}  // namespace perfvault
