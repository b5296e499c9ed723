#include <fmt/core.h>

#include "examples/simulate/simulation.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/hpctoolkit_run.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::benchmark {
namespace {

/// `query` reads `{0}`, which is `table`. It is timed as written, and on a copy that SQLite makes and
/// indexes.
void compare_join(Bench& bench, std::string_view what, const std::string& table, const std::string& query) {
  const auto time = [&](const std::string& sql) { return bench.perfvault({"sql", sql}).wall_s; };
  const std::string on_copy = fmt::format("WITH copy AS MATERIALIZED (SELECT * FROM {}) ", table) +
                              fmt::format(fmt::runtime(query), "copy");
  bench.report(what, seconds(time(fmt::format(fmt::runtime(query), table))), {"materialised", time(on_copy)},
               {.times = 2});
}

void add_simulated_run(const Bench& bench, const std::string& name, int ranks, int routines) {
  Trial trial = simulation::simulate({.ranks = ranks, .small_routines = routines, .counters = false});
  for (ThreadIndex rank = 0; rank < trial.threads.size(); ++rank)
    trial.metadata.push_back({"node", fmt::format("node{}", rank / 4), rank});
  testing::store_trial(bench.vault(), std::move(trial), "sql/joins/" + name);
}

void compare_profile_joins(Bench& bench) {
  compare_join(bench, "each cell with the next thread's", "measurement",
               "SELECT sum(a.exclusive / b.exclusive) FROM {0} a JOIN {0} b ON b.event_id = a.event_id AND "
               "b.thread_id = a.thread_id + 1");
  compare_join(bench, "thread LEFT JOIN measurement", "measurement",
               "SELECT sum(m.exclusive) FROM thread t LEFT JOIN {0} m ON m.thread_id = t.id");
  compare_join(
      bench, "measurement with metadata", "metadata",
      "SELECT sum(m.exclusive) FROM {0} d JOIN measurement m USING (thread_id) WHERE d.key = 'node'");
}

void joins_in_one_trial(Bench& bench) {
  add_simulated_run(bench, "wide", 1024, 100);
  compare_profile_joins(bench);
}

void joins_over_trials(Bench& bench) {
  for (int run = 0; run < 500; ++run) add_simulated_run(bench, std::to_string(run), 8, 10);
  compare_profile_joins(bench);
  compare_join(bench, "trial LEFT JOIN history()", "history('sql')",
               "SELECT sum(h.value) FROM trial t LEFT JOIN {0} h ON h.trial_id = t.id");
}

void joins_in_a_trace(Bench& bench) {
  bench.vault().output({"import", bench.input("starpu-8-5000.trace", [](const std::string& path) {
                          testing::write_file(path, testing::simulated_starpu_trace(8, 5000));
                        })});
  compare_join(bench, "each record with the next", "trace",
               "SELECT sum(b.duration_ns) FROM {0} a JOIN {0} b ON b.thread_id = a.thread_id AND b.time_ns = "
               "a.time_ns + a.duration_ns");
}

void stream_a_trace(Bench& bench) {
  bench.vault().output({"import", bench.input("v4-1024-200-9766", [](const std::string& path) {
                          testing::write_v4_database(path,
                                                     {.threads = 1024, .functions = 200, .records = 9766});
                        })});
  testing::Launch launch = bench.vault().launch({"sql", "SELECT * FROM trace", "--format", "csv"});
  launch.output_file = "/dev/null";
  const testing::Outcome outcome = testing::run(launch);  // once is enough for a peak
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  bench.report("10 million trace rows as CSV", seconds(outcome.wall_s));
  bench.report("its peak memory", mebibytes(outcome.peak_mib), {}, {.plus = 100});
}

const Case joins_in_one_trial_case("sql-join-threads", joins_in_one_trial);
const Case joins_over_trials_case("sql-join-trials", joins_over_trials);
const Case joins_in_a_trace_case("sql-join-trace", joins_in_a_trace);
const Case stream_case("sql-stream", stream_a_trace);

}  // namespace
}  // namespace perfvault::benchmark
