#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "schema/base/error.hpp"
#include "schema/model.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace perfvault {

class SqliteError : public Error {
 public:
  SqliteError(const std::string& message, int result_code) : Error(message), code(result_code) {}
  int code;
};

/// Parameters that are not copied, and so must outlive the statement's run.
struct Blob {
  std::string_view bytes;
};
struct KeptText {
  std::string_view text;
};

/// A prepared statement on a borrowed connection. It also works inside the loadable
/// extension, where every call must go through the host's SQLite. `unknown` is NULL in both directions.
class Query {
 public:
  Query(sqlite3* connection, std::string_view sql);
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  /// Starts again with these parameters.
  template <class... Values>
  Query& with(const Values&... values) {
    reset();
    int position = 0;
    (bind(++position, values), ...);
    return *this;
  }
  /// Steps to the next row, if there is one.
  bool next();
  void run() {
    while (next()) continue;
  }
  void reset();

  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::optional<std::int64_t> optional_integer(int column) const;
  double real(int column) const;
  /// Of a text or a blob; valid until the next step.
  std::string_view bytes(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }

  void bind(int position, std::nullopt_t);
  void bind(int position, std::int64_t value);
  void bind(int position, double value);
  void bind(int position, std::string_view value);
  void bind(int position, Blob value);
  void bind(int position, KeptText value);
  void bind(int position, TrialId id) { bind(position, number(id)); }
  template <std::integral Integer>
  void bind(int position, Integer value) {
    bind(position, static_cast<std::int64_t>(value));
  }
  template <class Value>
  void bind(int position, const std::optional<Value>& value) {
    value ? bind(position, *value) : bind(position, std::nullopt);
  }

  sqlite3_stmt* statement() const { return statement_; }

 private:
  void check(int result) const;

  sqlite3* connection_;
  sqlite3_stmt* statement_ = nullptr;
};

}  // namespace perfvault
