#pragma once

#include <memory>
#include <string>

#include "schema/store/query.hpp"

namespace perfvault {

/// An open SQLite connection. It fails with SqliteError.
class Database {
 public:
  /// The flags and the file system's name are those of sqlite3_open_v2.
  Database(const std::string& name, int flags, const std::string& vfs = {});

  sqlite3* connection() const { return connection_.get(); }
  /// Runs any number of statements.
  void run(const std::string& sql) const;

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

/// Is rolled back unless it is committed.
class Transaction {
 public:
  explicit Transaction(const Database& database, bool locks_for_writing = false);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit() const { database_.run("COMMIT"); }

 private:
  const Database& database_;
};

}  // namespace perfvault
