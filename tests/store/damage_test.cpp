// Whatever changes in a store, what is read from it is right or is refused.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <filesystem>
#include <set>

#include "engine/upkeep/check.hpp"
#include "schema/store/query.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/sample_stores.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

/// What each of a reader's functions gives for a trial, as text. One that refuses has no entry.
std::map<std::string, std::string> readings_of(sqlite3* connection, TrialId id) {
  std::map<std::string, std::string> readings;
  const auto read = [&](const std::string& name, const auto& work) {
    StoreReader reader(connection);
    std::string text;
    const auto add = [&](const auto&... values) { ((text += fmt::format("{}|", values)), ...); };
    try {
      const auto trial = reader.trial(id);
      if (!trial || !trial->damage.empty()) return;
      work(reader, *trial, add);
      readings[name] = text;
    } catch (const Error&) {
      return;
    }
  };
  using Info = const TrialInfo&;
  read("trial", [](StoreReader&, Info trial, auto add) {
    add(trial.format, trial.content_hash, trial.ranks.value_or(-1), trial.thread_count(),
        trial.processors.value_or(-1), trial.time_metric, trial.runtime_s, word(trial.call_tree),
        trial.has_trace, trial.importer_version);
  });
  read("threads", [](StoreReader& reader, Info trial, auto add) {
    for (const Thread& one : reader.threads(trial))
      add(one.name, one.rank, one.thread, one.context, word(one.kind), one.device, one.host, word(one.role),
          one.reason);
  });
  read("events", [](StoreReader& reader, Info trial, auto add) {
    for (const Event& one : reader.events(trial))
      add(word(one.kind), one.name, one.function, one.short_name, one.file, one.line, one.module, one.parent,
          one.region, one.activity ? word(*one.activity) : "");
  });
  read("metrics", [](StoreReader& reader, Info trial, auto add) {
    for (const StoredMetric& one : reader.metrics(trial))
      add(one.name, one.unit, one.stored_per_unit, word(one.clock), one.additive, one.total_sum,
          one.total_max);
  });
  read("metadata", [](StoreReader& reader, Info trial, auto add) {
    for (const Metadata& one : reader.metadata(trial)) add(one.key, one.value, one.thread);
  });
  read("notes and gauges", [](StoreReader& reader, Info trial, auto add) {
    for (const Note& one : reader.notes(trial)) add(word(one.severity), one.message);
    for (const Gauge& one : reader.gauges(trial))
      add(one.name, one.owner, one.thread, one.rank, one.ready_tasks);
  });
  read("statistics", [](StoreReader& reader, Info trial, auto add) {
    for (const RegionStatistics& one : reader.region_statistics(trial, 0))
      add(reader.region(one.event).name, one.calls, one.exclusive.sum, one.exclusive.min,
          one.inclusive.stddev);
  });
  for (const std::int64_t event : {1, 3, 5}) {
    read(fmt::format("region {}", event), [&](StoreReader& reader, Info trial, auto add) {
      if (const auto one = reader.region_statistics(trial, 0, event))
        add(one->exclusive.sum, one->inclusive.max);
    });
  }
  for (const std::int64_t owner : {calls_owner, std::int64_t{0}}) {
    read(fmt::format("cells {}", owner), [&](StoreReader& reader, Info trial, auto add) {
      reader.scan(trial, owner, EventKind::region, [&](EventIndex event, const Column& column) {
        add(event, column.size(), column.exclusive[0]);
      });
    });
  }
  read("counters and links", [](StoreReader& reader, Info trial, auto add) {
    add(reader.counters(trial).size());
    scan_timed<Link>(reader, trial, {}, [&](const Link& link) { add(link.bytes); });
  });
  return readings;
}

/// Statements that each change one value, or lose one row: a table's first, and a later one.
std::vector<std::string> all_damages(sqlite3* connection) {
  // How a trial is labelled, which users may change, has no checksum. A changed hash only stops an event from
  // being shared.
  Query columns(connection, R"(
    SELECT t.name, c.name, (SELECT group_concat(name) FROM pragma_table_info(t.name) WHERE pk)
    FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name NOT IN ('tag', 'activity_rule', 'sqlite_sequence') AND c.name NOT IN
      ('application', 'experiment', 'started_at', 'date_source', 'imported_at', 'source', 'description', 'hash')
      AND (t.name, c.name) != ('trial', 'name'))");
  std::set<std::string> damages;
  while (columns.next()) {
    const bool of_blocks = columns.bytes(0) == "stored_block";
    for (const char* which : {"ORDER BY 1 LIMIT 1",
                              of_blocks ? "WHERE kind = 'region' AND owner = 0" : "ORDER BY 1 LIMIT 2, 1"}) {
      const std::string row =
          fmt::format("({1}) IN (SELECT {1} FROM {0} {2})", columns.bytes(0), columns.bytes(2), which);
      damages.insert(fmt::format("DELETE FROM {} WHERE {}", columns.bytes(0), row));
      damages.insert(fmt::format(
          "UPDATE OR IGNORE {0} SET {1} = CASE typeof({1}) WHEN 'text' THEN {1} || 'x' WHEN 'blob' THEN "
          "zeroblob(length({1})) WHEN 'null' THEN 1 ELSE {1} + 64 END WHERE {2}",
          columns.bytes(0), columns.bytes(1), row));
    }
  }
  return {damages.begin(), damages.end()};
}

bool passes_check(sqlite3* connection) {
  StoreReader reader(connection);
  return std::ranges::none_of(
             reader.trials(),
             [&](const TrialInfo& trial) { return check_trial(reader, trial).has_value(); }) &&
         check_file(reader).empty();
}

void expect_right_or_refused(const std::string& path) {
  sqlite3* connection = nullptr;
  sqlite3_open(path.c_str(), &connection);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> closing(connection, sqlite3_close);
  const auto right = readings_of(connection, TrialId{1});
  ASSERT_EQ(right.size(), 13U);
  std::size_t refusals = 0;
  for (const std::string& damage : all_damages(connection)) {
    Query(connection, "BEGIN").run();
    Query(connection, damage).run();
    const auto readings = readings_of(connection, TrialId{1});
    for (const auto& [name, text] : readings) EXPECT_EQ(text, right.at(name)) << name << " after " << damage;
    if (readings.size() < right.size()) {
      ++refusals;
      EXPECT_FALSE(passes_check(connection)) << damage;
    }
    Query(connection, "ROLLBACK").run();
  }
  EXPECT_GT(refusals, 80U);
}

TEST(AnyDamage, InFormat2IsRefusedOrHarmless) {
  const Vault vault;
  store_trial(vault, trial_with_links(), "a/e/n");
  expect_right_or_refused(vault.store());
}

TEST(AnyDamage, InFormat1IsRefusedOrHarmless) {
  const Vault vault;
  expect_right_or_refused(vault.write("perfvault.db", released_store("format-1-rules")));
}

/// The trials that `check` finds damaged.
std::vector<std::int64_t> damaged_trials(const std::string& path) {
  return Store({path}, Access::read).read([&](StoreReader& reader) {
    std::vector<std::int64_t> ids;
    for (const TrialInfo& trial : reader.trials()) {
      if (check_trial(reader, trial)) ids.push_back(number(trial.id));
    }
    return ids;
  });
}

void expect_each_lost_block_found(const Vault& vault, const std::string& sound, const std::string& blocks) {
  write_file(vault.store(), sound);
  const auto found = query(vault, "SELECT id, trial_id, kind FROM stored_block WHERE " + blocks);
  EXPECT_GT(found.size(), 8U);
  for (const Row& block : found) {
    write_file(vault.store(), sound);
    execute(vault.store(), fmt::format("DELETE FROM stored_block WHERE id = {}", block.number("id")));
    Store({vault.store()}, Access::read).read([&](StoreReader& reader) {
      const TrialInfo trial = reader.trials(fmt::format("id = {}", block.number("trial_id"))).at(0);
      EXPECT_TRUE(check_trial(reader, trial)) << block.text("kind");
      EXPECT_THROW(read_packed(reader, trial), DamagedTrial) << block.text("kind");
    });
  }
}

TEST(LostBlock, IsFoundByCheckAndMergeInEitherFormat) {
  const Vault vault;
  store_trial(vault, trial_with_links(), "a/e/links");
  store_trial(vault, trial_with_spreads(), "a/e/spreads");
  expect_each_lost_block_found(vault, read_file(vault.store()), "1");
  expect_each_lost_block_found(vault, released_store("format-1"),
                               "trial_id = 4 OR trial_id = 3 AND kind = 'trace-totals' OR trial_id = 1 AND "
                               "kind IN ('counters', 'overlay', 'totals')");
}

TEST(DamagedFormat1, StaysDamagedAfterTheMigrationAndSparesTheRest) {
  const Vault vault;
  for (const char* damage :
       {"UPDATE trial SET runtime_s = 11 WHERE id = 1", "UPDATE thread SET host = 'x' WHERE id = 1",
        "UPDATE stored_statistics SET exclusive_max = 1 WHERE trial_id = 1",
        "UPDATE stored_metric SET total_sum = 1 WHERE trial_id = 1",
        "UPDATE stored_event SET name = 'x' WHERE name = 'PMPI_Barrier'",
        "DELETE FROM stored_metadata WHERE id >> 32 = 1",
        "DELETE FROM stored_block WHERE trial_id = 1 AND kind = 'region' AND owner = -1",
        "DELETE FROM stored_block WHERE trial_id = 1 AND kind = 'row-checksums'",
        "DELETE FROM stored_block WHERE trial_id = 1 AND kind = 'events'"}) {
    write_file(vault.store(), released_store("format-1-rules"));
    execute(vault.store(), damage);
    EXPECT_THAT(damaged_trials(vault.store()), ::testing::ElementsAre(1)) << damage;
    Store({vault.store()}, Access::write).write([](StoreReader&) {});
    EXPECT_THAT(damaged_trials(vault.store()), ::testing::ElementsAre(1)) << damage;
  }
}

TEST(DamagedStatistics, AreNeverPrintedAsMeasured) {
  const Vault vault;
  store_trial(vault, flat_trial({{"f", {1, 2}}, {"g", {3, 4}}}), "a/e/1");
  store_trial(vault, flat_trial({{"f", {1, 3}}, {"g", {3, 4}}}), "a/e/2", {}, "2025-03-02");
  execute(vault.store(),
          "UPDATE stored_statistics SET exclusive_sum = 2 * exclusive_sum, exclusive_max = 9e6 WHERE "
          "trial_id = 2");
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"top", "@2"}, {"compare", "@1", "@2"}, {"history", "a/e", "--event", "f"}}) {
    const Outcome outcome = vault.run(command);
    EXPECT_EQ(outcome.status, 1) << command[0];
    EXPECT_THAT(outcome.err, HasSubstr("a/e/2 (@2) is damaged")) << command[0];
  }
}

TEST(DamagedName, SpoilsOnlyItsTrialsAndTheirValuesCanBeRescued) {
  const Vault vault;
  store_trial(vault, flat_trial({{"shared", {1, 2}}, {"other", {3, 4}}}), "a/e/1");
  store_trial(vault, flat_trial({{"shared", {5, 6}}}), "a/e/2");
  store_trial(vault, flat_trial({{"other", {7, 8}}}), "a/f/spared");
  execute(vault.store(), "UPDATE stored_event SET name = 'sharel' WHERE name = 'shared'");
  store_trial(vault, flat_trial({{"shared", {9, 9}}}), "a/g/later");
  EXPECT_THAT(damaged_trials(vault.store()), ::testing::ElementsAre(1, 2));
  EXPECT_EQ(vault.run({"top", "@1"}).status, 1);
  EXPECT_THAT(vault.output({"top", "@3"}), HasSubstr("other"));
  EXPECT_THAT(vault.output({"history", "a/g", "--event", "shared"}), HasSubstr("later"));

  const Outcome refused = vault.run({"merge", "--db", "new.db", vault.store()});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, HasSubstr("--accept-damaged-names"));
  const Outcome rescued = vault.run({"merge", "--db", "new.db", vault.store(), "--accept-damaged-names"});
  EXPECT_EQ(rescued.status, 0);
  EXPECT_THAT(rescued.err, HasSubstr("'sharel'"));
  std::filesystem::rename(vault.path("new.db"), vault.store());
  EXPECT_EQ(query(vault, "SELECT sum(exclusive) AS s FROM measurement").at(0).number("s"), 10 + 11 + 15 + 18);
  EXPECT_THAT(damaged_trials(vault.store()), ::testing::IsEmpty());
}

}  // namespace
}  // namespace perfvault::testing
