#include "tests/support/sample_stores.hpp"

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

Trial trial_with_links() {
  Trial trial = flat_trial({{"solve", {3, 1, 0}}, {"MPI_Allreduce", {1, 3, 0}}, {"saxpy", {0, 0, 2}}});
  trial.threads[2] = {
      .name = "rank 1 stream 7", .rank = 1, .thread = 7, .kind = ThreadKind::gpu, .device = "0"};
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
