#include <fmt/core.h>

#include "tests/benchmark/sampled_traces.hpp"
#include "tests/support/paje_samples.hpp"

namespace perfvault::benchmark {
namespace {

/// Times the table and the chart of trial 2 beside those of trial 1, which has a tenth of the records.
void compare_timelines(Bench& bench, double small_length_s, double times = 2) {
  struct Window {
    std::string_view name;
    double from, to;  // as fractions of the run
  };
  const std::string chart = bench.vault().path("timeline.svg");
  for (const Window window :
       {Window{"whole run", 0, 2}, {"a third", 0.4, 0.733}, {"a thirtieth", 0.5, 0.533}}) {
    for (const bool with_chart : {false, true}) {
      const auto time = [&](const std::string& trial, double length_s) {
        std::vector<std::string> arguments{"timeline", trial,
                                           "--from",   fmt::format("{}", window.from * length_s),
                                           "--to",     fmt::format("{}", window.to * length_s)};
        if (with_chart) arguments.insert(arguments.end(), {"--chart", chart});
        return bench.perfvault(arguments).wall_s;
      };
      const Reference tenth{"a tenth of the records", time("@1", small_length_s)};
      bench.report(fmt::format("{}: {}", window.name, with_chart ? "chart" : "table"),
                   seconds(time("@2", small_length_s * 10)), tenth, {.times = times});
    }
    bench.report("its SVG", megabytes_of(chart), {}, {.plus = 5});
  }
}

void short_lines(Bench& bench) {
  compare_timelines(bench, import_sampled(bench, {.threads = 1024, .functions = 200, .records = 977}), 1.5);
}
void many_threads(Bench& bench) { compare_timelines(bench, import_sampled(bench, ten_million_records)); }
void many_contexts(Bench& bench) {
  compare_timelines(bench, import_sampled(bench, {.threads = 16, .functions = 3000, .records = 100'000}));
}

void workers(Bench& bench) {
  for (const int tasks : {20'000, 200'000}) {
    bench.vault().output(
        {"import", bench.input(fmt::format("starpu-8-{}.trace", tasks), [&](const std::string& path) {
           testing::write_file(path, testing::simulated_starpu_trace(8, tasks));
         })});
  }
  compare_timelines(bench, 20);
}

const Case short_lines_case("timeline-short", short_lines);
const Case many_threads_case("timeline-threads", many_threads);
const Case many_contexts_case("timeline-contexts", many_contexts);
const Case workers_case("timeline-workers", workers);

}  // namespace

double import_sampled(Bench& bench, testing::RunShape shape) {
  const double small_length_s = static_cast<double>(shape.records) / 1000;
  for (int trial = 0; trial < 2; ++trial, shape.records *= 10) {
    const std::string name = fmt::format("v4-{}-{}-{}", shape.threads, shape.functions, shape.records);
    bench.vault().output({"import", bench.input(name, [&](const std::string& path) {
                            testing::write_v4_database(path, shape);
                          })});
  }
  return small_length_s;
}

}  // namespace perfvault::benchmark
