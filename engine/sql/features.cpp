#include "engine/sql/aggregates.hpp"
#include "engine/sql/analysis_tables.hpp"
#include "engine/sql/profile_tables.hpp"
#include "engine/sql/sql.hpp"
#include "engine/sql/trace_tables.hpp"

namespace perfvault {

void add_sql_features(sqlite3* connection) {
  for (auto tables : {analysis_tables, profile_tables, trace_tables}) {
    for (VirtualTable& table : tables()) add_virtual_table(connection, std::move(table));
  }
  add_aggregates(connection);
}

}  // namespace perfvault
