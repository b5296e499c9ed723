#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "schema/base/error.hpp"
#include "schema/statistics.hpp"
#include "tests/benchmark/archive.hpp"
#include "tests/benchmark/benchmark.hpp"
#include "tests/support/server.hpp"

namespace perfvault::benchmark {
namespace {

bool has_server() {
  if (testing::can_serve()) return true;
  Bench::skip("this build leaves out 'perfvault serve'");
  return false;
}

/// The median time for all that a browser asks for its first screen, one request after another.
double first_screen_s(const testing::Server& server) {
  std::vector<double> times;
  for (int run = 0; run < 7; ++run) {
    const auto start = std::chrono::steady_clock::now();
    for (const char* target :
         {"/", "/app.css", "/app.js", "/api/-/analyses", "/api/-/store", "/api/-/tags", "/page/archive"}) {
      const testing::HttpReply reply =
          server.ask({.target = target, .headers = {{"Accept-Encoding", "gzip"}}});
      if (reply.status != 200) throw Error(fmt::format("{} gave status {}", target, reply.status));
    }
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return quantile(times, 0.5);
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
      {"/page/archive", "/api/top?trials=@1", "/api/history?trials=archive&last=500",
       "/api/diagnose?trials=@2", "/api/tree?trials=@3", "/api/imbalance.svg?trials=@4"},
      [&] { beside = bench.time(import, rename_last); });
  if (!crowd.failures.empty())
    throw Error(fmt::format("{} requests failed, first {}", crowd.failures.size(), crowd.failures[0]));
  fmt::print("  met: {} replies to {} clients, and no error\n", crowd.replies, clients);
  // The clients never pause, so the import gets only its share of the cores. Reads get 1 s to finish.
  const double share = std::max(1.0, (clients + 1.0) / std::thread::hardware_concurrency());
  bench.report("import of 16,384 ranks beside them", seconds(beside.wall_s), {"alone", alone.wall_s},
               {.times = share, .plus = 1});
}

const Case explorer_archive_case("explorer-archive", explorer_archive);
const Case explorer_clients_case("explorer-clients", explorer_clients);

}  // namespace
}  // namespace perfvault::benchmark
