#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>

#include "examples/simulate/simulation.hpp"
#include "schema/base/dates.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

/// What stands between each `open` and the next `close`.
std::vector<std::string> spans(const std::string& text, const std::string& open, const std::string& close) {
  std::vector<std::string> found;
  for (std::size_t at = text.find(open); at != std::string::npos; at = text.find(open, at + close.size())) {
    const std::size_t first = at + open.size();
    at = text.find(close, first);
    found.push_back(text.substr(first, at - first));
  }
  return found;
}

class Sql : public ::testing::Test {
 protected:
  void SetUp() override {
    Trial first = flat_trial({{"solve", {1, 2, 3, 6}}, {"MPI_Wait", {7, 6, 5, 2}}, {"io", {4, 8, 0, 0}}});
    add_count(first, "PAPI_TOT_INS", {{"solve", {10, 20, 30, 60}}});
    first.counters.push_back({"bytes", {{1, 3, 1, 8, 4, 74}}});
    first.metadata = {{"mesh", "1e3"}, {"host", "n2", 2}};
    store_trial(vault, std::move(first), "a/e/first");
    store_trial(vault, flat_trial({{"solve", {5, 5}}}), "a/e/second");
  }
  double one(const std::string& sql) { return query(vault, "SELECT (" + sql + ") AS x").at(0).number("x"); }

  void expect_the_extension_to_work_in(const std::vector<std::string>& host) {
#ifdef PERFVAULT_SANITIZED
    GTEST_SKIP() << host[0] << " is not built with the sanitizers, and cannot load what is";
#endif
    const Outcome outcome = run({.command = host, .folder = vault.folder()});
    EXPECT_EQ(outcome.out, "54.0 2.5 4\n") << outcome.err;
  }

  const std::string needs_the_extension =
      "SELECT (SELECT sum(exclusive) FROM measurement WHERE unit = 's') || ' ' || (SELECT median(exclusive) "
      "FROM measurement WHERE trial_id = 1 AND event = 'solve' AND metric = 'TIME') || ' ' || (SELECT "
      "max(processors) FROM scaling('a/e'))";
  Vault vault;
};

TEST_F(Sql, ProfileCountsAbsentThreadsAsZero) {
  const Row row = query(vault, "SELECT * FROM profile WHERE event = 'io'").at(0);
  EXPECT_EQ(row.number("threads_present"), 2);
  EXPECT_EQ(row.number("calls"), 4);
  EXPECT_EQ(row.number("exclusive_mean"), 3);
  EXPECT_EQ(row.number("exclusive_min"), 0);
  EXPECT_DOUBLE_EQ(row.number("exclusive_stddev"), std::sqrt(11.0));
  EXPECT_EQ(row.text("unit"), "s");
}

TEST_F(Sql, CountersAndMetadataBelongToTheirThreads) {
  EXPECT_EQ(one("SELECT rank * sum_squares FROM counter JOIN thread ON thread.id = thread_id WHERE "
                "counter.name = 'bytes'"),
            74);
  EXPECT_EQ(one("SELECT rank FROM metadata JOIN thread ON thread.id = thread_id"), 2);
  EXPECT_EQ(one("SELECT number FROM metadata WHERE thread_id IS NULL"), 1000);
}

TEST_F(Sql, PushedDownConditionsGiveWhatAPlainScanGives) {
  for (const std::string condition :
       {"trial_id = 2", "trial_id = '2'", "trial_id = 1.0", "trial_id = 1.5", "trial_id IN (2, 1, '1', 7)",
        "thread_id = 5", "thread_id = 5 AND trial_id = 1", "thread_id IN (1, 3) AND event = 'io'",
        "thread_id = NULL", "event = 'SOLVE' COLLATE NOCASE", "event IN ('io', 'solve') AND metric = 'TIME'",
        "event_id = 1 AND event = 'io'", "event_id = 2", "metric = 'none'", "event = 'io' OR thread_id = 1",
        "trial_id = 1 OR event = 'solve'", "event = 'solve' OR event_id = 3 OR trial_id = 2"}) {
    const std::string figure = "SELECT total(exclusive * calls + thread_id) FROM ";
    EXPECT_EQ(one(figure + "measurement WHERE " + condition),
              one(figure + "measurement WHERE CASE WHEN " + condition + " THEN 1 END"))
        << condition;
  }
  EXPECT_EQ(one("SELECT sum(exclusive) FROM thread t JOIN measurement m ON m.thread_id = t.id WHERE rank = 1 "
                "AND unit = 's'"),
            21);
}

TEST_F(Sql, EitherOfTwoConditionsOnATrace) {
  vault.output({"import", vault.write("t.trace", simulated_starpu_trace(2, 2000))});
  for (const auto& [table, condition] :
       std::map<std::string, std::string>{{"trace", "event = 'gemm' OR thread_id = 7 OR time_ns > 1.9e9"},
                                          {"gauge", "time_ns < 5e8 OR time_ns > 1e9"}}) {
    const std::string figure = "SELECT total(time_ns) FROM " + table;
    EXPECT_EQ(one(figure + " WHERE " + condition),
              one(figure + " WHERE CASE WHEN " + condition + " THEN 1 END"));
  }
}

TEST_F(Sql, Aggregates) {
  const Row row =
      query(vault,
            "SELECT median(column1) m, percentile(column1, 75) p, stddev(column1) s, stddev_pop(column1) q "
            "FROM (VALUES (6), (1), (NULL), (3), (2))")
          .at(0);
  EXPECT_EQ(row.number("m"), 2.5);
  EXPECT_EQ(row.number("p"), 3.75);
  EXPECT_DOUBLE_EQ(row.number("s"), std::sqrt(14.0 / 3));
  EXPECT_DOUBLE_EQ(row.number("q"), std::sqrt(14.0 / 4));
  EXPECT_TRUE(query(vault, "SELECT median(id) m FROM trial WHERE 0").at(0).is_null("m"));
  EXPECT_THAT(vault.run({"sql", "SELECT percentile(id, 101) FROM trial"}).err, HasSubstr("0 to 100"));
}

TEST_F(Sql, AnalysesGiveTheirCommandsRows) {
  const std::map<std::string, std::vector<std::string>> commands{
      {"imbalance('a/e')", {"imbalance", "a/e"}},
      {"imbalance('@1', 'PAPI_TOT_INS', 'all')",
       {"imbalance", "@1", "--metric", "PAPI_TOT_INS", "--category", "all"}},
      {"scaling('a', NULL, 'weak')", {"scaling", "a", "--weak"}},
      {"compare('@1', '@2')", {"compare", "@1", "@2"}},
      {"history('a', NULL, 'solve')", {"history", "a", "--event", "solve"}}};
  for (auto [call, command] : commands) {
    command.insert(command.end(), {"--format", "json"});
    EXPECT_EQ(vault.output({"sql", "--format", "json", "SELECT * FROM " + call}), vault.output(command));
  }
  EXPECT_EQ(
      one("SELECT sum(runtime) FROM (SELECT s.runtime_s runtime FROM trial, scaling('@' || trial.id) s)"),
      16 + 5);
  EXPECT_THAT(vault.run({"sql", "SELECT * FROM scaling"}).err, HasSubstr("needs the argument"));
}

TEST_F(Sql, CannotWriteAttachOrLoad) {
  const std::string before = read_file(vault.store());
  for (const char* statement :
       {"DELETE FROM trial", "CREATE TEMP TABLE t (x)", "ATTACH 'new.db' AS other", "VACUUM INTO 'new.db'",
        "PRAGMA query_only = OFF", "PRAGMA user_version = 9", "PRAGMA journal_mode = WAL", "COMMIT",
        "SELECT load_extension('x')", "SELECT 1; DROP TABLE tag",
        "WITH t AS (SELECT 1) UPDATE trial SET name = 'x'"}) {
    EXPECT_EQ(vault.run({"sql", statement}).status, 1) << statement;
  }
  EXPECT_EQ(read_file(vault.store()), before);
  EXPECT_FALSE(std::filesystem::exists(vault.path("new.db")));
}

TEST_F(Sql, ReadsStandardInputAndSuggestsNames) {
  EXPECT_EQ(vault
                .run({"sql", "--format", "csv"},
                     "\xEF\xBB\xBF-- trials\r\nSELECT count(*) n\r\nFROM trial; -- done\r\n")
                .out,
            "n\n2\n");
  EXPECT_THAT(vault.run({"sql", "SELECT * FROM measurements"}).err, HasSubstr("did you mean 'measurement'"));
  EXPECT_THAT(vault.run({"sql", "SELECT p.exclusive_meen FROM profile p"}).err,
              HasSubstr("did you mean 'exclusive_mean'"));
  EXPECT_THAT(vault.run({"sql", "SELECT duration_ns FROM profile"}).err,
              HasSubstr("there is one in gauge, trace"));
  EXPECT_THAT(vault.run({"sql", "select activity from profile"}).err,
              ::testing::ContainsRegex("one in .*trace,"));
}

TEST_F(Sql, TheExtensionInTheStockShell) {
  expect_the_extension_to_work_in(
      {"sqlite3", "-readonly", vault.store(), ".load " + build_path("perfvault.so"), needs_the_extension});
}

TEST_F(Sql, TheExtensionInPython) {
  const char* script =
      "import sqlite3, sys\n"
      "store = sqlite3.connect('perfvault.db')\n"
      "store.enable_load_extension(True)\n"
      "store.load_extension(sys.argv[1])\n"
      "print(store.execute(sys.argv[2]).fetchone()[0])";
  // The system's Python: others are often built without the means to load extensions.
  expect_the_extension_to_work_in(
      {"/usr/bin/python3", "-c", script, build_path("perfvault.so"), needs_the_extension});
}

TEST_F(Sql, OrdinaryTablesNeedNoExtension) {
  EXPECT_EQ(run({{"sqlite3", vault.store(), "SELECT exclusive_max FROM profile WHERE trial_id = 2"}}).out,
            "5.0\n");
}

TEST_F(Sql, TheReferenceListsEveryColumn) {
  const std::string page = read_file(source_path("docs/reference/sql.md"));
  std::size_t tables = 0;
  for (const auto& line : spans(page.substr(0, page.find("## Analyses")), "\n| `", " |")) {
    const std::string name = line.substr(0, line.find('`'));
    auto documented = spans(spans(page, "\n| `" + line, "\n").at(0), "`", "`");
    std::vector<std::string> columns;
    for (const Row& row : query(vault, "PRAGMA table_info(" + name + ")"))
      columns.push_back(row.text("name"));
    EXPECT_THAT(documented, ::testing::UnorderedElementsAreArray(columns)) << name;
    ++tables;
  }
  EXPECT_EQ(tables, 17U);
}

TEST(WorkedQueries, RunAndFindWhatWasSimulated) {
  const Vault vault;
  {
    Store store({vault.store()}, Access::create);
    const auto add = [&](const std::string& experiment, const std::vector<simulation::Run>& runs) {
      for (const auto& run : runs) {
        add_trial(store, labelled(simulation::simulate(run), experiment + run.name, {},
                                  iso_date(run.started_us).substr(0, 10)));
      }
    };
    add("ocean/simulated/", simulation::scaling_study());
    add("ocean/nightly/", simulation::nightly_history());
  }
  std::vector<std::vector<Row>> results;
  for (const auto& sql : spans(read_file(source_path("docs/reference/queries.md")), "```sql\n", "```")) {
    results.push_back(query(vault, sql));
    ASSERT_FALSE(results.back().empty()) << sql;
    for (const auto& [key, value] : results.back()[0].numbers) EXPECT_TRUE(value) << key << " in " << sql;
  }
  ASSERT_EQ(results.size(), 12U);
  EXPECT_THAT(results[9][0].text("event"), HasSubstr("apply_stencil"));
  EXPECT_NEAR(results[10][0].number("ratio"), 1.3, 0.05);
  EXPECT_EQ(results[11][0].text("short_name"), "apply_stencil");
}

}  // namespace
}  // namespace perfvault::testing
