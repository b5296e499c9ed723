#include "schema/base/text.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/formats/simulated_inputs.hpp"

namespace perfvault::benchmark {
namespace {

/// Imports a simulated text of `size`, beside reading it and beside a tenth of it.
void import_text(Bench& bench, const std::string& name, std::string_view what, unsigned size,
                 std::string (*make)(unsigned size)) {
  const auto input = [&](unsigned count) {
    return bench.input(fmt::format("{}-{}.txt", name, count),
                       [&](const std::string& path) { testing::write_file(path, make(count)); });
  };
  const std::string large = input(size);
  bench.report("size of the text", megabytes_of(large));
  bench.report("import", seconds(bench.import({large}).wall_s), {"cat", bench.cat({large}).wall_s});
  bench.report_growth(what, input(size / 10), large);
}

void import_perf_text(Bench& bench) {
  import_text(bench, "perf", "100,000 simulated samples, 12 frames deep", 100'000,
              [](unsigned samples) { return testing::simulated_perf_text(samples); });
}

void import_folded_stacks(Bench& bench) {
  import_text(bench, "folded", "100,000 simulated stacks, 12 frames deep", 100'000, [](unsigned lines) {
    std::string text;
    for (unsigned at = 0; at < lines; ++at) text += join(testing::simulated_stack(at), ";") + " 1\n";
    return text;
  });
}

void import_timer_table(Bench& bench) {
  import_text(bench, "timers", "500,000 simulated rows: 100 runs, 250 ranks, 20 regions", 100,
              [](unsigned runs) { return testing::simulated_timer_table(static_cast<int>(runs), 250, 20); });
}

const Case perf_text_case("perf-import", import_perf_text);
const Case folded_stacks_case("folded-import", import_folded_stacks);
const Case timer_table_case("table-import", import_timer_table);

}  // namespace
}  // namespace perfvault::benchmark
