#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "schema/base/error.hpp"
#include "schema/statistics.hpp"
#include "tests/benchmark/archive.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/benchmark/sampled_traces.hpp"
#include "tests/support/server.hpp"

namespace perfvault::benchmark {
namespace {

bool has_server() {
  if (testing::can_serve()) return true;
  Bench::skip("this build leaves out 'perfvault serve'");
  return false;
}

/// The median time for some requests, one after another.
double replies_s(const testing::Server& server, const std::vector<std::string>& targets) {
  std::vector<double> times;
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (const std::string& target : targets) {
      const testing::HttpReply reply =
          server.ask({.target = target, .headers = {{"Accept-Encoding", "gzip"}}});
      if (reply.status != 200) throw Error(fmt::format("{} gave status {}", target, reply.status));
    }
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return quantile(times, 0.5);
}

/// All that a browser asks for.
/// The page asks for the rows below the first 12 afterwards.
double first_screen_s(const testing::Server& server) {
  return replies_s(server, {"/", "/app.css", "/app.js", "/api/-/analyses", "/api/-/store", "/api/-/tags",
                            "/page/archive?limit=12"});
}

void explorer_archive(Bench& bench) {
  if (!has_server()) return;
  copy_archive(bench);
  const testing::Server server(bench.vault());
  const auto report = [&](std::string_view what) {
    bench.report(what, seconds(first_screen_s(server)), {"list", bench.perfvault({"list"}).wall_s},
                 {.times = 2});
  };
  report("first screen, 10,000 trials of one experiment");
  for (int experiment = 1; experiment < 100; ++experiment)
    bench.vault().output(
        {"rename", "archive/hourly", "--last", "100", "--experiment", std::to_string(experiment)});
  report("first screen, 100 experiments of 100 trials");
}

void explorer_clients(Bench& bench) {
  if (!has_server()) return;
  const std::string file = large_ppk(bench);
  copy_archive(bench);
  int imports = 0;
  const testing::Launch import =
      bench.vault().launch({"import", file, "--app", "extra", "--experiment", "new"});
  // Each under a name of its own, or it would be skipped.
  const auto rename_last = [&] {
    bench.vault().output({"rename", "extra/new", "--experiment", std::to_string(++imports)});
  };
  testing::run(import);
  const Timing alone = bench.time(import, rename_last);

  const testing::Server server(bench.vault());
  constexpr int clients = 16;
  Timing beside;
  const testing::CrowdOutcome crowd = testing::crowd_beside(
      server, clients,
      {"/page/archive?limit=12", "/api/top?trials=@1", "/api/history?trials=archive&last=500",
       "/api/diagnose?trials=@2", "/api/activity?trials=@3", "/api/imbalance.svg?trials=@4"},
      [&] { beside = bench.time(import, rename_last); });
  if (!crowd.failures.empty())
    throw Error(fmt::format("{} requests failed, first {}", crowd.failures.size(), crowd.failures[0]));
  fmt::print("  met: {} replies to {} clients, and no error\n", crowd.replies, clients);
  // The clients never pause, so the import gets only its share of the cores. Reads get 1 s to finish.
  const double share = std::max(1.0, (clients + 1.0) / std::thread::hardware_concurrency());
  bench.report("import of 16,384 ranks beside them", seconds(beside.wall_s), {"alone", alone.wall_s},
               {.times = share, .plus = 1});
}

/// Halves the window from the whole run down to fewer records than pixels, as a page of 1,280 pixels asks.
std::vector<double> zoom_steps_s(const testing::Server& server, int trial, double length_s) {
  std::vector<double> steps;
  for (int parts = 1; length_s / parts > 0.15; parts *= 2) {
    const double part = 1.0 / parts;
    const double from_s = 0.47 * (1 - part) * length_s;
    steps.push_back(
        replies_s(server, {fmt::format("/page/timeline/lanes?trials=@{}&columns=384&rows=340&from={}&to={}",
                                       trial, from_s, from_s + part * length_s)}));
  }
  return steps;
}

void explorer_zoom(Bench& bench) {
  if (!has_server()) return;
  const double small_length_s = import_sampled(bench, ten_million_records);
  const testing::Server server(bench.vault());
  const std::vector<double> small = zoom_steps_s(server, 1, small_length_s);
  const std::vector<double> large = zoom_steps_s(server, 2, 10 * small_length_s);
  const auto report = [&](std::string_view what, const auto& figure_of) {
    bench.report(what, seconds(figure_of(large)), {"a tenth of the records", figure_of(small)},
                 {.times = 1.5});
  };
  report("a zoom step on 100 million records: the mean", [](const std::vector<double>& steps) {
    return std::accumulate(steps.begin(), steps.end(), 0.0) / static_cast<double>(steps.size());
  });
  report("the slowest step", [](const std::vector<double>& steps) { return std::ranges::max(steps); });
  report("the whole run", [](const std::vector<double>& steps) { return steps.front(); });
  bench.report("the slowest step, against its aim", seconds(std::ranges::max(large)), {}, {.plus = 0.1});
  bench.report("the stack under the pointer",
               seconds(replies_s(server, {"/page/timeline/stack?trials=@2&ranks=500&at=47"})));
}

const Case explorer_zoom_case("explorer-zoom", explorer_zoom);
const Case explorer_archive_case("explorer-archive", explorer_archive);
const Case explorer_clients_case("explorer-clients", explorer_clients);

}  // namespace
}  // namespace perfvault::benchmark
