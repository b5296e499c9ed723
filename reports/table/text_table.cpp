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

constexpr std::size_t text_piece = 1U << 16;

using TextColumn = TextLayout::Column;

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

void append_row(std::string& out, const std::vector<TextColumn>& columns,
                const std::vector<std::string_view>& cells) {
  std::vector<std::vector<std::string>> wrapped;
  std::size_t lines = 1;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const TextColumn& column = columns[index];
    if (column.wraps) {
      wrapped.resize(columns.size());
      wrapped[index] = wrap_words(cells[index], column.width);
      lines = std::max(lines, wrapped[index].size());
      append_cell(out, wrapped[index].front(), column);
    } else if (column.shortens) {
      append_cell(out, shorten_middle(cells[index], column.width), column);
    } else {
      append_cell(out, cells[index], column);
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

std::string heading_of(const Field& field) {
  return terminal_safe(field.heading.empty() ? field.key : field.heading);
}

TextLayout::TextLayout(const Table& shape, const std::vector<std::size_t>& widths,
                       std::size_t terminal_width) {
  for (const std::size_t index : fields_for(shape, Audience::people)) {
    const Field& field = shape.fields[index];
    Column column{.heading = heading_of(field),
                  .right = is_numeric_column(shape, index),
                  .shortens = terminal_width > 0 && field.style == Style::name,
                  .wraps = terminal_width > 0 && field.style == Style::sentence};
    column.width = std::min(std::max(widths[columns_.size()], display_width(column.heading)), widest_column);
    column.narrowest = column.shortens ? narrowest_name : column.wraps ? narrowest_sentence : column.width;
    columns_.push_back(std::move(column));
  }
  if (terminal_width > 0) fit(columns_, terminal_width);
}

std::string TextLayout::head() const {
  std::vector<std::string_view> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.emplace_back(column.heading);
  std::string out;
  append_row(out, columns_, headings);
  for (const Column& column : columns_) append_cell(out, std::string(column.width, '-'), column);
  end_line(out);
  return out;
}

void TextLayout::write_rows(std::string_view rows, const std::function<void(std::string_view)>& write) const {
  std::string out;
  std::vector<std::string_view> cells(columns_.size());
  while (!rows.empty()) {
    for (std::string_view& cell : cells) {
      cell = rows.substr(0, rows.find('\t'));
      rows.remove_prefix(cell.size() + 1);
    }
    rows.remove_prefix(1);
    append_row(out, columns_, cells);
    if (out.size() < text_piece && !rows.empty()) continue;
    write(out);
    out.clear();
  }
}

}  // namespace perfvault
