#include "schema/store/upkeep.hpp"

#include <fmt/core.h>

#include <unordered_set>

#include "schema/store/query.hpp"
#include "schema/store/trial_writer.hpp"

namespace perfvault {
namespace {

void remove_unused_events(StoreReader& store) {
  std::unordered_set<std::int64_t> unused;
  for (Query all(store.connection(), "SELECT id FROM stored_event"); all.next();)
    unused.insert(all.integer(0));
  for (const TrialInfo& trial : store.trials()) {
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

void remove_tag(StoreReader& store, TrialId trial, std::string_view key) {
  Query(store.connection(), "DELETE FROM tag WHERE trial_id = ? AND key = ?").with(trial, key).run();
}

void rename_trial(StoreReader& store, const TrialInfo& renamed) {
  check_trial_names(renamed);
  Query(store.connection(), "UPDATE trial SET application = ?, experiment = ?, name = ? WHERE id = ?")
      .with(renamed.application, renamed.experiment, renamed.name, renamed.id)
      .run();
}

void remove_trials(StoreReader& store, const std::vector<TrialInfo>& trials) {
  for (const std::string_view table : {"stored_block", "stored_gauge", "import_note", "tag",
                                       "stored_statistics", "stored_metric", "thread", "trial"}) {
    Query erase(store.connection(),
                fmt::format("DELETE FROM {} WHERE {} = ?", table, table == "trial" ? "id" : "trial_id"));
    for (const TrialInfo& trial : trials) erase.with(trial.id).run();
  }
  Query erase_metadata(store.connection(),
                       "DELETE FROM stored_metadata WHERE id >= ?1 << 32 AND id < (?1 + 1) << 32");
  for (const TrialInfo& trial : trials) erase_metadata.with(trial.id).run();
  Query(store.connection(), "DELETE FROM metric WHERE id NOT IN (SELECT metric_id FROM stored_metric)").run();
  Query(store.connection(), "DELETE FROM stored_key WHERE id NOT IN (SELECT key_id FROM stored_metadata)")
      .run();
  remove_unused_events(store);
}

}  // namespace perfvault
