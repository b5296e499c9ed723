#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/support/otf2_writer.hpp"

namespace perfvault::benchmark {
namespace {

Timing empty_otf2_pass(const Bench& bench, const std::string& anchor) {
  return bench.time({.command = {testing::build_path("otf2-empty-pass"), anchor}});
}

void otf2_ring(Bench& bench) {
  if (!testing::has_corpus()) return Bench::skip("it needs PERFVAULT_CORPUS");
  const std::string packed = testing::corpus_path("scorep/eztrace-ring-2m-events.tar.gz");
  const std::string folder = bench.input("eztrace-ring", [&](const std::string& path) {
    std::filesystem::create_directory(path);
    if (testing::run({.command = {"tar", "xf", packed, "--strip-components=1", "-C", path}}).status != 0)
      throw Error("cannot unpack " + packed);
  });
  const Timing pass = empty_otf2_pass(bench, folder + "/eztrace_log.otf2");
  const Timing import = bench.import({folder});
  bench.report("import of 2.4 million events", seconds(import.wall_s), {"empty pass", pass.wall_s},
               {.times = 3});
  bench.report("its CPU time", seconds(import.cpu_s), {"empty pass", pass.cpu_s});
  bench.report("store", megabytes_of(bench.vault().store()), {".tar.gz", megabytes_of(packed).value},
               {.times = 1});
  const Timing waits = bench.perfvault({"waits", "@1"});
  bench.report("waits", seconds(waits.wall_s), {"empty pass", pass.wall_s}, {.times = 1.5});
}
const Case otf2_ring_case("otf2-ring", otf2_ring);

/// PERFVAULT_BENCHMARK_EVENTS gives the size, in millions of events.
void otf2_many_ranks(Bench& bench) {
  constexpr std::uint32_t ranks = 4096;
  constexpr double events_per_round = 11.4 * ranks;
  const char* setting = std::getenv("PERFVAULT_BENCHMARK_EVENTS");
  const double millions = std::clamp(parse_real(setting != nullptr ? setting : "").value_or(100), 1.0, 1e4);
  const auto with_few_files = [&](std::vector<std::string> arguments) {
    testing::Launch launch = bench.vault().launch(std::move(arguments));
    launch.command.insert(launch.command.begin(), {"sh", "-c", "ulimit -n 1024 && exec \"$@\"", "sh"});
    return launch;
  };
  struct Timings {
    Timing import, waits;
  };
  const auto measure = [&](double events) {
    const auto rounds = static_cast<std::uint64_t>(events / events_per_round) + 1;
    const std::string folder =
        bench.input(fmt::format("otf2-ring-{}x{}", ranks, rounds),
                    [&](const std::string& path) { testing::write_simulated_ring(path, ranks, rounds); });
    return Timings{bench.time(with_few_files({"import", folder}),
                              [&] { std::filesystem::remove(bench.vault().store()); }),
                   bench.time(with_few_files({"waits", "@1"}))};
  };
  const auto report = [&](const std::string& what, const Timing& whole, const Timing& tenth) {
    bench.report(what, seconds(whole.wall_s), {"a tenth of it", tenth.wall_s}, {.times = 12});
    bench.report("its peak memory", mebibytes(whole.peak_mib), {"a tenth of it", tenth.peak_mib},
                 {.plus = 1024});
  };
  const Timings tenth = measure(millions * 1e5);
  const Timings whole = measure(millions * 1e6);
  report(fmt::format("import of {} million events, 4,096 ranks", millions), whole.import, tenth.import);
  report("waits", whole.waits, tenth.waits);
}
const Case otf2_many_ranks_case("otf2-many-ranks", otf2_many_ranks);

}  // namespace
}  // namespace perfvault::benchmark
