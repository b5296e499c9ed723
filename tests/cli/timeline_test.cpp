#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "schema/base/text.hpp"
#include "tests/support/hpctoolkit_run.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using nlohmann::json;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr std::int64_t start_ns = 1'700'000'000'000'000'001;
constexpr std::int64_t second = 1'000'000'000;

/// Rank 0: solve from 0 s, MPI_Wait from 2 s, nothing from 5 s, and a last sample in solve at 6 s.
/// Rank 1: MPI_Wait from 1 s, solve from 4 s to 10 s. Rank 2 has no trace.
void import_sampled(const Vault& vault) {
  enum { main, solve, solve_line, wait, poll, poll_line };
  const auto at = [](int seconds, int context) { return HpcRecord{start_ns + seconds * second, context}; };
  const std::vector<std::vector<double>> own{{0, 0, 1, 0, 0, 1}};
  const HpcRun run{
      .metrics = {"CPUTIME (sec)"},
      .contexts = {{-1, PathRole::frame, "main", "a.c", 1},
                   {main, PathRole::frame, "solve", "a.c", 10},
                   {solve, PathRole::line, "", "a.c", 11},
                   {main, PathRole::frame, "MPI_Wait", "mpi.c", 1},
                   {wait, PathRole::frame, "poll", "mpi.c", 20},
                   {poll, PathRole::line, "", "mpi.c", 21}},
      .threads = {{0, 0, own, {at(0, solve_line), at(2, poll_line), at(5, -1), at(6, solve_line)}},
                  {1, 0, own, {at(1, poll_line), at(4, solve_line), at(10, solve_line)}},
                  {2, 0, own, {}}}};
  write_files(vault.path("run"), v4_files(run));
  vault.output({"import", vault.path("run")});
}

/// In milliseconds. CPU1 exists from 2 to 9. Tasks are ready from 3 to 6, three of them from 4 to 5.
void import_workers(const Vault& vault) {
  vault.output({"import", vault.write("tasks.trace", starpu_preamble() + starpu_worker(0, "CPU0") +
                                                         starpu_worker(1, "CPU1", 2) + R"(10 0 w0 WS Sl
10 5 w0 WS B
10 6 w0 WS gemm
10 2 w1 WS gemm
10 4 w1 WS Sl
13 3 sched nready 1
13 4 sched nready 3
13 5 sched nready 1
13 6 sched nready 0
8 9 t1 T
8 10 t0 T
)")});
}

std::vector<double> numbers(const Row& row, const std::vector<std::string>& keys, double scale = 1) {
  std::vector<double> values;
  for (const std::string& key : keys) values.push_back(row.number(key) * scale);
  return values;
}

std::vector<double> split_of(const Row& row) {
  return numbers(row, {"working_s", "communication_s", "idle_s", "untraced_s"});
}

TEST(TimelineCommand, SplitsEachThreadsTimeByActivity) {
  const Vault vault;
  import_sampled(vault);
  const auto whole = rows(vault, {"timeline", "@1"});
  ASSERT_EQ(whole.size(), 2U);
  EXPECT_THAT(split_of(whole[0]), ElementsAre(2, 3, 1, 4));
  EXPECT_THAT(split_of(whole[1]), ElementsAre(6, 3, 0, 1));
  EXPECT_TRUE(whole[0].is_null("idle_tasks_waiting_s"));
  EXPECT_THAT(vault.run({"timeline", "@1"}).err, HasSubstr("1 thread without trace records"));

  const auto part = rows(vault, {"timeline", "@1", "--from", "1.5", "--to", "5.25", "--ranks", "0,7-"});
  ASSERT_EQ(part.size(), 1U);
  EXPECT_THAT(split_of(part[0]), ElementsAre(0.5, 3, 0.25, 0));
  EXPECT_THAT(split_of(rows(vault, {"timeline", "@1", "--communication", "^none$", "--idle", "solve"})[1]),
              ElementsAre(3, 0, 6, 1));
}

TEST(TimelineCommand, NamesTimeByTheFunctionAtADepth) {
  const Vault vault;
  import_sampled(vault);
  const auto by_event = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"timeline", "@1", "--by", "event"});
    std::vector<std::string> found;
    for (const Row& row : rows(vault, arguments))
      found.push_back(fmt::format("{} {}", row.text("event"), row.number("sum_s")));
    return found;
  };
  EXPECT_THAT(by_event({}), ElementsAre("solve 8", "MPI_Wait 6", "<no activity> 1"));
  EXPECT_THAT(by_event({"--depth", "1"}), ElementsAre("main 14", "<no activity> 1"));
  EXPECT_THAT(by_event({"--depth", "99"}), ElementsAre("solve 8", "poll 6", "<no activity> 1"));
}

TEST(TimelineCommand, PrintsTheLastStackAtOrBeforeATime) {
  const Vault vault;
  import_sampled(vault);
  const auto at = [&](const std::string& time) { return rows(vault, {"timeline", "@1", "--at", time}); };
  EXPECT_THAT(at("1.999999999")[0].text("stack"), ::testing::EndsWith("main => solve"));
  EXPECT_THAT(at("2")[0].text("stack"), ::testing::EndsWith("main => MPI_Wait => poll"));
  EXPECT_EQ(at("2")[0].text("activity"), "communication");
  EXPECT_TRUE(at("0.5")[1].is_null("record_s"));
  EXPECT_TRUE(at("5.5")[0].is_null("stack"));
  EXPECT_EQ(at("5.5")[0].text("activity"), "idle");
  EXPECT_EQ(at("10")[0].number("record_s"), 6);
}

TEST(TimelineCommand, FindsEachThreadsLongestStretchInARegion) {
  const Vault vault;
  import_sampled(vault);
  const std::vector<std::string> keys{"rank", "from_s", "to_s", "longest_s", "depth"};
  const auto both = rows(vault, {"timeline", "@1", "--longest", "solve"});
  ASSERT_EQ(both.size(), 2U);
  EXPECT_THAT(numbers(both[0], keys), ElementsAre(1, 4, 10, 6, 2));
  EXPECT_THAT(numbers(both[1], keys), ElementsAre(0, 0, 2, 2, 2));
  const std::string id = fmt::format("{}", both[1].number("thread_id"));
  const auto one = rows(vault, {"timeline", "@1", "--longest", "MPI_Wait", "--thread-ids", id, "--to", "4"});
  ASSERT_EQ(one.size(), 1U);
  EXPECT_THAT(numbers(one[0], keys), ElementsAre(0, 2, 4, 2, 2));
  EXPECT_THAT(vault.run({"timeline", "@1", "--longest", "solv"}).err, HasSubstr("no region 'solv'"));
  EXPECT_THAT(vault.run({"timeline", "@1", "--thread-ids", "99"}).err, HasSubstr("with those ids"));
}

TEST(TimelineCommand, SplitsIdleTimeByTheReadyQueue) {
  const Vault vault;
  import_workers(vault);
  const std::vector<std::string> keys{"working_s", "overhead_s", "idle_no_task_ready_s",
                                      "idle_tasks_waiting_s", "untraced_s"};
  const auto whole = rows(vault, {"timeline", "@1"});
  EXPECT_THAT(numbers(whole.at(0), keys, 1000), Pointwise(DoubleNear(1e-9), {4., 1., 3., 2., 0.}));
  EXPECT_THAT(numbers(whole.at(1), keys, 1000), Pointwise(DoubleNear(1e-9), {2., 0., 3., 2., 3.}));
  EXPECT_THAT(numbers(whole[0], {"ready_tasks_max", "ready_tasks_mean"}), ElementsAre(3, 0.5));
  const auto part = rows(vault, {"timeline", "@1", "--from", "0.005", "--to", "0.007"});
  EXPECT_THAT(numbers(part.at(1), keys, 1000), Pointwise(DoubleNear(1e-9), {0., 0., 1., 1., 0.}));
  EXPECT_THAT(numbers(part[1], {"ready_tasks_max", "ready_tasks_mean"}), ElementsAre(1, 0.5));
  EXPECT_TRUE(rows(vault, {"timeline", "@1", "--at", "0.0095"}).at(1).is_null("stack"));
}

TEST(TimelineCommand, SaysWhatIsWrongWithARequest) {
  const Vault vault;
  import_sampled(vault);
  write_files(vault.path("untraced"), v4_files(random_run({})));
  vault.output({"import", vault.path("untraced")});
  const auto expect = [&](std::vector<std::string> arguments, int status, const std::string& message) {
    arguments.insert(arguments.begin(), "timeline");
    const Outcome outcome = vault.run(arguments);
    EXPECT_EQ(outcome.status, status) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  };
  expect({"@2"}, 1, "has no trace records");
  expect({"@1", "--from", "11"}, 1, "ends at 10 s");
  expect({"@1", "--at", "1e30"}, 1, "ends at 10 s");
  expect({"@1", "--to", "1e30"}, 0, "ends at 10 s");
  expect({"@1", "--from", "3", "--to", "2"}, 2, "--to must be later");
  expect({"@1", "--ranks", "2-9"}, 1, "it has one on 0-1");
  expect({"@1", "--ranks", "3-1"}, 2, "rising ranges");
  expect({"@1", "--at", "1", "--to", "2"}, 2, "does not go with --to");
}

TEST(TraceTable, HasARowForEveryRecord) {
  const Vault vault;
  import_sampled(vault);
  EXPECT_EQ(
      vault.output(
          {"sql", "--format", "csv",
           "SELECT time_ns, offset_s, duration_ns, event, activity, path LIKE '%main => %' AS under_main "
           "FROM trace WHERE thread_id = 1"}),
      "time_ns,offset_s,duration_ns,event,activity,under_main\n"
      "1700000000000000001,0,2000000000,solve,working,1\n"
      "1700000002000000001,2,3000000000,poll,communication,1\n"
      "1700000005000000001,5,1000000000,,idle,\n"
      "1700000006000000001,6,,solve,working,1\n");
}

TEST(TraceTable, PushedConditionsChangeNoAnswer) {
  const Vault vault;
  import_sampled(vault);
  vault.output({"import", vault.write("long.trace", simulated_starpu_trace(2, 5000))});
  // A unary plus hides a column from the planner.
  const auto expect_same = [&](const std::string& table, std::string condition) {
    const auto sums = [&] {
      return vault.output(
          {"sql", "--format", "csv",
           fmt::format("SELECT count(*), total(duration_ns), total(offset_s) FROM {} WHERE {}", table,
                       condition)});
    };
    const std::string hidden = sums();
    std::erase(condition, '+');
    EXPECT_EQ(sums(), hidden) << condition;
    EXPECT_THAT(hidden, ::testing::Not(HasSubstr("\n0,"))) << condition;
  };
  expect_same("trace", "+trial_id = 2 AND +time_ns BETWEEN 1365100000 AND 2730700000");
  expect_same("trace", "+thread_id = 5 AND +time_ns > 1365100000 AND +event = 'potrf'");
  expect_same("trace", "+time_ns = 1365100000");
  expect_same("trace", "+event_id = (SELECT event_id FROM profile WHERE event = 'poll')");
  expect_same("trace", "+path_id = (SELECT max(path_id) FROM trace)");
  expect_same("gauge", "+name = 'Number of Ready Tasks' AND +owner = 'scheduler' AND +time_ns >= 2048000000");
  EXPECT_EQ(query(vault, "SELECT count(*) AS n FROM trace WHERE event = 'potrf'")[0].number("n"), 2500);
}

TEST(GaugeTable, HoldsEachValueUntilTheNextOrTheEnd) {
  const Vault vault;
  import_workers(vault);
  const Row row = query(
      vault,
      "SELECT max(value) AS most, sum(value * duration_ns) AS area, max(time_ns + duration_ns) AS until "
      "FROM gauge WHERE ready_tasks = 1")[0];
  EXPECT_THAT(numbers(row, {"most", "area", "until"}), ElementsAre(3, 5e6, 1e7));
}

void expect_probe(const Vault& vault, const json& probe, std::int64_t first_ns) {
  const auto offset_s = [&](const char* key) {
    return static_cast<double>(std::stoll(probe[key].get<std::string>()) - first_ns) / 1e9;
  };
  const std::string stack =
      join(probe.value("stack_with_inlined", probe["stack"]).get<std::vector<std::string>>(), " => ");
  std::vector<std::string> arguments{"timeline", "@1", "--at", fmt::format("{:.9f}", offset_s("time_ns"))};
  if (probe["line_id"].is_array()) arguments.insert(arguments.end(), {"--ranks", probe["line_id"][0].dump()});
  std::vector<std::string> found;  // on the threads that have a record at the probe's time
  for (const Row& row : rows(vault, arguments)) {
    if (row.is_null("record_s") || row.number("record_s") != offset_s("record_time_ns")) continue;
    found.push_back(row.is_null("stack") ? "" : row.text("stack"));
  }
  EXPECT_THAT(found, ::testing::Contains(stack)) << probe["time_ns"];
}

TEST(TimelineCorpus, FindsHpcToolkitsStacksAtTheProbes) {
  SKIP_WITHOUT_CORPUS();
  const json expected = json::parse(read_file(corpus_path("hpctoolkit/expected.json")));
  std::size_t probes = 0;
  for (const auto& [name, database] : expected["databases"].items()) {
    const json trace = database.value("trace", json());
    if (!trace.contains("probes") || trace["probes"].empty()) continue;
    SCOPED_TRACE(name);
    const Vault vault;
    vault.output({"import", corpus_path("hpctoolkit/" + name)});
    EXPECT_EQ(query(vault, "SELECT count(*) AS n FROM trace")[0].number("n"), trace["records"].get<double>());
    for (const json& probe : trace["probes"])
      expect_probe(vault, probe, std::stoll(trace["min_ns"].get<std::string>()));
    probes += trace["probes"].size();
  }
  EXPECT_GT(probes, 80U);
}

void expect_worker(const Row& row, const json& trace) {
  const json& worker = trace["workers"].at(row.text("thread"));
  const json& states = worker["time_by_state_top"];
  double working = 0;
  for (const auto& task : worker["task_intervals_nonzero"].items())
    working += states.at(task.key()).get<double>();
  EXPECT_NEAR(row.number("working_s") * 1000, working, 1e-4);
  EXPECT_NEAR(row.number("working_s") * 1000, worker["task_time"].get<double>(), 1e-4);
  EXPECT_NEAR(row.number("to_s") * 1000, trace["end"].get<double>(), 1e-5);
  const json& queues = trace["ready_queue"];
  const json& queue =
      queues.size() == 1 ? queues.front() : queues.at(fmt::format("{}_scheduler", row.number("rank")));
  EXPECT_EQ(row.number("ready_tasks_max"), queue["max"].get<double>());
  EXPECT_NEAR(row.number("ready_tasks_mean"), queue["time_weighted_mean"].get<double>(), 1e-5);
  // Where the runtime's states are the thread's, the worker's own "Idle" hides them.
  if (!states.contains("Sleeping")) return;
  EXPECT_NEAR(row.number("idle_s") * 1000, states.value("Idle", 0.0) + states.value("Sleeping", 0.0), 1e-4);
}

TEST(TimelineCorpus, AgreesWithPajeOnWorkersAndQueues) {
  SKIP_WITHOUT_CORPUS();
  const json expected = json::parse(read_file(corpus_path("paje/expected.json")));
  std::size_t workers = 0;
  for (const auto& [name, trace] : expected["traces"].items()) {
    if (!trace["pj_dump"].contains("workers")) continue;
    SCOPED_TRACE(name);
    const Vault vault;
    vault.output({"import", corpus_path("paje/" + name)});
    for (const Row& row : rows(vault, {"timeline", "@1"})) {
      expect_worker(row, trace["pj_dump"]);
      ++workers;
    }
  }
  EXPECT_EQ(workers, 15U);
}

}  // namespace
}  // namespace perfvault::testing
