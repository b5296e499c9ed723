#include "engine/profile/cell_rows.hpp"

#include <fmt/core.h>

#include "engine/sql/sql.hpp"
#include "schema/store/query.hpp"

namespace perfvault {

void cell_rows(StoreReader& reader, const std::vector<TrialInfo>& trials, EventKind kind,
               const std::function<void(const Table&)>& take) {
  constexpr std::size_t rows_at_once = 10'000;
  add_sql_features(reader.connection());
  Query query(
      reader.connection(),
      fmt::format(
          "SELECT m.trial_id, ?2 AS trial, t.name AS thread, t.rank, t.thread AS thread_number, m.event, "
          "m.metric, m.unit, m.calls, m.exclusive, m.inclusive "
          "FROM {}measurement m LEFT JOIN thread t ON t.id = m.thread_id WHERE m.trial_id = ?1",
          kind == EventKind::region ? "" : std::string(word(kind)) + "_"));
  Table table{fields_of(query)};
  for (const TrialInfo& trial : trials) {
    for (query.with(trial.id, trial.name); query.next();) {
      table.rows.push_back(row_of(query));
      if (table.rows.size() < rows_at_once) continue;
      take(table);
      table.rows.clear();
    }
  }
  take(table);
}

}  // namespace perfvault
