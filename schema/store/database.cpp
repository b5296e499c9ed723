#include "schema/store/database.hpp"

#include <sqlite3.h>

namespace perfvault {

Database::Database(const std::string& name, int flags, const std::string& vfs)
    : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &opened, flags, vfs.empty() ? nullptr : vfs.c_str());
  connection_.reset(opened);  // also after a failure
  if (result != SQLITE_OK) throw SqliteError(sqlite3_errmsg(opened), result);
}

void Database::run(const std::string& sql) const {
  if (sqlite3_exec(connection(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    throw SqliteError(sqlite3_errmsg(connection()), sqlite3_extended_errcode(connection()));
}

Transaction::Transaction(const Database& database, bool locks_for_writing) : database_(database) {
  database_.run(locks_for_writing ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (sqlite3_get_autocommit(database_.connection()) == 0)
    sqlite3_exec(database_.connection(), "ROLLBACK", nullptr, nullptr, nullptr);
}

}  // namespace perfvault
