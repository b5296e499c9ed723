#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "engine/nearest_names.hpp"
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

std::vector<std::string> known_names(sqlite3* connection, bool columns) {
  const std::string tables =
      "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 's[qt]*_*' "
      "UNION SELECT name FROM pragma_module_list WHERE name NOT GLOB '[fr]t[sr]*' AND name NOT GLOB "
      "'pragma_*'";
  Query query(connection,
              columns ? "SELECT c.name FROM (" + tables + ") t, pragma_table_info(t.name) c" : tables);
  std::vector<std::string> names;
  while (query.next()) names.push_back(query.text(0));
  return names;
}

std::string explain(sqlite3* connection, const SqliteError& error) {
  std::string message = error.what();
  if (error.code == SQLITE_AUTH || error.code == SQLITE_READONLY || message.starts_with("not authorized")) {
    return read_only_message;
  }
  const bool is_column = message.starts_with("no such column: ");
  if (!is_column && !message.starts_with("no such table: ")) return message;
  return message +
         did_you_mean(message.substr(message.find_last_of(" .") + 1), known_names(connection, is_column));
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

Table run_query(StoreReader& reader, std::string_view sql) {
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
    Table table{fields_of(query)};
    while (query.next()) table.rows.push_back(row_of(query));
    return table;
  } catch (const SqliteError& error) {
    if (error.code != SQLITE_ERROR && error.code != SQLITE_AUTH && error.code != SQLITE_READONLY) throw;
    throw Error(explain(connection, error));
  }
}

}  // namespace perfvault
