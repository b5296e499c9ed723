#include "schema/store/query.hpp"

#include "schema/store/sqlite_api.hpp"

namespace perfvault {
namespace {

/// SQLite would bind a null pointer as NULL.
const char* start_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

}  // namespace

Query::Query(sqlite3* connection, std::string_view sql) : connection_(connection) {
  check(sqlite3_prepare_v2(connection, start_of(sql), static_cast<int>(sql.size()), &statement_, nullptr));
}

Query::~Query() { sqlite3_finalize(statement_); }

void Query::check(int result) const {
  if (result != SQLITE_OK) throw SqliteError(sqlite3_errmsg(connection_), result);
}

bool Query::next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
  return result == SQLITE_ROW;
}

void Query::reset() { sqlite3_reset(statement_); }

bool Query::is_null(int column) const { return sqlite3_column_type(statement_, column) == SQLITE_NULL; }
std::int64_t Query::integer(int column) const { return sqlite3_column_int64(statement_, column); }
double Query::real(int column) const {
  return is_null(column) ? unknown : sqlite3_column_double(statement_, column);
}

std::optional<std::int64_t> Query::optional_integer(int column) const {
  return is_null(column) ? std::nullopt : std::optional(integer(column));
}

std::string_view Query::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Query::bind(int position, std::nullopt_t) { check(sqlite3_bind_null(statement_, position)); }
void Query::bind(int position, std::int64_t value) { check(sqlite3_bind_int64(statement_, position, value)); }
void Query::bind(int position, double value) { check(sqlite3_bind_double(statement_, position, value)); }

void Query::bind(int position, std::string_view value) {
  check(sqlite3_bind_text64(statement_, position, start_of(value), value.size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8));
}

void Query::bind(int position, Blob value) {
  check(sqlite3_bind_blob64(statement_, position, start_of(value.bytes), value.bytes.size(), SQLITE_STATIC));
}

void Query::bind(int position, KeptText value) {
  check(sqlite3_bind_text64(statement_, position, start_of(value.text), value.text.size(), SQLITE_STATIC,
                            SQLITE_UTF8));
}

}  // namespace perfvault
