#include "reports/table/text_table.hpp"

#include <algorithm>

#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_name = 20;
constexpr std::size_t narrowest_sentence = 32;
/// A longer cell sticks out, so that one freak name does not pad every row.
constexpr std::size_t widest_column = 200;

struct TextColumn {
  std::vector<std::string> cells;  // the heading comes first
  std::size_t width = 0;
  std::size_t narrowest = 0;
  bool right = false;
  bool shortens = false;
  bool wraps = false;
};

TextColumn format_column(const Table& table, std::size_t index, bool limited) {
  const Field& field = table.fields[index];
  TextColumn column{.right = is_numeric_column(table, index),
                    .shortens = limited && field.style == Style::name,
                    .wraps = limited && field.style == Style::sentence};
  column.cells.reserve(table.rows.size() + 1);
  column.cells.push_back(terminal_safe(field.heading.empty() ? field.key : field.heading));
  for (const auto& row : table.rows) column.cells.push_back(format_value(row[index], field));
  for (const std::string& cell : column.cells) column.width = std::max(column.width, display_width(cell));
  column.width = std::min(column.width, widest_column);
  column.narrowest = column.shortens ? narrowest_name : column.wraps ? narrowest_sentence : column.width;
  return column;
}

/// Takes from the widest column that can give, until the table fits or none can.
void fit(std::vector<TextColumn>& columns, std::size_t terminal_width) {
  std::size_t total = gap * (columns.size() - 1);
  for (const TextColumn& column : columns) total += column.width;
  for (; total > terminal_width; --total) {
    TextColumn* widest = nullptr;
    for (TextColumn& column : columns) {
      if (column.width > column.narrowest && (!widest || column.width > widest->width)) widest = &column;
    }
    if (!widest) return;
    --widest->width;
  }
}

void append_cell(std::string& out, std::string_view text, const TextColumn& column) {
  const std::size_t padding = column.width - std::min(column.width, display_width(text));
  if (column.right) out.append(padding, ' ');
  out += text;
  out.append(column.right ? gap : padding + gap, ' ');
}

void end_line(std::string& out) {
  out.erase(out.find_last_not_of(' ') + 1);
  out += '\n';
}

void append_row(std::string& out, const std::vector<TextColumn>& columns, std::size_t row) {
  std::vector<std::vector<std::string>> wrapped;
  std::size_t lines = 1;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const TextColumn& column = columns[index];
    if (column.wraps) {
      wrapped.resize(columns.size());
      wrapped[index] = wrap_words(column.cells[row], column.width);
      lines = std::max(lines, wrapped[index].size());
      append_cell(out, wrapped[index].front(), column);
    } else if (column.shortens) {
      append_cell(out, shorten_middle(column.cells[row], column.width), column);
    } else {
      append_cell(out, column.cells[row], column);
    }
  }
  end_line(out);
  for (std::size_t line = 1; line < lines; ++line) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      append_cell(out, line < wrapped[index].size() ? wrapped[index][line] : "", columns[index]);
    }
    end_line(out);
  }
}

}  // namespace

std::string render_text_table(const Table& table, std::size_t terminal_width) {
  std::vector<TextColumn> columns;
  for (const std::size_t field : fields_for(table, Audience::people)) {
    columns.push_back(format_column(table, field, terminal_width > 0));
  }
  if (columns.empty()) return {};
  if (terminal_width > 0) fit(columns, terminal_width);
  std::string out;
  append_row(out, columns, 0);
  for (const TextColumn& column : columns) append_cell(out, std::string(column.width, '-'), column);
  end_line(out);
  for (std::size_t row = 1; row <= table.rows.size(); ++row) append_row(out, columns, row);
  return out;
}

}  // namespace perfvault
