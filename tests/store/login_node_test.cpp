// Runs perfvault with login_node.c preloaded.
#include <gmock/gmock.h>
#include <sqlite3.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "examples/simulate/simulation.hpp"
#include "schema/base/cpu_limits.hpp"
#include "schema/store/lock_file.hpp"
#include "schema/store/query.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

Launch on_node(const Vault& vault, const std::vector<std::string>& settings,
               std::vector<std::string> arguments) {
  Launch launch = vault.launch(std::move(arguments));
  launch.environment.insert(launch.environment.end(), settings.begin(), settings.end());
  launch.environment.insert(
      launch.environment.end(),
      {"LD_PRELOAD=" + build_path("login_node.so"), "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"});
  return launch;
}

std::string small_ppk(const Scratch& scratch, std::uint64_t seed) {
  return scratch.write(std::to_string(seed) + ".ppk",
                       tau_ppk(simulation::simulate({.ranks = 2, .seed = seed})));
}

TEST(ThreadLimit, FollowTheTightestQuotaOfAnyControlGroup) {
  const Scratch root;
  root.write("user/cpu.max", "250000 100000\n");
  root.write("user/session/cpu.max", "max 100000\n");
  root.write("cpu,cpuacct/job/cpu.cfs_quota_us", "50000\n");
  root.write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  root.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  const auto cpus = [&](const char* membership) {
    return cgroup_cpus(root.write("cgroup", membership), root.folder());
  };
  EXPECT_EQ(cpus("0::/user/session\n"), 3U);
  EXPECT_EQ(cpus("5:cpuset:/user\n4:cpu,cpuacct:/job\n"), 1U);
  EXPECT_EQ(cpus("4:cpu,cpuacct:/\n0::/\n"), std::nullopt);
}

TEST(ThreadLimit, AreCappedByAffinityAModestDefaultAndJobs) {
  const Vault vault;
  const std::string file = small_ppk(vault, 1);
  const auto started = [&](int cpus, std::vector<std::string> options) {
    const std::string log = vault.write("threads", "");
    options.insert(options.begin(), {"import", file});
    EXPECT_EQ(
        run(on_node(vault, {"NODE_CPUS=" + std::to_string(cpus), "NODE_THREAD_LOG=" + log}, options)).status,
        0);
    return read_file(log).size();
  };
  const std::size_t quota = cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup").value_or(256);
  const std::size_t not_computing = started(256, {"--jobs", "1"});
  EXPECT_LE(not_computing, 2U);
  const auto computing = [&](int cpus, const std::vector<std::string>& options) {
    return 1 + started(cpus, options) - not_computing;
  };
  EXPECT_EQ(computing(256, {}), std::min<std::size_t>(8, quota));
  EXPECT_EQ(computing(256, {"--jobs", "20"}), std::min<std::size_t>(20, quota));
  EXPECT_EQ(computing(3, {"--jobs", "20"}), std::min<std::size_t>(3, quota));
  EXPECT_EQ(vault.run({"list", "--jobs", "0"}).status, 2);
}

TEST(ThreadLimit, CommandsWorkWithThoseThatAProcessLimitLeaves) {
  for (const char* limit : {"NODE_THREADS=0", "NODE_THREADS=1"}) {
    const Vault vault;
    vault.write("tasks.trace.gz", gzipped(simulated_starpu_trace(2, 50)));
    small_ppk(vault, 3);
    run({.command = {"tar", "cf", "packed.tar", "3.ppk"}, .folder = vault.folder()});
    for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
             {"import", small_ppk(vault, 1), small_ppk(vault, 2), "tasks.trace.gz", "packed.tar"},
             {"check"},
             {"timeline", "@3"},
             {"diagnose", "@1"}}) {
      const Outcome outcome = run(on_node(vault, {"NODE_CPUS=256", limit}, command));
      EXPECT_EQ(outcome.status, 0) << limit << " " << command[0] << ": " << outcome.err;
    }
    EXPECT_EQ(rows(vault, {"list"}).size(), 4U);
  }
}

TEST(ThreadLimit, AChartWithoutAThreadForPangoFailsCleanly) {
  const Vault vault;
  store_trial(vault, flat_trial({{"f", {1}}}), "a/e/n");
  const std::string chart = vault.write("out/chart.svg", "old");
  const Outcome outcome = run(on_node(vault, {"NODE_THREADS=0"}, {"top", "@1", "--chart", chart}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("process limit"));
  EXPECT_EQ(read_file(chart), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(vault.path("out")), {}), 1);
}

class WithoutLocks : public ::testing::TestWithParam<int> {
 protected:
  Launch launch(std::vector<std::string> arguments) const {
    return on_node(vault, {"NODE_LOCK_ERRNO=" + std::to_string(GetParam())}, std::move(arguments));
  }
  Vault vault;
  std::string link = vault.store() + "-lock";
};

INSTANTIATE_TEST_SUITE_P(LustreAndNfs, WithoutLocks, ::testing::Values(ENOSYS, ENOLCK));

TEST_P(WithoutLocks, WritersTakeTurnsAndLeaveNothingBehind) {
  {
    std::vector<std::jthread> jobs;
    for (std::uint64_t job = 1; job <= 4; ++job) {
      jobs.emplace_back([this, file = small_ppk(vault, job)] {
        const Outcome outcome = run(launch({"import", file}));
        EXPECT_EQ(outcome.status, 0) << outcome.err;
      });
    }
  }
  EXPECT_THAT(run(launch({"check"})).out, HasSubstr("4 trials: all is well"));
  EXPECT_THAT(run(launch({"sql", "SELECT count(DISTINCT trial_id) + 40 FROM measurement"})).out,
              HasSubstr("44"));
  EXPECT_EQ(run(launch({"export", "*", "-o", "copy.db"})).status, 0);
  EXPECT_FALSE(std::filesystem::is_symlink(link));
}

TEST_P(WithoutLocks, AnotherHostsLinkIsHeededWithLocksOrWithout) {
  store_trial(vault, flat_trial({{"f", {1}}}), "a/e/n");
  std::filesystem::create_symlink("process 4711 on node12", link);
  for (const Launch& command :
       {launch({"tag", "@1", "a=b", "--wait", "0"}), vault.launch({"list", "--wait", "0"})}) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err,
                ::testing::AllOf(HasSubstr("process 4711 on node12"), HasSubstr("perfvault.db-lock")));
  }
}

TEST_P(WithoutLocks, AKilledWritersWorkIsRolledBack) {
  store_trial(vault, flat_trial({{"f", {1}}}), "a/e/n");
  const std::string before = read_file(vault.store());
  // As such a writer leaves them: its link, its journal, and a store that is half written.
  Store({vault.store()}, Access::write).write([&](StoreReader& reader) {
    Query(reader.connection(), "DELETE FROM stored_block").run();
    sqlite3_db_cacheflush(reader.connection());
    for (const std::string suffix : {"", "-journal"})
      run({.command = {"cp", vault.store() + suffix, vault.path("killed.db" + suffix)}});
  });
  ASSERT_NE(read_file(vault.path("killed.db")), before);
  LockFile own(vault.path("own-lock"));
  ASSERT_TRUE(own.try_lock(true));
  constexpr int above_any_process = 1 << 23;
  std::filesystem::create_symlink(
      "process " + std::to_string(above_any_process) + own.holder().substr(own.holder().find(" on ")),
      vault.path("killed.db-lock"));

  EXPECT_THAT(run(launch({"check", "--db", "killed.db", "--wait", "0"})).out,
              HasSubstr("1 trial: all is well"));
  EXPECT_EQ(read_file(vault.path("killed.db")), before);
}

}  // namespace
}  // namespace perfvault::testing
