// Every release must read the stores in tests/stores/ as they are. The README there says what made them, and
// the values here come from those inputs.
#include <gmock/gmock.h>
#include <sqlite3.h>

#include "schema/store/query.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/sample_stores.hpp"

namespace perfvault::testing {
namespace {

void expect_format_1_values(const Vault& vault) {
  const std::string sea_ice = "trial_id = 2 AND metric = 'TIME' AND event GLOB '*void sea_ice*' ";
  const std::vector<std::pair<std::string, double>> expected{
      {"count(*) FROM trial WHERE experiment = 'simulated'", 4},
      {"runtime_s FROM trial WHERE name = '4' AND started_at = '2025-03-03T10:00:00Z' AND processors = 4",
       476.898876},
      {"sum(exclusive) FROM measurement WHERE trial_id = 2 AND metric = 'TIME'", 1907.594359},
      {"sum(exclusive_sum) FROM profile WHERE trial_id = 2 AND metric = 'PAPI_TOT_INS'", 7036339880400},
      {"exclusive_min FROM profile WHERE " + sea_ice, 34.811044},
      {"inclusive FROM path_measurement JOIN thread t ON t.id = thread_id WHERE rank = 3 AND calls = 2000 "
       "AND path_measurement." +
           sea_ice,
       96.737783},
      {"exclusive FROM overlay_measurement WHERE trial_id = 2 AND metric = 'TIME'", 0.2500005},
      {"sum_squares FROM counter WHERE trial_id = 2 AND name = 'Message size' AND samples = 3", 74},
      {"count(*) FROM trial_event WHERE groups = 'TAU_PARAM'", 2},
      {"number FROM metadata WHERE trial_id = 2 AND key = 'Time steps'", 2000},
      {"count(*) FROM metadata WHERE trial_id = 2 AND key = 'Hostname' AND thread_id IS NOT NULL", 4},
      {"number FROM metadata JOIN thread t ON t.id = thread_id WHERE key = 'pid' AND rank = 3", 4109},
      {"number FROM tag WHERE trial_id = 1 AND key = 'mesh'", 1e6},
      {"calls FROM profile WHERE event = 'potrf'", 2 * 750},
      {"sum(duration_ns) FROM trace WHERE event = 'gemm'", 2 * 2250 * 600'000.0},
      {"max(value) FROM gauge WHERE ready_tasks", 2},
      {"inclusive_sum FROM profile WHERE event = 'f1'", 5}};
  for (const auto& [sql, value] : expected) {
    EXPECT_NEAR(query(vault, "SELECT (SELECT " + sql + ") AS x").at(0).number("x"), value, value * 1e-12)
        << sql;
  }
  const Row worker = rows(vault, {"timeline", "@3", "--from", "0.5", "--to", "2.5"}).at(1);
  EXPECT_NEAR(worker.number("working_s"), 2000 * 0.6e-3, 1e-9);
  EXPECT_NEAR(worker.number("idle_s"), 2000 * 0.3e-3, 1e-9);
  vault.output({"timeline", "@3", "--chart", "lanes.png"});
  vault.output({"check"});
}

/// Checks the store as it is, and again once a write has brought it up to date.
void read_then_write(const std::string& name, void (*expect_values)(const Vault&)) {
  const Vault vault;
  const std::string stored = released_store(name);
  write_file(vault.store(), stored);
  expect_values(vault);
  EXPECT_EQ(vault.run({"tag", "@99", "written=no"}).status, 1);
  EXPECT_TRUE(read_file(vault.store()) == stored) << "neither reading nor a refused write changes it";

  vault.output({"merge", "--db", "merged.db", vault.store()});
  vault.output({"tag", "@4", "written=yes"});
  EXPECT_EQ(query(vault, "SELECT * FROM pragma_user_version").at(0).number("user_version"),
            std::ssize(migrations()));
  expect_values(vault);

  write_file(vault.store(), read_file(vault.path("merged.db")));
  expect_values(vault);
}

TEST(ReleasedStores, Format1) { read_then_write("format-1", expect_format_1_values); }

/// The one value of each query, through the extension and on a connection that cannot write.
std::vector<std::string> through_the_extension(const std::string& path,
                                               const std::vector<std::string>& queries) {
  sqlite3* connection = nullptr;
  sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READONLY, nullptr);
  sqlite3_enable_load_extension(connection, 1);
  EXPECT_EQ(sqlite3_load_extension(connection, build_path("perfvault.so").c_str(), nullptr, nullptr),
            SQLITE_OK);
  std::vector<std::string> values;
  for (const std::string& sql : queries) {
    Query query(connection, "SELECT " + sql);
    values.push_back(query.next() ? query.text(0) : "no row");
  }
  EXPECT_EQ(sqlite3_close(connection), SQLITE_OK);
  return values;
}

/// Beside each is what release 1 gave.
void expect_corrections(const Vault& vault) {
  const std::vector<std::pair<std::string, std::string>> expected{
      {"processors FROM trial WHERE name = 'hybrid'", "2"},  // 4
      {"group_concat(is_processor || role) FROM thread WHERE trial_id = 1 AND rank = 0",
       "1processor,0helper"},  // both
      {"count(reason) FROM thread WHERE trial_id = 1", "2"},
      {"is_processor FROM thread WHERE trial_id = 3", "1"},  // 0
      {"runtime_s || ' ' || time_metric FROM trial WHERE name = 'clock'",
       "3.0 PAPI_NATIVE_perf::TASK-CLOCK"},                                         // NULL
      {"exclusive_sum || ' ' || unit FROM profile WHERE trial_id = 2", "5.0 s"},    // 5e9 count
      {"max(exclusive) FROM measurement WHERE trial_id = 2", "3.0"},                // 3e9
      {"short_name FROM profile WHERE event GLOB 'void step*'", "step._omp_fn.0"},  // the full name
      {"module FROM event WHERE name GLOB 'read *'", "libc.so.6"},
      {"round(load_balance, 4) FROM imbalance('@1') WHERE category = 'Kernel Computation'",
       "0.8333"},  // 0.4167
      {"count(*) FROM activity_rule", "0"},
      {"count(*) FROM tag WHERE key = 'kept'", "4"}};
  std::vector<std::string> queries, values;
  std::string as_one;
  for (const auto& [sql, value] : expected) {
    queries.push_back(sql);
    values.push_back(value);
    as_one +=
        (as_one.empty() ? "SELECT " : " UNION ALL SELECT ") + ("CAST((SELECT " + sql + ") AS TEXT) AS x");
  }
  EXPECT_EQ(through_the_extension(vault.store(), queries), values);
  std::vector<std::string> from_the_program;
  for (const Row& row : query(vault, as_one)) from_the_program.push_back(row.text("x"));
  EXPECT_EQ(from_the_program, values);
  EXPECT_EQ(rows(vault, {"list"}).at(0).number("processors"), 2);
  vault.output({"check"});
}

TEST(ReleasedStores, Format1GetsTodaysRules) { read_then_write("format-1-rules", expect_corrections); }

TEST(ReleasedStores, AnUpgradeSaysSoOnce) {
  const Vault vault;
  write_file(vault.store(), released_store("format-1-rules"));
  const Outcome first = vault.run({"upgrade"});
  EXPECT_THAT(first.out, ::testing::HasSubstr("4 trials up to date"));
  EXPECT_THAT(first.err, ::testing::HasSubstr("from format 1"));
  const std::string upgraded = read_file(vault.store());
  EXPECT_EQ(vault.run({"upgrade"}).err, "");
  EXPECT_TRUE(read_file(vault.store()) == upgraded);
}

TEST(ReleasedStores, ALargeOneOfFormat1SaysThatItIsVerifiedInPart) {
  const Vault vault;
  write_file(vault.store(), released_store("format-1"));
  copy_format_1_trial(vault.store(), 2, 2000);
  std::vector<std::string> notes;
  Store store({.path = vault.store(), .notify = [&](const std::string& note) { notes.push_back(note); }},
              Access::read);
  const auto read_a_region = [&](const char* trials) {
    store.read([&](StoreReader& reader) {
      for (const TrialInfo& trial : reader.trials(trials)) EXPECT_TRUE(reader.region_statistics(trial, 0, 1));
    });
  };
  read_a_region("application = 'copies' LIMIT 100");
  EXPECT_THAT(notes, ::testing::IsEmpty());
  read_a_region("application = 'copies'");
  EXPECT_THAT(notes, ::testing::ElementsAre(::testing::HasSubstr("only in part")));
}

template <class Row>
std::vector<Row> all_timed(StoreReader& reader, const TrialInfo& trial) {
  std::vector<Row> rows;
  scan_timed<Row>(reader, trial, {}, [&](const Row& row) { rows.push_back(row); });
  return rows;
}

void expect_format_2_values(const Vault& vault) {
  Store({vault.store()}, Access::read).read([](StoreReader& reader) {
    const TrialInfo linked = reader.trials("name = 'links'").at(0);
    constexpr std::int64_t second = 1'000'000'000;
    EXPECT_EQ(read_communicators(reader, linked), (std::vector<Communicator>{{"reversed", {1, 0}}}));
    EXPECT_EQ(all_timed<Link>(reader, linked),
              (std::vector<Link>{{{0, 10, 20, 0, 0}, {1, 5, 30, 0, 0}, LinkKind::message, 4096, 17, 0},
                                 {{1, 40, 45, 0, 0}, {2, 100, 2 * second, 2, 2}, LinkKind::launch}}));
    EXPECT_EQ(all_timed<Collective>(reader, linked).at(1),
              (Collective{{1, second, 4 * second, 1, 1}, CollectiveKind::all_reduce, 0}));
    EXPECT_EQ(all_timed<DeviceInterval>(reader, linked).at(1),
              (DeviceInterval{2, second, second + 50, 2, DeviceWork::copy, 64}));
    EXPECT_EQ(reader.threads(linked).at(2).role, ThreadRole::gpu_stream);
    EXPECT_EQ(reader.events(linked).at(0).module, "libsolver.so");
    EXPECT_EQ(reader.events(linked).at(1).activity, Activity::communication);
    EXPECT_EQ(reader.metrics(linked).at(0).description, "Simulated time");

    const RankSpread io = reader.spreads(reader.trials("name = 'spreads'").at(0), 0).at(1);
    EXPECT_EQ(io.ranks, 3);
    EXPECT_THAT((std::vector{io.inclusive.min, io.inclusive.mean, io.inclusive.max}),
                ::testing::ElementsAre(1, 2, 3));
  });
  // The fourth rank has no `io`, and so counts as 0.
  const Row io = query(vault, "SELECT * FROM profile JOIN trial ON id = trial_id WHERE event = 'io'").at(0);
  EXPECT_TRUE(io.is_null("threads") && io.is_null("exclusive_max"));
  for (const auto& [key, value] : std::map<std::string, double>{{"ranks", 4},
                                                                {"runtime_s", 13},
                                                                {"inclusive_min", 0},
                                                                {"inclusive_mean", 1.5},
                                                                {"inclusive_max", 3}}) {
    EXPECT_EQ(io.number(key), value) << key;
  }
  vault.output({"check"});
}

TEST(ReleasedStores, TodaysWriterKeepsAllOfFormat2) {
  const Vault vault;
  store_trial(vault, trial_with_links(), "solver/simulated/links");
  store_trial(vault, trial_with_spreads(), "solver/simulated/spreads");
  expect_format_2_values(vault);
}

TEST(Descriptions, AMetricOfOneNameKeepsEachTrialsOwn) {
  const Vault vault;
  for (const std::string description : {"", "Wall-clock time", "CPU time"}) {
    Trial trial = flat_trial({{"solve", {1}}});
    trial.metrics[0].metric.description = description;
    store_trial(vault, std::move(trial), "solver/runs/run " + std::to_string(description.size()));
  }
  const std::vector<Row> all = query(vault, "SELECT description FROM trial_metric ORDER BY trial_id");
  EXPECT_TRUE(all.at(0).is_null("description"));
  EXPECT_EQ(all.at(2).text("description"), "CPU time");
  for (const char* trial : {"@1", "@3"})
    EXPECT_THAT(vault.output({"show", trial}), ::testing::Not(::testing::HasSubstr("Wall-clock"))) << trial;
}

TEST(ReleasedStores, Format2) {
  read_then_write("format-2", [](const Vault& vault) {
    expect_format_2_values(vault);
    EXPECT_EQ(query(vault, "SELECT processors FROM trial WHERE name = 'hybrid'").at(0).number("processors"),
              2);
    EXPECT_EQ(query(vault, "SELECT * FROM activity_rule").at(0).text("pattern"), "^spin");
  });
}

}  // namespace
}  // namespace perfvault::testing
