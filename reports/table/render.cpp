#include "reports/table/render.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"
#include "reports/table/text_spool.hpp"
#include "reports/table/text_table.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// The shortest digits that read back as the same number.
void append_number(std::string& out, const Value& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    out += std::to_string(*whole);
  } else {
    out += fmt::format("{}", std::get<double>(value));
  }
}

bool runs_as_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return false;
  const bool signed_number =
      text.find_first_not_of("+-.0123456789eE") == std::string_view::npos && parse_real(text);
  return std::string_view("=+-@").find(text[first]) != std::string_view::npos && !signed_number;
}

/// Empty text is quoted, which tells it from NULL. So is ';', where some spreadsheets start a new cell.
void append_csv_text(std::string& out, std::string_view text) {
  const bool formula = runs_as_formula(text);
  const bool quoted = formula || text.empty() || text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  if (quoted) out += '"';
  if (formula) out += '\'';
  if (is_plain_ascii(text) && text.find('"') == std::string_view::npos) {
    out += text;
  } else {
    for (const Character& character : characters(text)) {
      if (character.code == '"') out += '"';
      const bool layout = character.code == '\t' || character.code == '\r' || character.code == '\n';
      out += layout ? std::string(character.bytes) : spelled_out(character);
    }
  }
  if (quoted) out += '"';
}

void append_csv_row(std::string& out, const std::vector<Value>& row, const std::vector<std::size_t>& fields) {
  for (const std::size_t field : fields) {
    if (const auto* text = std::get_if<std::string>(&row[field])) {
      append_csv_text(out, *text);
    } else if (!is_null(row[field])) {
      append_number(out, row[field]);
    }
    out += field == fields.back() ? '\n' : ',';
  }
}

void append_json_text(std::string& out, std::string_view text) {
  out += '"';
  if (is_plain_ascii(text) && text.find_first_of("\"\\") == std::string_view::npos) {
    out += text;
  } else {
    for (const Character& character : characters(text)) {
      if (character.code == '"' || character.code == '\\') out += '\\';
      out += is_control(character.code) && character.code <= 0xFFFF
                 ? fmt::format("\\u{:04x}", static_cast<unsigned>(character.code))
                 : std::string(character.bytes);
    }
  }
  out += '"';
}

/// A query may name two columns alike, and a JSON reader would drop one: the second becomes "name:1".
std::vector<std::string> json_keys(const Table& table, const std::vector<std::size_t>& fields) {
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (const std::size_t field : fields) {
    std::string key = table.fields[field].key;
    for (int repeat = 1; !taken.insert(key).second; ++repeat) {
      key = fmt::format("{}:{}", table.fields[field].key, repeat);
    }
    keys.emplace_back(keys.empty() ? "" : ", ");
    append_json_text(keys.back(), key);
    keys.back() += ": ";
  }
  return keys;
}

void append_json_row(std::string& out, const std::vector<Value>& row, const std::vector<std::size_t>& fields,
                     const std::vector<std::string>& keys) {
  out += "  {";
  for (std::size_t column = 0; column < fields.size(); ++column) {
    out += keys[column];
    const Value& value = row[fields[column]];
    if (const auto* text = std::get_if<std::string>(&value)) {
      append_json_text(out, *text);
    } else if (is_null(value)) {
      out += "null";
    } else {
      append_number(out, value);
    }
  }
  out += '}';
}

/// Whether no Markdown reader would make markup, a link, a mention, a reference or an emoji of it.
bool is_plain_in_markdown(std::string_view text) {
  if (text.find_first_of("\\`*_[]<>|&~$!#@^{}") != std::string_view::npos) return false;
  for (std::size_t at = 0; at + 1 < text.size(); ++at) {
    if ((text[at] == ':' || text[at] == '%') && text[at + 1] != ' ' && text[at + 1] != ')' &&
        text[at + 1] != ',')
      return false;
  }
  return lower_case(text).find("www.") == std::string::npos;
}

/// A code span, since a backslash does not keep GitHub from notifying "@name".
std::string as_markdown(std::string_view text) {
  if (is_plain_in_markdown(text)) return std::string(text);
  std::string fence = "`";
  while (text.find(fence) != std::string_view::npos) fence += '`';
  const bool padded = fence.size() > 1 || text.front() == ' ' || text.back() == ' ' || text.back() == '\\';
  return fmt::format("{0}{1}{2}{1}{0}", fence, padded ? " " : "", text);
}

void append_markdown_cell(std::string& out, std::string_view text) {
  out += "| ";
  for (const char letter : as_markdown(text)) {
    if (letter == '|') out += '\\';
    out += letter;
  }
  out += ' ';
}

}  // namespace

std::vector<std::string> table_format_names() { return {"table", "csv", "json", "markdown"}; }

std::string markdown_line(std::string_view text) {
  const std::string line = terminal_safe(trim(text));
  std::string out;
  for (std::size_t start = 0; start < line.size();) {
    const std::size_t end = std::min(line.find(' ', start), line.size());
    const std::string_view word = std::string_view(line).substr(start, end - start);
    const std::size_t length = word.find_last_not_of(".,;") + 1;  // a sentence's own marks stay outside
    out.append(as_markdown(word.substr(0, length))).append(line, start + length, end + 1 - start - length);
    start = end + 1;
  }
  return out;
}

struct TableWriter::State {
  bool for_people() const { return format == TableFormat::table || format == TableFormat::markdown; }

  void add_for_people(const std::vector<Value>& row) {
    for (std::size_t column = 0; column < fields.size(); ++column) {
      const Value& value = row[fields[column]];
      if (Value& first = shape.rows.front()[fields[column]]; is_null(first)) first = value;
      const std::string cell = format_value(value, shape.fields[fields[column]]);
      if (format == TableFormat::markdown) {
        append_markdown_cell(line, cell);
      } else {
        widths[column] = std::max(widths[column], display_width(cell));
        (line += cell) += '\t';
      }
    }
    line += format == TableFormat::markdown ? "|\n" : "\n";
  }

  std::string head() const {
    if (format == TableFormat::json) return rows == 0 ? "[" : "[\n";
    std::string out, rule;
    for (const std::size_t index : fields) {
      const Field& field = shape.fields[index];
      if (format == TableFormat::csv) {
        append_csv_text(out, field.key);
        out += index == fields.back() ? '\n' : ',';
      } else {
        append_markdown_cell(out, heading_of(field));
        rule += is_numeric_column(shape, index) ? "| ---: " : "| --- ";
      }
    }
    return format == TableFormat::csv ? out : out + "|\n" + rule + "|\n";
  }

  TableFormat format;
  Table shape;  // the fields, and a row of each one's first value
  std::vector<std::size_t> fields = fields_for(shape, for_people() ? Audience::people : Audience::programs);
  std::vector<std::string> keys = json_keys(shape, fields);
  std::vector<std::size_t> widths = std::vector<std::size_t>(fields.size());
  std::size_t rows = 0;
  std::string line{};
  TextSpool body{};  // as it is printed; for `table`, the cells, each followed by a tab
};

TableWriter::TableWriter(const std::vector<Field>& fields, TableFormat format)
    : state_(new State{format, {.fields = fields, .rows = {std::vector<Value>(fields.size())}}}) {}

TableWriter::~TableWriter() = default;

void TableWriter::add(const std::vector<Value>& row) {
  State& state = *state_;
  state.line = state.format == TableFormat::json && state.rows > 0 ? ",\n" : "";
  if (state.format == TableFormat::csv) append_csv_row(state.line, row, state.fields);
  if (state.format == TableFormat::json) append_json_row(state.line, row, state.fields, state.keys);
  if (state.for_people()) state.add_for_people(row);
  state.body.add(state.line);
  ++state.rows;
}

void TableWriter::finish(std::size_t terminal_width, const std::function<void(std::string_view)>& write) {
  State& state = *state_;
  if (state.fields.empty() && state.format != TableFormat::json) return;
  if (state.format == TableFormat::table) {
    const TextLayout layout(state.shape, state.widths, terminal_width);
    write(layout.head());
    return state.body.replay([&](std::string_view rows) { layout.write_rows(rows, write); });
  }
  write(state.head());
  state.body.replay(write);
  if (state.format == TableFormat::json) write(state.rows == 0 ? "]\n" : "\n]\n");
}

std::string render_table(const Table& table, TableFormat format, std::size_t terminal_width) {
  TableWriter writer(table.fields, format);
  for (const auto& row : table.rows) writer.add(row);
  std::string out;
  writer.finish(terminal_width, [&](std::string_view text) { out += text; });
  return out;
}

}  // namespace perfvault
