// Each query is set against the same on ordinary tables, which SQLite fills in one plain pass and joins
// itself.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <sqlite3.h>

#include <algorithm>

#include "engine/sql/sql.hpp"
#include "engine/sql/virtual_table.hpp"
#include "examples/simulate/simulation.hpp"
#include "schema/store/query.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::testing {
namespace {

class Connection {
 public:
  explicit Connection(const std::string& path) {
    sqlite3_open(path.c_str(), &handle);
    add_sql_features(handle);
    const auto count = [](unsigned, void* counter, void*, void* sql) {
      *static_cast<int*>(counter) +=
          std::string_view(static_cast<const char*>(sql)).find("data FROM") != std::string_view::npos;
      return 0;
    };
    sqlite3_trace_v2(handle, SQLITE_TRACE_STMT, count, &blocks_read);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { EXPECT_EQ(sqlite3_close(handle), SQLITE_OK); }

  std::vector<std::vector<Value>> sorted_rows(const std::string& sql) {
    std::vector<std::vector<Value>> rows;
    for (Query query(handle, sql); query.next();) rows.push_back(row_of(query));
    std::sort(rows.begin(), rows.end());
    return rows;
  }
  void copy(const std::string& table) {
    Query(handle, fmt::format("DROP TABLE IF EXISTS \"copy of {}\"", table)).run();
    Query(handle, fmt::format("CREATE TEMP TABLE \"copy of {0}\" AS SELECT * FROM {0}", table)).run();
  }

  sqlite3* handle = nullptr;
  int blocks_read = 0;
};

/// "{trace}" becomes the table or its copy.
std::string on_tables(std::string sql, bool copies) {
  for (std::size_t at = 0; (at = sql.find_first_of("{}", at)) != std::string::npos;)
    sql.replace(at, 1, !copies ? "" : sql[at] == '{' ? "\"copy of " : "\"");
  return sql;
}

class Joins : public ::testing::Test {
 protected:
  void add_run(int ranks, const std::string& name) {
    Trial trial = simulation::simulate({.ranks = ranks, .counters = false});
    for (ThreadIndex thread = 0; thread < trial.threads.size(); ++thread) {
      trial.metadata.push_back({"node", fmt::format("n{}", thread / 4), thread});
      trial.metadata.push_back({"process", std::to_string(9000 + 7 * thread), thread});
    }
    trial.counters.push_back({"bytes", {{0, 3, 1, 8, 4, 74}, {1, 2, 1, 3, 2, 10}}});
    store_trial(vault, std::move(trial), "a/e/" + name);
  }

  /// A pass for each outer row would read many times the blocks of the store.
  void expect_as_on_copies(const std::vector<std::string>& tables, const std::vector<std::string>& queries) {
    Connection connection(vault.store());
    for (const std::string& table : tables) connection.copy(table);
    const auto blocks =
        std::get<std::int64_t>(connection.sorted_rows("SELECT count(*) FROM stored_block")[0][0]);
    ASSERT_GT(connection.blocks_read, 0);
    for (const std::string& sql : queries) {
      connection.blocks_read = 0;
      const auto rows = connection.sorted_rows(on_tables(sql, false));
      EXPECT_LT(connection.blocks_read, 30 * blocks) << sql;
      EXPECT_FALSE(rows.empty()) << sql;
      EXPECT_TRUE(rows == connection.sorted_rows(on_tables(sql, true))) << sql;
    }
  }

  Vault vault;
};

TEST_F(Joins, OfProfiles) {
  add_run(16, "first");
  add_run(2, "second");
  add_run(8, "third");
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): long statements
  expect_as_on_copies(
      {"measurement", "path_measurement", "counter", "trial_event", "metadata", "history('a/e')",
       "top('@1')"},
      {"SELECT a.exclusive, b.* FROM {measurement} a JOIN {measurement} b ON b.event_id = a.event_id AND "
       "b.thread_id = a.thread_id + 1",
       "SELECT t.id, m.* FROM thread t LEFT JOIN {measurement} m ON m.thread_id = t.id + 3",
       "SELECT t.id, m.calls FROM thread t LEFT JOIN {measurement} m ON m.thread_id = '' || t.id AND m.event "
       "= 'MPI_Allreduce()'",
       "SELECT e.id, m.inclusive FROM event e LEFT JOIN {measurement} m ON m.event = e.name",
       "SELECT e.id, m.inclusive FROM event e CROSS JOIN trial t LEFT JOIN {measurement} m ON m.event_id = "
       "e.id AND m.trial_id = t.id",
       "SELECT m.exclusive, p.event FROM {measurement} m LEFT JOIN {path_measurement} p ON p.region_id = "
       "m.event_id AND p.thread_id = m.thread_id",
       "SELECT a.thread_id, b.thread_id FROM {measurement} a JOIN {measurement} b ON a.exclusive = "
       "b.exclusive",
       "SELECT t.id, m.exclusive FROM thread t LEFT JOIN {measurement} m ON m.thread_id = t.id OR m.event_id "
       "= t.id",
       "SELECT m.event, c.* FROM {measurement} m JOIN {counter} c USING (thread_id)",
       "SELECT m.calls, e.* FROM {measurement} m JOIN {trial_event} e USING (trial_id, event_id)",
       "SELECT m.exclusive, d.* FROM {measurement} m JOIN thread t ON t.id = m.thread_id JOIN {metadata} d "
       "ON d.thread_id = t.id WHERE d.key = 'process'",
       "SELECT (SELECT max(exclusive) FROM {measurement} b WHERE b.trial_id = a.trial_id AND b.event = "
       "a.event) FROM {measurement} a",
       "SELECT m.calls, h.value FROM {measurement} m LEFT JOIN {history('a/e')} h ON h.trial_id = m.trial_id "
       "+ 1",
       "SELECT m.exclusive, h.* FROM {measurement} m JOIN {top('@1')} h USING (event)"});
  // NOLINTEND(bugprone-suspicious-missing-comma)
}

TEST_F(Joins, OfTraces) {
  vault.output({"import", vault.write("t.trace", simulated_starpu_trace(3, 150))});
  expect_as_on_copies(
      {"trace", "gauge", "measurement"},
      {"SELECT a.event, b.* FROM {trace} a LEFT JOIN {trace} b ON b.thread_id = a.thread_id AND b.time_ns = "
       "a.time_ns + a.duration_ns",
       "SELECT a.time_ns, b.time_ns FROM {trace} a JOIN {trace} b ON b.event = a.event AND b.time_ns > "
       "a.time_ns AND b.time_ns <= a.time_ns + 2000000.5",
       "SELECT r.time_ns, g.* FROM {trace} r LEFT JOIN {gauge} g ON g.time_ns BETWEEN r.time_ns AND "
       "r.time_ns + r.duration_ns",
       "SELECT r.time_ns, m.calls FROM {trace} r JOIN {measurement} m USING (thread_id, event_id)"});
}

TEST_F(Joins, TheLargeTableStreams) {
  add_run(2, "first");
  Connection connection(vault.store());
  for (const std::string tables :
       {"thread t JOIN measurement large ON thread_id = t.id", "event e JOIN trace large ON event_id = e.id",
        "metadata JOIN measurement large USING (thread_id) WHERE key = 'node'",
        "metadata JOIN measurement large USING (trial_id, thread_id) WHERE key = 'node' AND trial_id = 1",
        "trial_event JOIN measurement large USING (trial_id, event_id)",
        "measurement JOIN trace large USING (thread_id, event_id)",
        "top('@1') JOIN measurement large USING (event)"}) {
    Query plan(connection.handle, "EXPLAIN QUERY PLAN SELECT * FROM " + tables);
    ASSERT_TRUE(plan.next());
    EXPECT_THAT(plan.text(3), ::testing::HasSubstr(" large ")) << tables;
  }
}

TEST_F(Joins, MetadataIsWhatTheStoredViewHolds) {
  add_run(70, "first");
  add_run(2, "second");
  Connection connection(vault.store());
  for (const std::string condition :
       {"1", "key = 'process'", "thread_id = 66", "thread_id = 71 AND trial_id = 1", "thread_id IS NULL",
        "key = 'node' OR thread_id = 2", "number = 9007"}) {
    EXPECT_TRUE(connection.sorted_rows("SELECT * FROM metadata WHERE " + condition) ==
                connection.sorted_rows("SELECT * FROM main.metadata WHERE " + condition))
        << condition;
  }
  EXPECT_THAT(connection.sorted_rows(
                  "SELECT value FROM metadata WHERE thread_id = 66 AND key IN ('node', 'process')"),
              ::testing::ElementsAre(std::vector<Value>{"9455"}, std::vector<Value>{"n16"}));
}

TEST_F(Joins, AHalfReadQueryDoesNotKeepAChangeFromTheNext) {
  add_run(2, "first");
  Connection connection(vault.store());
  Query open(connection.handle, "SELECT * FROM history('a')");
  ASSERT_TRUE(open.next());
  const std::string names = "SELECT count(*) FROM history('a') WHERE trial = 'new'";
  EXPECT_EQ(connection.sorted_rows(names)[0][0], count_value(0));
  Query(connection.handle, "UPDATE trial SET name = 'new'").run();
  EXPECT_EQ(connection.sorted_rows(names)[0][0], count_value(1));
}

/// The columns i, r, t and u: an integer, a real, a text, and one without a type.
class ListedRows : public Rows {
 public:
  ListedRows(std::size_t count, std::function<Cell(std::size_t row, std::size_t column)> cells)
      : count_(count), cells_(std::move(cells)) {}
  bool next() override { return next_++ < count_; }
  Cell cell(std::size_t column) override { return column < 4 ? cells_(next_ - 1, column) : Cell(); }
  RowKey key() override { return {.position = next_}; }

 private:
  std::size_t count_, next_ = 0;
  std::function<Cell(std::size_t, std::size_t)> cells_;
};

void add_listed(Connection& connection, std::function<std::unique_ptr<Rows>(TableScan&)> open) {
  add_virtual_table(
      connection.handle,
      {"listed",
       {{"i", "INTEGER"}, {"r", "REAL"}, {"t", "TEXT"}, {"u", ""}, {"size", "TEXT", Pushdown::argument}},
       std::move(open)});
}

TEST_F(Joins, AnAnalysisIsWorkedOutOnceForItsArguments) {
  add_run(16, "first");
  Connection connection(vault.store());
  int calls = 0;
  add_listed(connection, [&](TableScan& scan) {
    ++calls;
    return std::make_unique<ListedRows>(
        std::stoul(scan.text("size").value()),
        [](std::size_t row, std::size_t) { return Cell(static_cast<std::int64_t>(row)); });
  });
  const auto sum = [&](const std::string& sql) {
    calls = 0;
    return connection.sorted_rows(sql)[0][0];
  };
  EXPECT_EQ(sum("SELECT sum(l.i) FROM thread LEFT JOIN listed(10) l ON l.i = rank"), count_value(45));
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(sum("SELECT sum((SELECT i FROM listed(10) WHERE i = rank)) FROM thread"), count_value(45));
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(sum("SELECT count(*) FROM thread, listed(rank % 2 + 1)"), count_value(24));
  EXPECT_EQ(calls, 3);
  EXPECT_EQ(sum("SELECT count(*) FROM trial CROSS JOIN top('@1', NULL) WHERE event = 'MPI_Allreduce()' || "
                "substr(name, 9) OR calls = -id"),
            count_value(1));
  // Large enough for a temporary file.
  EXPECT_EQ(sum("SELECT sum(l.i) + count(l.r) + count(l.u) FROM thread LEFT JOIN listed(500000) l ON l.i = "
                "rank * 33000"),
            count_value(120 * 33000 + 32));
}

TEST_F(Joins, AnyValueFindsTheRowsThatSqliteFinds) {
  add_run(2, "first");
  const std::vector<std::vector<Cell>> choices{
      {Cell(), std::int64_t{0}, std::int64_t{4}, std::int64_t{-1}, std::int64_t{(1LL << 53) + 1}},
      {Cell(), -0.0, 4.0, 0.5, 0x1p53, 1e300},
      {Cell(), "", "4", "04", "4.0", "0.5", "a", "A"},
      {Cell(), std::int64_t{4}, 0.5, "4", "a"}};
  std::vector<std::size_t> picks;
  Connection connection(vault.store());
  add_listed(connection, [&](TableScan&) {
    return std::make_unique<ListedRows>(12, [&](std::size_t row, std::size_t column) {
      return choices[column][picks[4 * row + column] % choices[column].size()];
    });
  });
  const auto one_of = [](const std::vector<std::string>& texts) { return *rc::gen::elementOf(texts); };
  const auto term = [&] {
    const std::string column = one_of({"b.i = ", "b.r = ", "b.t = ", "b.u = "});
    return column + one_of({"a.i", "a.r", "a.t", "a.u", "+a.i", "+a.r", "+a.t", "a.t COLLATE NOCASE", "' 4'",
                            "x'34'"});
  };
  EXPECT_TRUE(rc::check([&] {
    picks = *rc::gen::container<std::vector<std::size_t>>(
        48, rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 120)));
    connection.copy("listed(0)");
    std::string sql = "SELECT a.*, b.* FROM \"copy of listed(0)\" a LEFT JOIN {listed(0)} b ON " + term();
    if (const std::string link = one_of({"", " AND ", " OR "}); !link.empty()) sql += link + term();
    RC_LOG() << sql;
    RC_ASSERT(
        bool(connection.sorted_rows(on_tables(sql, false)) == connection.sorted_rows(on_tables(sql, true))));
  }));
}

}  // namespace
}  // namespace perfvault::testing
