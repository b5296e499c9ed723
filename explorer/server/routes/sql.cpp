// A user's query, under the same guard as `perfvault sql`, and the tables that it can name.
#include "engine/sql/sql.hpp"

#include <fmt/core.h>

#include "engine/registry/shell_words.hpp"
#include "engine/sql/analysis_tables.hpp"
#include "explorer/server/downloads.hpp"
#include "explorer/server/failure.hpp"
#include "explorer/server/result_json.hpp"
#include "reports/figures/table_figure.hpp"
#include "reports/table/render.hpp"
#include "schema/base/text.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_result_bytes = 64 << 20;

struct QueryRows {
  Table table;
  bool is_truncated = false;
};

std::size_t bytes_in(const std::vector<Value>& row) {
  std::size_t bytes = 0;
  for (const Value& value : row) {
    const auto* text = std::get_if<std::string>(&value);
    bytes += sizeof(double) + (text != nullptr ? text->size() : 0);
  }
  return bytes;
}

/// Gives `add` each row, for as long as it returns true. Returns whether that was to the end.
bool query_within_limit(StoreReader& reader, std::string_view sql,
                        const std::function<void(std::vector<Field>)>& start,
                        const std::function<bool(std::vector<Value>)>& add) {
  struct Enough : std::exception {};
  if (trim(sql).empty()) throw UsageError("the query is empty");
  std::size_t bytes = 0;
  try {
    run_query(reader, sql, start, [&](std::vector<Value> row) {
      if ((bytes += bytes_in(row)) > most_result_bytes) {
        throw HttpError(413, "too_large",
                        "the result is over 64 MiB; select less, or run the query with 'perfvault sql'");
      }
      if (!add(std::move(row))) throw Enough();
    });
  } catch (const Enough&) {
    return false;
  }
  return true;
}

QueryRows query_rows(const Request& request, std::size_t most_rows) {
  return request.read_store([&](StoreReader& reader) {
    QueryRows found;
    const auto start = [&](std::vector<Field> fields) { found.table.fields = std::move(fields); };
    found.is_truncated = !query_within_limit(reader, request.body, start, [&](std::vector<Value> row) {
      if (found.table.rows.size() == most_rows) return false;
      found.table.rows.push_back(std::move(row));
      return true;
    });
    return found;
  });
}

constexpr std::size_t most_query_rows = 100'000;

std::string sql_command(const Request& request) {
  const std::string_view sql = trim(request.body);
  const std::string& store = request.store_name();
  return fmt::format("perfvault sql {}{}{}", store.empty() ? "" : "--db=" + quoted_for_shell(store) + " ",
                     sql.starts_with('-') ? "-- " : "", quoted_for_shell(sql));
}

Reply query_as_json(const Request& request) {
  Parameter limit = limit_parameter(10'000);
  limit.least = 1;
  limit.most = most_query_rows;
  const std::size_t most_rows = ParameterValues({limit}, request.arguments).count("limit").value();
  QueryRows found = query_rows(request, most_rows);
  if (found.is_truncated)
    found.table.notes.push_back(fmt::format("The result is cut off after {}.", counted(most_rows, "row")));
  return json_text_reply(table_json(std::move(found.table),
                                    {{"truncated", found.is_truncated}, {"command", sql_command(request)}}));
}

void expect_no_arguments(const Request& request) { const ParameterValues none({}, request.arguments); }

Reply query_as_csv(const Request& request) {
  expect_no_arguments(request);
  const auto writer = request.read_store([&](StoreReader& reader) {
    std::unique_ptr<TableWriter> rows;
    query_within_limit(
        reader, request.body,
        [&](const std::vector<Field>& fields) {
          rows = std::make_unique<TableWriter>(fields, TableFormat::csv);
        },
        [&](const std::vector<Value>& row) {
          rows->add(row);
          return true;
        });
    return rows;
  });
  std::string csv;
  writer->finish(0, [&](std::string_view text) { csv += text; });
  return csv_reply("query", std::move(csv));
}

std::function<Figure()> query_as_figure(const Request& request) {
  expect_no_arguments(request);
  QueryRows found = query_rows(request, most_query_rows);
  if (found.is_truncated) {
    throw HttpError(
        413, "too_large",
        fmt::format("a chart takes at most {}; group or filter them", counted(most_query_rows, "row")));
  }
  return [table = std::move(found.table)] { return table_figure(table); };
}

void describe_function(nlohmann::json& table) {
  for (const Analysis& analysis : all_analyses()) {
    for (const AnalysisView& view : analysis.views) {
      if (table["name"] != view.name) continue;
      table["signature"] = sql_signature(analysis, view);
      table["summary"] = view.summary;
    }
  }
}

nlohmann::json schema_json(StoreReader& reader) {
  add_sql_features(reader.connection());
  nlohmann::json tables = nlohmann::json::array();
  Query columns(reader.connection(), "SELECT name, type, hidden = 1 FROM pragma_table_xinfo(?)");
  for (const std::string& name : public_table_names(reader.connection())) {
    nlohmann::json table{{"name", name}, {"kind", "table"}, {"signature", nullptr}, {"summary", nullptr}};
    for (columns.with(std::string_view(name)); columns.next();) {
      if (columns.integer(2) != 0) {
        table["kind"] = "function";
      } else {
        table["columns"].push_back({{"name", columns.text(0)}, {"type", columns.text(1)}});
      }
    }
    describe_function(table);
    if (table.contains("columns")) tables.push_back(std::move(table));
  }
  return tables;
}

Reply schema_reply(const Request& request) {
  return json_reply({{"tables", request.read_store(schema_json)}});
}

}  // namespace

Routes routes_sql() {
  Routes routes{{"/api/-/schema", schema_reply},
                {"/api/-/sql", query_as_json, "POST"},
                {"/api/-/sql.csv", query_as_csv, "POST"}};
  add_chart_routes(routes, "/api/-/sql", query_as_figure, "POST");
  return routes;
}

}  // namespace perfvault
