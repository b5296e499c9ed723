#include <gmock/gmock.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "tests/inbox/jobs.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

#ifdef PERFVAULT_SANITIZED
constexpr int job_count = 100;
#else
constexpr int job_count = 1000;
#endif
constexpr int node_count = 4, merger_count = 2;

/// Kills every other command at a random moment of the time that the last whole one took.
class Killer {
 public:
  explicit Killer(int seed) : random_(static_cast<unsigned>(seed)) {}

  /// Whether it finished.
  bool run_or_kill(Launch launch) {
    const double moment = std::uniform_real_distribution(0.0, 2.0)(random_);
    if (moment < 1 && usual_s_ > 0) launch.signal_after_s = moment * usual_s_;
    const Outcome outcome = run(launch);
    if (outcome.status == 128 + SIGKILL) return false;
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    if (!launch.signal_after_s) usual_s_ = outcome.wall_s;
    return true;
  }
  bool tosses_heads() { return random_() % 2 == 0; }

 private:
  std::mt19937 random_;
  double usual_s_ = 0;
};

TEST(InboxUnderKills, EveryFinishedTrialArrivesExactlyOnce) {
  const Vault vault;
  const std::string inbox = vault.path("inbox");
  std::filesystem::create_directory(inbox);
  std::vector<char> finished(job_count + 1);
  std::atomic<int> running_nodes = node_count, killed_jobs = 0, killed_merges = 0;

  const auto run_jobs = [&](int node) {
    Killer killer(node);
    for (int job = node + 1; job <= job_count; job += node_count) {
      const Launch launch = vault.launch(import_of_job(vault, job, inbox));
      bool is_done = killer.run_or_kill(launch);
      if (!is_done) ++killed_jobs;
      if (!is_done && killer.tosses_heads())
        is_done = killer.run_or_kill(launch);  // as a scheduler requeues it
      finished[static_cast<std::size_t>(job)] = is_done ? 1 : 0;
    }
    --running_nodes;
  };
  const auto keep_merging = [&](int merger) {
    Killer killer(100 + merger);
    while (running_nodes > 0 || killed_merges == 0) {
      if (!killer.run_or_kill(vault.launch({"merge", inbox}))) ++killed_merges;
    }
  };
  {
    std::vector<std::jthread> threads;
    threads.reserve(node_count + merger_count);
    for (int node = 0; node < node_count; ++node) threads.emplace_back(run_jobs, node);
    for (int merger = 0; merger < merger_count; ++merger) threads.emplace_back(keep_merging, merger);
  }
  vault.output({"merge", inbox});

  std::vector<int> arrivals(job_count + 1);
  for (const Row& row : query(vault, "select name, runtime_s from trial")) {
    const auto job = static_cast<std::size_t>(row.number("runtime_s"));
    EXPECT_EQ(row.text("name"), "job-" + std::to_string(job));
    ++arrivals.at(job);
  }
  for (std::size_t job = 1; job <= job_count; ++job) {
    EXPECT_GE(arrivals[job], finished[job]) << "job " << job;
    EXPECT_LE(arrivals[job], 1) << "job " << job;
  }
  EXPECT_GT(killed_jobs, job_count / 20);
  EXPECT_GT(std::ranges::count(finished, 1), job_count / 3);
  EXPECT_THAT(paths_in(inbox), ::testing::Each(::testing::EndsWith(".partial")));
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

}  // namespace
}  // namespace perfvault::testing
