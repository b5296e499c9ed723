#include "importers/table/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>

#include "importers/common/lines.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

using Json = nlohmann::json;

std::vector<Json> parse_documents(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
  std::istringstream stream{std::string(text)};
  std::vector<Json> documents;
  try {
    while (stream.peek() != EOF) stream >> documents.emplace_back();
  } catch (const Json::exception& error) {
    stream.clear();
    const std::string_view read = text.substr(0, static_cast<std::size_t>(stream.tellg()));
    // The library counts lines from the start of the document, which need not be the file's.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(']') + 1);
    if (cause.starts_with(" parse error")) cause.remove_prefix(cause.find(':') + 1);
    throw Error(fmt::format("line {}: it is not JSON ({}); check that the file is whole",
                            std::ranges::count(read, '\n') + 1, valid_utf8(trim(cause.substr(0, 200)))));
  }
  return documents;
}

bool is_list_of_objects(const Json& value) {
  return value.is_array() && !value.empty() && value.front().is_object();
}

/// The list of rows that a document is or holds; nothing if it is one row itself.
const Json* list_in(const Json& document) {
  if (!document.is_object()) return document.is_array() ? &document : nullptr;
  const Json* list = nullptr;
  for (const auto& member : document.items()) {
    if (!is_list_of_objects(member.value())) continue;
    if (list != nullptr)
      throw Error(fmt::format("{} is a second list of objects; keep only the rows'", excerpt(member.key())));
    list = &member.value();
  }
  return list;
}

/// The cells of one object, each with its column.
using JsonCells = std::vector<std::pair<std::size_t, std::string>>;

class JsonColumns {
 public:
  JsonCells cells_of(const Json& object, bool is_row) {
    constexpr std::size_t longest_heading = 200;
    JsonCells cells;
    std::vector<std::pair<std::string, const Json*>> waiting{{"", &object}};
    while (!waiting.empty()) {
      const std::pair<std::string, const Json*> outer = std::move(waiting.back());
      waiting.pop_back();
      for (const auto& member : outer.second->items()) {
        const std::string heading = outer.first + std::string(trim(member.key()));
        const Json& value = member.value();
        if (value.is_object() && heading.size() < longest_heading) {
          waiting.emplace_back(heading + ".", &value);
        } else if (!value.is_structured()) {
          cells.emplace_back(column(heading), value.is_string() ? value.get<std::string>()
                                              : value.is_null() ? ""
                                                                : value.dump());
        } else if (is_row && !first_list) {
          first_list = heading;
        }
      }
    }
    return cells;
  }

  std::vector<std::string> headings;
  std::optional<std::string> first_list;  // within a row

 private:
  std::size_t column(const std::string& heading) {
    const auto [entry, is_new] = columns_.try_emplace(heading, headings.size());
    if (is_new) headings.push_back(heading);
    return entry->second;
  }

  std::map<std::string, std::size_t> columns_;
};

struct JsonDocument {
  JsonCells shared;  // by all its rows
  std::vector<JsonCells> rows;
};

}  // namespace

bool looks_like_json(std::string_view prefix) {
  prefix = trim(prefix);
  if (prefix.starts_with('[')) prefix = trim(prefix.substr(1));
  return prefix.starts_with('{') && trim(prefix.substr(1)).starts_with('"');
}

Grid read_json(std::string_view text) {
  JsonColumns columns;
  std::vector<JsonDocument> documents;
  std::size_t records = 0;
  for (const Json& json : parse_documents(text)) {
    JsonDocument& document = documents.emplace_back();
    const auto add_row = [&](const Json& row) {
      ++records;
      if (!row.is_object()) {
        throw Error(fmt::format(
            R"(record {}: it is not an object; write each row as {{"ranks": 4, "time": 1.5}})", records));
      }
      document.rows.push_back(columns.cells_of(row, true));
    };
    const Json* list = list_in(json);
    if (list == nullptr) {
      add_row(json);
      continue;
    }
    if (list != &json) document.shared = columns.cells_of(json, false);
    for (const Json& row : *list) add_row(row);
  }
  if (columns.headings.empty()) {
    throw Error(R"(it has no rows; write a list of objects, such as [{"ranks": 4, "time": 1.5}], )"
                "as pandas does with orient='records'");
  }

  Grid grid(std::move(columns.headings), 0);
  grid.expect_rows(records);
  for (const JsonDocument& document : documents) {
    for (const JsonCells& row : document.rows) {
      std::vector<std::string> cells(grid.headings().size());
      for (const JsonCells* part : {&document.shared, &row}) {
        for (const auto& [column, cell] : *part) cells[column] = cell;
      }
      grid.add_row(cells, grid.rows() + 1);
    }
  }
  if (columns.first_list)
    grid.notes.push_back(
        fmt::format("left out the lists within rows, such as {}", excerpt(*columns.first_list)));
  return grid;
}

}  // namespace perfvault::table
