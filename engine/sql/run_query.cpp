#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstring>

#include "engine/nearest_names.hpp"
#include "engine/registry/analysis.hpp"
#include "engine/sql/sql.hpp"
#include "schema/base/text.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

constexpr const char* read_only_message = "sql only reads: it cannot write, attach or load anything";

/// What a read-only statement could still do: reach another file, run other code, or change a setting.
int authorise(void*, int action, const char* first, const char* second, const char*, const char*) {
  constexpr std::array<std::string_view, 8> listings{"table_info",    "table_xinfo", "table_list",
                                                     "index_list",    "index_info",  "foreign_key_list",
                                                     "function_list", "module_list"};
  constexpr std::array<std::string_view, 5> figures{"application_id", "user_version", "page_count",
                                                    "page_size", "freelist_count"};
  const auto among = [](const auto& names, const char* name) {
    return std::find(names.begin(), names.end(), lower_case(name)) != names.end();
  };
  switch (action) {
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
      return SQLITE_DENY;
    case SQLITE_PRAGMA:
      return among(listings, first) || (among(figures, first) && second == nullptr) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_FUNCTION:
      return among(std::array{"load_extension", "fts3_tokenizer"}, second) ? SQLITE_DENY : SQLITE_OK;
    default:
      return SQLITE_OK;
  }
}

class Authoriser {
 public:
  explicit Authoriser(sqlite3* connection) : connection_(connection) {
    sqlite3_set_authorizer(connection, authorise, nullptr);
  }
  Authoriser(const Authoriser&) = delete;
  Authoriser& operator=(const Authoriser&) = delete;
  ~Authoriser() { sqlite3_set_authorizer(connection_, nullptr, nullptr); }

 private:
  sqlite3* connection_;
};

constexpr const char* public_tables =
    "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' AND name "
    "NOT GLOB 'stored_*' "
    "UNION SELECT name FROM pragma_module_list WHERE name NOT GLOB '[fr]t[sr]*' AND name NOT GLOB 'pragma_*' "
    "AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'stored_*' AND name <> 'dbstat'";

bool mentions(std::string_view sql, std::string_view name) {
  const auto is_in_a_name = [&](std::size_t at) {
    return at < sql.size() && (std::isalnum(static_cast<unsigned char>(sql[at])) != 0 || sql[at] == '_');
  };
  for (std::size_t at = sql.find(name); at != std::string_view::npos; at = sql.find(name, at + 1)) {
    if (!is_in_a_name(at - 1) && !is_in_a_name(at + name.size())) return true;
  }
  return false;
}

/// The tables that have a column of this very name, or else the nearest names in the tables of the query.
std::string advice_on_column(sqlite3* connection, const std::string& typed, const std::string& sql) {
  constexpr std::size_t most_tables = 6;
  std::vector<std::string> tables, names;
  Query query(connection,
              fmt::format("SELECT t.name, c.name FROM ({}) t, pragma_table_info(t.name) c", public_tables));
  while (query.next()) {
    const bool is_named = mentions(sql, query.bytes(0));
    if (query.bytes(1) == typed) {
      tables.insert(is_named ? tables.begin() : tables.end(), query.text(0));
    } else if (is_named) {
      names.push_back(query.text(1));
    }
  }
  if (tables.empty()) return did_you_mean(typed, names);
  // The analyses are many, and would push the tables of measurements off the list.
  std::stable_partition(tables.begin(), tables.end(), [&](const std::string& table) {
    return mentions(sql, table) || std::ranges::none_of(all_analyses(), [&](const Analysis& analysis) {
             return std::ranges::find(analysis.views, table, &AnalysisView::name) != analysis.views.end();
           });
  });
  const std::size_t more = tables.size() - std::min(tables.size(), most_tables);
  tables.resize(tables.size() - more);
  return fmt::format("; there is one in {}{}", join(tables, ", "),
                     more > 0 ? " and " + counted(more, "more table") : "");
}

std::string explain(sqlite3* connection, const SqliteError& error, std::string_view sql) {
  std::string message = error.what();
  if (error.code == SQLITE_AUTH || error.code == SQLITE_READONLY || message.starts_with("not authorized")) {
    return read_only_message;
  }
  const std::string typed = lower_case(message.substr(message.find_last_of(" .") + 1));
  if (message.starts_with("no such column: "))
    return message + advice_on_column(connection, typed, lower_case(sql));
  if (message.starts_with("no such table: ")) message += did_you_mean(typed, public_table_names(connection));
  return message;
}

Value value_of(const Query& row, int column) {
  switch (sqlite3_column_type(row.statement(), column)) {
    case SQLITE_INTEGER:
      return row.integer(column);
    case SQLITE_FLOAT:
      return row.real(column);
    case SQLITE_TEXT:
      return row.text(column);
    case SQLITE_NULL:
      return {};
    default:
      break;
  }
  std::string hexadecimal;
  for (const char byte : row.bytes(column))
    hexadecimal += fmt::format("{:02x}", static_cast<unsigned char>(byte));
  return hexadecimal;
}

}  // namespace

std::vector<std::string> public_table_names(sqlite3* connection) {
  std::vector<std::string> names;
  for (Query query(connection, public_tables); query.next();) names.push_back(query.text(0));
  return names;
}

std::vector<Field> fields_of(const Query& query) {
  std::vector<Field> fields;
  std::map<std::string, int> uses;
  for (int column = 0; column < sqlite3_column_count(query.statement()); ++column) {
    const std::string name = sqlite3_column_name(query.statement(), column);
    const int use = uses[name]++;
    fields.push_back({use == 0 ? name : fmt::format("{}:{}", name, use), name});
  }
  return fields;
}

std::vector<Value> row_of(const Query& query) {
  std::vector<Value> row(static_cast<std::size_t>(sqlite3_column_count(query.statement())));
  for (std::size_t column = 0; column < row.size(); ++column)
    row[column] = value_of(query, static_cast<int>(column));
  return row;
}

void run_query(StoreReader& reader, std::string_view sql,
               const std::function<void(std::vector<Field>)>& start,
               const std::function<void(std::vector<Value>)>& add,
               const std::function<void(Query&)>& prepare) {
  sqlite3* connection = reader.connection();
  add_sql_features(connection);
  const Authoriser authoriser(connection);
  try {
    Query query(connection, sql);
    if (query.statement() == nullptr)
      throw UsageError("the query is empty; give it as an argument or on standard input");
    if (sqlite3_stmt_readonly(query.statement()) == 0) throw Error(read_only_message);
    if (Query(connection, sql.substr(std::strlen(sqlite3_sql(query.statement())))).statement() != nullptr) {
      throw Error("sql runs one statement at a time; join them with UNION ALL, or run it again");
    }
    if (prepare) prepare(query);
    start(fields_of(query));
    while (query.next()) add(row_of(query));
  } catch (const SqliteError& error) {
    if (error.code != SQLITE_ERROR && error.code != SQLITE_AUTH && error.code != SQLITE_READONLY) throw;
    throw Error(explain(connection, error, sql));
  }
}

}  // namespace perfvault
