#include "schema/store/upkeep.hpp"

#include <fmt/core.h>

#include <set>
#include <unordered_set>

#include "schema/store/row_writer.hpp"
#include "schema/store/trial_writer.hpp"
#include "schema/store/user_rules.hpp"

namespace perfvault {
namespace {

void remove_unused_events(StoreReader& store) {
  std::unordered_set<std::int64_t> unused;
  for (Query all(store.connection(), "SELECT id FROM stored_event"); all.next();)
    unused.insert(all.integer(0));
  for (const TrialInfo& trial : store.rows().trials("1", {})) {
    try {
      for (const std::int64_t id : store.event_list(trial).ids) unused.erase(id);
    } catch (const DamagedBlock&) {
      return;  // that trial's statistics may need any of them
    }
    if (unused.empty()) return;
  }
  Query erase(store.connection(), "DELETE FROM stored_event WHERE id = ?");
  for (const std::int64_t id : unused) erase.with(id).run();
}

}  // namespace

std::vector<TrialId> lost_trials(StoreReader& store) {
  std::set<TrialId> lost;
  for (const TrialTable& table : trial_tables) {
    if (table.since_format > store.rows().format()) continue;
    Query query(store.connection(),
                fmt::format("SELECT DISTINCT {0} FROM main.{1} WHERE {0} NOT IN (SELECT id FROM main.trial)",
                            table.trial_id, table.name));
    while (query.next()) lost.insert(TrialId{query.integer(0)});
  }
  return {lost.begin(), lost.end()};
}

void remove_tag(StoreReader& store, TrialId trial, std::string_view key) {
  Query(store.connection(), "DELETE FROM tag WHERE trial_id = ? AND key = ?").with(trial, key).run();
}

std::size_t rename_trial(StoreReader& store, const TrialInfo& renamed) {
  check_trial_names(renamed);
  const std::string before = store.rows().trial(renamed.id).value_or(renamed).application;
  Query(store.connection(), "UPDATE trial SET application = ?, experiment = ?, name = ? WHERE id = ?")
      .with(renamed.application, renamed.experiment, renamed.name, renamed.id)
      .run();
  if (before == renamed.application) return 0;
  const std::size_t gained = copy_user_rules(store, user_rules(store), before, renamed.application);
  Query(store.connection(),
        "DELETE FROM activity_rule WHERE application = ?1 AND NOT EXISTS (SELECT 1 FROM trial WHERE "
        "application = ?1)")
      .with(before)
      .run();
  return gained;
}

void remove_trials(StoreReader& store, const std::vector<TrialInfo>& trials) {
  for (const TrialInfo& trial : trials) remove_own_rows(store, trial.id);
  remove_unused_rows(store);
}

void remove_own_rows(StoreReader& store, TrialId trial) {
  for (const TrialTable& table : trial_tables)
    Query(store.connection(), fmt::format("DELETE FROM {} WHERE {}", table.name, table.of_trial))
        .with(trial)
        .run();
}

void remove_unused_rows(StoreReader& store) {
  remove_unused_metrics(store.rows());
  Query(store.connection(), "DELETE FROM stored_key WHERE id NOT IN (SELECT key_id FROM stored_metadata)")
      .run();
  remove_unused_events(store);
  store.forget();
}

}  // namespace perfvault
