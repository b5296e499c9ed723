#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <set>

#include "schema/base/temporary.hpp"
#include "schema/store/database.hpp"

namespace perfvault::gpu {

/// An SQLite file that others wrote, plain or compressed. It is neither changed nor locked, and none of the
/// SQL in it runs: views, triggers, virtual tables and computed columns count as absent.
class ForeignDatabase {
 public:
  explicit ForeignDatabase(const std::string& path);
  ~ForeignDatabase();

  const std::set<std::string>& tables() const { return tables_; }
  /// Visits a table's rows, if it is there. An absent column is NULL.
  void scan(const std::string& table, std::initializer_list<std::string_view> columns,
            const std::function<void(const Query& row)>& visit) const;

 private:
  std::optional<TemporaryFolder> unzipped_;
  std::unique_ptr<Database> database_;
  std::set<std::string> tables_;
};

}  // namespace perfvault::gpu
