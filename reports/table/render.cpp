#include "reports/table/render.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"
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

std::string render_csv(const Table& table) {
  const std::vector<std::size_t> fields = fields_for(table, Audience::programs);
  if (fields.empty()) return {};
  std::string out;
  for (const std::size_t field : fields) {
    append_csv_text(out, table.fields[field].key);
    out += field == fields.back() ? '\n' : ',';
  }
  for (const auto& row : table.rows) {
    for (const std::size_t field : fields) {
      if (const auto* text = std::get_if<std::string>(&row[field])) {
        append_csv_text(out, *text);
      } else if (!is_null(row[field])) {
        append_number(out, row[field]);
      }
      out += field == fields.back() ? '\n' : ',';
    }
  }
  return out;
}

void append_json_text(std::string& out, std::string_view text) {
  out += '"';
  if (is_plain_ascii(text) && text.find_first_of("\"\\") == std::string_view::npos) {
    out += text;
  } else {
    for (const Character& character : characters(text)) {
      if (character.code == '"' || character.code == '\\') out += '\\';
      out += is_control(character.code) ? fmt::format("\\u{:04x}", static_cast<unsigned>(character.code))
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

std::string render_json(const Table& table) {
  if (table.rows.empty()) return "[]\n";
  const std::vector<std::size_t> fields = fields_for(table, Audience::programs);
  const std::vector<std::string> keys = json_keys(table, fields);
  std::string out = "[\n";
  for (const auto& row : table.rows) {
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
    out += &row == &table.rows.back() ? "}\n]\n" : "},\n";
  }
  return out;
}

}  // namespace

std::string render_table(const Table& table, TableFormat format, std::size_t terminal_width) {
  if (format == TableFormat::csv) return render_csv(table);
  if (format == TableFormat::json) return render_json(table);
  return render_text_table(table, terminal_width);
}

}  // namespace perfvault
