#include "importers/table/json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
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
    cause.remove_prefix(std::min(cause.find(": "), cause.rfind(']')) + 1);
    if (const std::size_t colon = cause.find(": "); colon != std::string_view::npos)
      cause.remove_prefix(colon + 1);
    throw Error(fmt::format("line {}: it is not JSON ({}); check that the file is whole",
                            std::ranges::count(read, '\n') + 1, valid_utf8(trim(cause.substr(0, 200)))));
  }
  return documents;
}

bool is_list_of_objects(const Json& value) {
  return value.is_array() && !value.empty() && value.front().is_object();
}

struct JsonRow {
  const Json* own = nullptr;
  const Json* shared = nullptr;
};

void add_rows(const Json& document, std::vector<JsonRow>& rows) {
  const Json* list = document.is_array() ? &document : nullptr;
  if (document.is_object()) {
    for (const auto& member : document.items()) {
      if (!is_list_of_objects(member.value())) continue;
      if (list != nullptr)
        throw Error(
            fmt::format("{} is a second list of objects; keep only the rows'", excerpt(member.key())));
      list = &member.value();
    }
  }
  if (list == nullptr) return rows.push_back({&document});
  for (const Json& row : *list) rows.push_back({&row, list == &document ? nullptr : &document});
}

/// Calls `visit` with each member that is not a list, by its heading. Those of lists go into `lists`.
template <class Visit>
void for_each_member(const Json& object, std::set<std::string>& lists, const Visit& visit) {
  constexpr std::size_t longest_heading = 200;
  std::vector<std::pair<std::string, const Json*>> waiting{{"", &object}};
  while (!waiting.empty()) {
    const std::pair<std::string, const Json*> outer = std::move(waiting.back());
    waiting.pop_back();
    for (const auto& member : outer.second->items()) {
      const std::string heading = outer.first + std::string(trim(member.key()));
      if (member.value().is_object() && heading.size() < longest_heading) {
        waiting.emplace_back(heading + ".", &member.value());
      } else if (member.value().is_structured()) {
        lists.insert(heading);
      } else {
        visit(heading, member.value());
      }
    }
  }
}

}  // namespace

bool looks_like_json(std::string_view prefix) {
  prefix = trim(prefix);
  if (prefix.starts_with('[')) prefix = trim(prefix.substr(1));
  return prefix.starts_with('{') && trim(prefix.substr(1)).starts_with('"');
}

Grid read_json(std::string_view text) {
  const std::vector<Json> documents = parse_documents(text);
  std::vector<JsonRow> rows;
  for (const Json& document : documents) add_rows(document, rows);

  std::set<std::string> lists, outer_lists;
  const auto for_each_cell = [&](const JsonRow& row, const auto& visit) {
    if (row.shared != nullptr) for_each_member(*row.shared, outer_lists, visit);
    for_each_member(*row.own, lists, visit);
  };
  std::vector<std::string> headings;
  std::map<std::string, std::size_t> columns;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (!rows[at].own->is_object())
      throw Error(fmt::format(R"(record {}: it is no object; write each row as {{"ranks": 4, "time": 1.5}})",
                              at + 1));
    for_each_cell(rows[at], [&](const std::string& heading, const Json&) {
      if (columns.try_emplace(heading, headings.size()).second) headings.push_back(heading);
    });
  }
  if (headings.empty()) {
    throw Error(
        R"(it has no rows; write a list of objects, such as [{"ranks": 4, "time": 1.5}], as pandas does )"
        "with orient='records'");
  }

  Grid grid(std::move(headings), 0);
  for (const JsonRow& row : rows) {
    std::vector<std::string> cells(columns.size());
    for_each_cell(row, [&](const std::string& heading, const Json& value) {
      if (!value.is_null())
        cells[columns.at(heading)] = value.is_string() ? value.get<std::string>() : value.dump();
    });
    grid.add_row(cells, grid.rows() + 1);
  }
  if (!lists.empty())
    grid.notes.push_back(fmt::format("left out the lists within rows, such as {}", excerpt(*lists.begin())));
  return grid;
}

}  // namespace perfvault::table
