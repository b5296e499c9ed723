#include <gmock/gmock.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <random>
#include <thread>

#include "engine/upkeep/check.hpp"
#include "examples/simulate/simulation.hpp"
#include "importers/common/input.hpp"
#include "schema/store/query.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/rows.hpp"
#include "tests/support/sample_stores.hpp"
#include "tests/support/tau_files.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

std::string simulated_ppk(const Scratch& scratch, const std::string& name, std::uint64_t seed, int ranks) {
  return scratch.write(name + ".ppk",
                       tau_ppk(simulation::simulate({.ranks = ranks, .seed = seed, .small_routines = 100})));
}

/// Opens the store as `check` does, and gives each trial's name and number of rows.
std::string sound_contents(const std::string& path) {
  return Store({path}, Access::read).read([](StoreReader& reader) {
    EXPECT_TRUE(check_file(reader).empty());
    for (const TrialInfo& trial : reader.trials()) EXPECT_FALSE(check_trial(reader, trial));
    Query query(reader.connection(),
                "SELECT (SELECT group_concat(name) FROM trial), (SELECT count(*) FROM stored_block), "
                "(SELECT count(*) FROM stored_metadata), (SELECT count(*) FROM stored_statistics)");
    query.next();
    return query.text(0) + " " + query.text(1) + " " + query.text(2) + " " + query.text(3);
  });
}

class Killed : public ::testing::Test {
 protected:
  void SetUp() override {
    vault.output({"import", simulated_ppk(vault, "first", 1, 32), simulated_ppk(vault, "second", 2, 32)});
    vault.output({"import", "--db", "other.db", simulated_ppk(vault, "third", 3, 32)});
  }

  /// Sends the signal at random moments of the command's life. Returns how many of them fell in a
  /// transaction.
  int at_random_moments(const std::vector<std::string>& command, int signal, int moments) {
#ifdef PERFVAULT_SANITIZED
    moments = std::min(moments, 60);  // each takes five times as long
#endif
    const std::string start = read_file(vault.store()), before = sound_contents(vault.store());
    double life_s = vault.run(command).wall_s;
    const std::string after = sound_contents(vault.store());
    EXPECT_NE(before, after);

    std::mt19937_64 random(7);
    int journals = 0;
    const auto missed_the_transaction = [&] { return signal == SIGKILL && journals == 0; };
    for (int hits = 0; hits < moments * (missed_the_transaction() ? 10 : 1);) {
      std::filesystem::remove(vault.store() + "-journal");
      write_file(vault.store(), start);
      Launch launch = vault.launch(command);
      launch.signal = signal;
      launch.signal_after_s = life_s * static_cast<double>(200 + random() % 800) / 1000;
      const Outcome outcome = run(launch);
      journals += std::filesystem::exists(vault.store() + "-journal") ? 1 : 0;
      const std::string found = sound_contents(vault.store());
      EXPECT_TRUE(found == after || (found == before && outcome.status == 128 + signal))
          << found << outcome.err;
      // The machine's load changes, so the range follows the command's life.
      hits += outcome.status == 0 ? 0 : 1;
      life_s *= outcome.status == 0 ? 0.9 : 1.01;
    }
    return journals;
  }

  Vault vault;
};

TEST_F(Killed, AnImportIsWholeOrAbsent) {
  EXPECT_GT(at_random_moments({"import", "third.ppk"}, SIGKILL, 200), 0);
}
TEST_F(Killed, AMergeIsWholeOrAbsent) {
  EXPECT_GT(at_random_moments({"merge", "other.db"}, SIGKILL, 150), 0);
}
TEST_F(Killed, ARemovalIsWholeOrAbsent) { EXPECT_GT(at_random_moments({"remove", "@1"}, SIGKILL, 150), 0); }
TEST_F(Killed, AMigrationIsWholeOrAbsent) {
  write_file(vault.store(), released_store("format-1"));
  EXPECT_GT(at_random_moments({"upgrade"}, SIGKILL, 15), 0);
}
TEST_F(Killed, CtrlCLeavesNoJournal) { EXPECT_EQ(at_random_moments({"import", "third.ppk"}, SIGINT, 40), 0); }

TEST_F(Killed, CtrlCEndsAWaitForTheLock) {
  Store({vault.store()}, Access::write).write([&](StoreReader&) {
    Launch launch = vault.launch({"import", "third.ppk"});
    launch.signal = SIGINT;
    launch.signal_after_s = 0.3;
    EXPECT_EQ(run(launch).status, 128 + SIGINT);
  });
}

TEST_F(Killed, AnInterruptedExportLeavesTheOldFile) {
  const std::vector<std::string> command{"export", "*", "-o", "out/all.csv"};
  const std::string path = vault.write("out/all.csv", "");
  const double life_s = vault.run(command).wall_s;
  const std::string whole = read_file(path);
  for (int tenths = 1; tenths < 10; ++tenths) {
    write_file(path, "old");
    Launch launch = vault.launch(command);
    launch.signal = SIGINT;
    launch.signal_after_s = life_s * tenths / 10;
    run(launch);
    EXPECT_TRUE(read_file(path) == "old" || read_file(path) == whole);
    EXPECT_THAT(list_folder(vault.path("out")), ::testing::ElementsAre("all.csv"));
  }
}

/// As on a full disk or a spent quota, writes past `kibibytes` fail.
Outcome run_with_room(const Vault& vault, std::uintmax_t kibibytes, std::vector<std::string> arguments) {
  Launch launch = vault.launch(std::move(arguments));
  launch.command.insert(launch.command.begin(),
                        {"bash", "-c", R"(ulimit -f "$0"; exec "$@")", std::to_string(kibibytes)});
  return run(launch);
}

TEST(FullDisk, AnImportFailsAndTheStoreStaysAsItWas) {
  const Vault vault;
  vault.output({"import", simulated_ppk(vault, "first", 1, 4)});
  const std::string before = sound_contents(vault.store());
  const Outcome outcome = run_with_room(vault, std::filesystem::file_size(vault.store()) / 1024 + 8,
                                        {"import", simulated_ppk(vault, "large", 2, 128)});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("free space"));
  EXPECT_EQ(sound_contents(vault.store()), before);
}

TEST(FullDisk, NoOutputReplacesAGoodFile) {
  const Vault vault;
  vault.output({"import", simulated_ppk(vault, "first", 1, 32)});
  for (const std::vector<std::string>& command :
       std::vector<std::vector<std::string>>{{"export", "@1", "-o", "out/a.ppk"},
                                             {"export", "@1", "-o", "out/a.csv"},
                                             {"report", "@1", "-o", "out/a.pdf"},
                                             {"top", "@1", "--chart", "out/a.svg"}}) {
    const std::string path = vault.write(command.back(), "good");
    EXPECT_EQ(run_with_room(vault, 8, command).status, 1) << command.back();
    EXPECT_EQ(read_file(path), "good");
  }
  EXPECT_EQ(list_folder(vault.path("out")).size(), 4U);
}

TEST(Concurrency, ThirtyTwoImportsIntoANewStoreThenAnOldOne) {
  const Vault vault;
  for (std::uint64_t round = 0; round < 2; ++round) {
    std::vector<std::string> files;
    for (std::uint64_t job = 0; job < 32; ++job)
      files.push_back(simulated_ppk(vault, std::to_string(job), 1 + round * 32 + job, 4));
    std::atomic<int> running = 32;
    std::vector<std::jthread> jobs;
    for (const auto& file : files) {
      jobs.emplace_back([&] {
        const Outcome outcome = vault.run({"import", file});
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        --running;
      });
    }
    while (running > 0) {
      if (!std::filesystem::exists(vault.store())) continue;
      const auto seen =
          query(vault,
                "SELECT (SELECT count(*) FROM trial) - count(DISTINCT trial_id) AS partial FROM measurement");
      EXPECT_EQ(seen.at(0).number("partial"), 0);
    }
  }
  EXPECT_EQ(rows(vault, {"list"}).size(), 64U);
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

TEST(Damage, AFlippedBitNamesItsTrialAndSparesTheOthers) {
  const Vault vault;
  vault.output({"import", simulated_ppk(vault, "hit", 1, 2), simulated_ppk(vault, "spared", 2, 2)});
  const std::string start = read_file(vault.store());
  const auto sums = [](int trial) {
    return std::vector<std::string>{
        "sql",
        "SELECT sum(exclusive), sum(calls) FROM (SELECT trial_id, exclusive, calls FROM measurement UNION "
        "ALL SELECT trial_id, exclusive, calls FROM path_measurement) WHERE trial_id = " +
            std::to_string(trial)};
  };
  const std::string right = vault.output(sums(1)), right_for_other = vault.output(sums(2));

  for (const Row& block : query(vault, "SELECT kind, data FROM stored_block WHERE trial_id = 1")) {
    std::string tail;  // a block's last bytes lie together on one page
    const std::string& hexadecimal = block.text("data");
    for (std::size_t at = hexadecimal.size() - 24; at < hexadecimal.size(); at += 2) {
      tail += static_cast<char>(std::stoi(hexadecimal.substr(at, 2), nullptr, 16));
    }
    std::string bytes = start;
    const std::size_t place = bytes.find(tail);
    if (place == std::string::npos || place != bytes.rfind(tail)) continue;
    bytes[place + 5] ^= 4;
    write_file(vault.store(), bytes);

    const Outcome asked = vault.run(sums(1));
    EXPECT_TRUE(asked.out == right ||
                (asked.status == 1 && asked.err.find("default/hit (@1)") != std::string::npos))
        << asked.err;
    EXPECT_EQ(vault.output(sums(2)), right_for_other);
    const auto damage = parse_rows(vault.run({"check", "--format", "json"}).out);
    ASSERT_EQ(damage.size(), 1U) << block.text("kind");
    EXPECT_EQ(damage[0].text("trial"), "hit");
  }
  const Outcome salvage = vault.run({"merge", "--db", "salvaged.db", vault.store()});
  EXPECT_EQ(salvage.status, 1);
  EXPECT_EQ(rows(vault, {"list", "--db", "salvaged.db"}).at(0).text("trial"), "spared");
  vault.output({"remove", "@1"});
  EXPECT_EQ(vault.run({"check"}).status, 0);
}

TEST(Damage, CheckFindsRowsThatDisagreeWithTheBlocks) {
  for (const char* harm :
       {"UPDATE stored_statistics SET exclusive_sum = exclusive_sum + 1000 WHERE event_id = 2",
        "UPDATE stored_metric SET total_max = 2 * total_max", "UPDATE trial SET runtime_s = 1",
        "DELETE FROM stored_block WHERE kind = 'region' AND owner = 0", "DELETE FROM stored_metric",
        "DELETE FROM thread WHERE rank = 1", "DELETE FROM stored_event WHERE id = 2"}) {
    const Vault vault;
    store_trial(vault, flat_trial({{"f", {1, 2}}, {"g", {3, 4}}}), "a/e/harmed");
    execute(vault.store(), harm);
    const Outcome outcome = vault.run({"check"});
    EXPECT_EQ(outcome.status, 1) << harm;
    EXPECT_THAT(outcome.out, HasSubstr("harmed")) << harm;
  }
}

TEST(Damage, CheckAndMergeNoticeAnyChangedRow) {
  const Vault vault;
  vault.output({"import", simulated_ppk(vault, "profile", 1, 2),
                vault.write("tasks.trace", simulated_starpu_trace(2, 20) + "cut")});
  const std::string sound = read_file(vault.store());
  for (const auto& [rows, harm] : std::vector<std::pair<std::string, std::string>>{
           {"own figures", "trial SET processors = 1"},
           {"threads", "thread SET rank = rank + 4"},
           {"threads", "thread SET host = 'elsewhere'"},
           {"events", "stored_event SET short_name = 'nain' WHERE short_name = 'main'"},
           {"events", "stored_event SET activity = 'idle' WHERE name = 'gemm'"},
           {"metrics", "stored_metric SET stored_per_unit = 2 WHERE position = 1"},
           {"statistics", "stored_statistics SET exclusive_max = exclusive_max * (1 + 1e-15)"},
           {"metadata", "stored_metadata SET number = number + 1"},
           {"metadata", "stored_key SET key = upper(key)"},
           {"notes", "import_note SET severity = 'info'"},
           {"gauges", "stored_gauge SET ready_tasks = 0"}}) {
    write_file(vault.store(), sound);
    execute(vault.store(), "UPDATE " + harm);
    const Outcome checked = vault.run({"check", "--format", "csv"});
    EXPECT_EQ(checked.status, 1) << harm;
    EXPECT_THAT(checked.out, HasSubstr("its " + rows)) << harm;
    std::filesystem::remove(vault.path("copy.db"));
    EXPECT_THAT(vault.run({"merge", "--db", "copy.db", vault.store()}).err, HasSubstr("its " + rows)) << harm;
  }

  write_file(vault.store(), sound);
  vault.output({"tag", "@1", "kept=yes"});
  vault.output({"rename", "@1", "--app", "other", "--name", "renamed"});
  vault.output({"import", "--db", "busy.db", simulated_ppk(vault, "first", 2, 4)});
  vault.output({"merge", "--db", "busy.db", vault.store()});
  EXPECT_EQ(vault.run({"check", "--db", "busy.db"}).status, 0) << "new names, tags and ids are no damage";
}

TEST(ReadOnly, AStoreInAReadOnlyFolderIsRead) {
  namespace fs = std::filesystem;
  const Vault vault;
  store_trial(vault, flat_trial({{"solve", {1, 2}}}), "a/e/n");
  fs::permissions(vault.store(), fs::perms(0444));
  fs::permissions(vault.folder(), fs::perms(0555));
  const auto without_privilege = [&](std::vector<std::string> arguments) {
    Launch launch = vault.launch(std::move(arguments));
    if (geteuid() == 0)
      launch.command.insert(launch.command.begin(), {"setpriv", "--bounding-set=-dac_override"});
    return run(launch);
  };
  EXPECT_THAT(without_privilege({"top", "@1"}).out, HasSubstr("solve"));
  EXPECT_EQ(without_privilege({"check"}).status, 0);
  EXPECT_THAT(without_privilege({"tag", "@1", "k=v"}).err, HasSubstr("permissions"));
  fs::permissions(vault.folder(), fs::perms(0755));
}

}  // namespace
}  // namespace perfvault::testing
