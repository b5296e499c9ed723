// Paje traces through `import`, `sql` and `timeline`.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using Json = nlohmann::json;

TEST(PajeCommand, GivesEachWorkersTimeByActivity) {
  const Vault vault;
  vault.output({"import", vault.write("run.trace",
                                      starpu_preamble() + starpu_worker(0, "CPU0") +
                                          "13 0 sched nready 0\n10 1 w0 WS Sl\n13 4 sched nready 1\n"
                                          "13 6 sched nready 0\n10 6 w0 WS B\n10 7 w0 WS a\n8 17 t0 T\n")});
  const Row worker = rows(vault, {"timeline", "@1"}).at(0);
  EXPECT_EQ(worker.text("thread"), "CPU0");
  EXPECT_NEAR(worker.number("working_s"), 0.010, 1e-12);
  EXPECT_NEAR(worker.number("overhead_s"), 0.001, 1e-12);
  EXPECT_NEAR(worker.number("idle_s"), 0.005, 1e-12);
}

TEST(PajeCommand, TimeUnitOverridesTheProducers) {
  const Vault vault;
  vault.output({"import", "--time-unit", "us", vault.write("run.trace", simulated_starpu_trace(1, 4))});
  EXPECT_NEAR(
      query(vault, "select exclusive from measurement where event = 'gemm'").at(0).number("exclusive"),
      1.8e-6, 1e-15);
}

/// Compares in the trace's own unit, within expected.json's 1e-5.
class PajeCorpus : public ::testing::TestWithParam<const char*> {
 protected:
  static constexpr double tolerance = 1e-5;

  void SetUp() override {
    SKIP_WITHOUT_CORPUS();
    const Json all = Json::parse(read_file(corpus_path("paje/expected.json")));
    const std::string name = GetParam();
    expected =
        name.ends_with(".gz") ? all["not_in_data"]["starpu14-cholesky-90.raw.trace"] : all["traces"][name];
    per_second = expected["time_unit"] == "ms" ? 1000 : 1;
    vault.output({"import", corpus_path("paje/" + name)});
  }

  void expect_times(const std::string& table, const std::string& thread, const Json& times,
                    const std::string& prefix = "") const {
    std::map<std::string, double> found;
    for (const Row& row :
         query(vault, fmt::format("select event, exclusive from {} join thread on thread.id = "
                                  "thread_id where thread.name = '{}'",
                                  table, thread))) {
      found[row.text("event")] = row.number("exclusive") * per_second;
    }
    EXPECT_EQ(found.size(), times.size()) << thread;
    for (const auto& time : times.items()) {
      EXPECT_NEAR(found[prefix + time.key()], time.value().get<double>(), tolerance)
          << thread << " " << time.key();
    }
  }

  void expect_workers(const Json& workers) const {
    const std::vector<Row> lanes = rows(vault, {"timeline", "@1"});
    ASSERT_EQ(lanes.size(), workers.size());
    for (const Row& lane : lanes) {
      const Json& worker = workers.at(lane.text("thread"));
      const Json& times = worker["time_by_state_top"];
      expect_times("measurement", lane.text("thread"), times);
      if (worker.contains("thread_time_by_state_top")) {
        expect_times("overlay_measurement", lane.text("thread"), worker["thread_time_by_state_top"],
                     "driver thread: ");
      }
      double total = 0;
      for (const Json& time : times) total += time.get<double>();
      const double working = worker["task_time"].get<double>();
      const double idle = times.value("Idle", 0.0) + times.value("Sleeping", 0.0);
      EXPECT_NEAR(lane.number("working_s") * per_second, working, tolerance);
      EXPECT_NEAR(lane.number("idle_s") * per_second, idle, tolerance);
      EXPECT_NEAR(lane.number("overhead_s") * per_second, total - working - idle, tolerance);
    }
  }

  void expect_tasks() const {
    for (const auto& task : expected["line_scan"]["tasks_by_name"].items()) {
      const Row row =
          query(vault, "select calls, exclusive_sum from profile where event = '" + task.key() + "'").at(0);
      EXPECT_EQ(row.number("calls"), task.value().get<double>()) << task.key();
      EXPECT_NEAR(row.number("exclusive_sum") * per_second,
                  expected["pj_dump"]["task_time_by_name"][task.key()].get<double>(), tolerance);
    }
  }

  void expect_queues() const {
    const double end_ns = expected["pj_dump"]["end"].get<double>() / per_second * 1e9;
    for (const auto& queue : expected["pj_dump"]["ready_queue"].items()) {
      const Row row =
          query(vault, fmt::format("select max(value) as max, sum(value * (next - time_ns)) / {0} as mean "
                                   "from (select value, time_ns, lead(time_ns, 1, {0}) over (order by "
                                   "time_ns) as next from gauge where name = 'Number of Ready Tasks' and "
                                   "owner = '{1}')",
                                   end_ns, queue.key()))
              .at(0);
      EXPECT_EQ(row.number("max"), queue.value()["max"].get<double>());
      EXPECT_NEAR(row.number("mean"), queue.value()["time_weighted_mean"].get<double>(), tolerance);
    }
  }

  Vault vault;
  Json expected;
  double per_second = 1;
};

TEST_P(PajeCorpus, AgreesWithPajeng) {
  EXPECT_TRUE(query(vault, "select message from import_note where severity = 'warning'").empty());
  const Json& dump = expected["pj_dump"];
  if (dump.contains("workers")) {
    expect_workers(dump["workers"]);
    expect_tasks();
    expect_queues();
  } else {
    for (const auto& thread : dump["time_by_state_top"].items())
      expect_times("measurement", thread.key(), thread.value());
    EXPECT_EQ(query(vault, "select ranks from trial").at(0).number("ranks"),
              dump["time_by_state_top"].size());
  }
}

INSTANTIATE_TEST_SUITE_P(Traces, PajeCorpus,
                         ::testing::Values("starpu14-cholesky-2cpu.trace",
                                           "starpu14-mpi-cholesky-2ranks.trace",
                                           "starpu13-cholesky-3gpu-simulated.trace",
                                           "starpu-2015-cholesky-4cpu.trace", "eztrace08-mpi.trace",
                                           "simgrid-smpi-ring-8ranks.trace",
                                           "starpu14-cholesky-90.trace.gz"));

}  // namespace
}  // namespace perfvault::testing
