#include "engine/sql/aggregates.hpp"
#include "engine/sql/analysis_tables.hpp"
#include "engine/sql/lake/lake_tables.hpp"
#include "engine/sql/message_table.hpp"
#include "engine/sql/metadata_table.hpp"
#include "engine/sql/profile_tables.hpp"
#include "engine/sql/sql.hpp"
#include "engine/sql/trace_tables.hpp"
#include "schema/store/current_views.hpp"

namespace perfvault {

void add_sql_features(sqlite3* connection) {
  add_current_views(connection);
  for (auto tables : {analysis_tables, profile_tables, trace_tables}) {
    for (VirtualTable& table : tables()) add_virtual_table(connection, std::move(table));
  }
  for (auto table : {message_table, lake_columns_table, series_changes_table, date_span_table})
    add_virtual_table(connection, table());
  add_metadata_table(connection);
  add_aggregates(connection);
}

}  // namespace perfvault
