#include "tests/support/sample_stores.hpp"

#include <fmt/core.h>

#include "importers/common/input.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/support/flat_trials.hpp"

namespace perfvault::testing {
namespace {

template <class Row>
void write_timed(Trial& trial, const std::vector<Row>& rows) {
  TimedWriter<Row> writer(*trial.blocks);
  for (const Row& row : rows) writer.add(row);
  writer.finish();
}

}  // namespace

std::string released_store(const std::string& name) {
  return std::string(FileBytes(source_path("tests/stores/" + name + ".db.gz")).bytes());
}

/// Format 1's checksums hold under any ids. Each copy's ids lie 1,000 above the last one's.
void copy_format_1_trial(const std::string& path, int trial, int copies) {
  execute(path, fmt::format(R"(
    BEGIN;
    CREATE TEMP TABLE copy AS WITH RECURSIVE n(shift) AS
      (SELECT 1000 UNION ALL SELECT shift + 1000 FROM n LIMIT {1}) SELECT shift FROM n;
    INSERT INTO trial SELECT shift, 'copies', 'hourly', shift,
      strftime('%Y-%m-%dT%H:%M:%SZ', started_at, (shift / 1000) || ' hours'), date_source, imported_at, format,
      source, content_hash, ranks, threads, processors, time_metric, runtime_s, call_tree, has_trace
      FROM copy CROSS JOIN trial WHERE id = {0};
    INSERT INTO thread SELECT id + shift, shift, name, rank, thread, context, kind, device, host, is_processor
      FROM copy CROSS JOIN thread WHERE trial_id = {0};
    INSERT INTO stored_metric SELECT shift, position, metric_id, stored_per_unit, clock, sums_only, total_sum,
      total_max, irregular_values FROM copy CROSS JOIN stored_metric WHERE trial_id = {0};
    INSERT INTO stored_statistics SELECT shift, position, event_id, threads_present, calls, exclusive_sum,
      exclusive_min, exclusive_max, exclusive_stddev, inclusive_sum, inclusive_min, inclusive_max, inclusive_stddev
      FROM copy CROSS JOIN stored_statistics WHERE trial_id = {0};
    INSERT INTO stored_metadata SELECT id + ((shift - {0}) << 32), thread_id + shift, threads, digits, key_id, value,
      number FROM copy CROSS JOIN stored_metadata WHERE id BETWEEN {0} << 32 AND (({0} + 1) << 32) - 1;
    INSERT INTO import_note SELECT shift, position, severity, message FROM copy CROSS JOIN import_note WHERE trial_id = {0};
    INSERT INTO stored_block SELECT id + shift, shift, kind, owner, level, first, last, items, codec, checksum, data
      FROM copy CROSS JOIN stored_block WHERE trial_id = {0};
    COMMIT)",
                            trial, copies));
}

Trial trial_with_links() {
  Trial trial = flat_trial({{"solve", {3, 1, 0}}, {"MPI_Allreduce", {1, 3, 0}}, {"saxpy", {0, 0, 2}}});
  trial.threads[2] = {
      .name = "rank 1 stream 7", .rank = 1, .thread = 7, .kind = ThreadKind::gpu, .device = "0"};
  trial.metrics[0].metric.description = "Simulated time";
  trial.events[0].module = "libsolver.so";
  trial.events[1].activity = Activity::communication;
  trial.metadata = {{"compiler", "gcc"}, {"pid", "4100", 0}, {"pid", "4107", 1}};
  trial.notes = {{Severity::info, "It is simulated."}};
  trial.gauges = {{.name = "power", .owner = "node0"}};
  trial.counters = {{"size", {{1, 2, 10, 30, 20, 1000}}}};
  constexpr std::int64_t second = 1'000'000'000;
  for (const ThreadIndex rank : {0U, 1U}) {
    TraceWriter line(*trial.blocks, rank);
    line.add(0, 0);
    line.add((rank == 0 ? 3 : 1) * second, 1);
    line.finish(4 * second);
  }
  GaugeWriter power(*trial.blocks, 0);
  power.add(0, 150);
  power.finish();

  write_communicators(*trial.blocks, std::vector<Communicator>{{"reversed", {1, 0}}});
  write_timed<Link>(trial, {{{0, 10, 20, 0, 0}, {1, 5, 30, 0, 0}, LinkKind::message, 4096, 17, 0},
                            {{1, 40, 45, 0, 0}, {2, 100, 2 * second, 2, 2}, LinkKind::launch}});
  write_timed<Collective>(trial, {{{0, 3 * second, 4 * second, 1, 1}, CollectiveKind::all_reduce, 0},
                                  {{1, second, 4 * second, 1, 1}, CollectiveKind::all_reduce, 0}});
  write_timed<DeviceInterval>(trial,
                              {{2, 100, 2 * second, 2}, {2, second, second + 50, 2, DeviceWork::copy, 64}});
  return trial;
}

Trial trial_with_spreads() {
  Trial trial = flat_trial({{"solve", {1}}, {"io", {1}}});
  trial.threads.clear();
  trial.calls.clear();
  trial.ranks = 4;
  MetricValues& time = trial.metrics[0] = {{"time", "s", 1, Clock::wall, true, true}, {}, 13};
  time.cells[0].add(whole_trial, 40, 40);
  time.cells[1].add(whole_trial, 6, 6);
  time.spreads = {{0, {.ranks = 4, .inclusive = {8, 10, 12}}}, {1, {.ranks = 3, .inclusive = {1, 2, 3}}}};
  return trial;
}

}  // namespace perfvault::testing
