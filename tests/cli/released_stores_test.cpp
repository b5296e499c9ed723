// Every release must read these stores as they are. Their values come from the inputs that made them: two
// runs of `simulation::simulate` with a counter, an overlay and process ids added, read by a separate PPK
// reader; `simulated_starpu_trace(2, 3000)`; and `deep_run(6, 3)`.
#include <gtest/gtest.h>

#include "importers/common/input.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

void expect_format_1_values(const Vault& vault) {
  const std::string sea_ice = "trial_id = 2 AND metric = 'TIME' AND event GLOB '*void sea_ice*' ";
  const std::vector<std::pair<std::string, double>> expected{
      {"count(*) FROM trial WHERE experiment = 'simulated'", 4},
      {"runtime_s FROM trial WHERE name = '4' AND started_at = '2025-03-03T10:00:00Z' AND processors = 4",
       476.898876},
      {"sum(exclusive) FROM measurement WHERE trial_id = 2 AND metric = 'TIME'", 1907.594359},
      {"sum(exclusive_sum) FROM profile WHERE trial_id = 2 AND metric = 'PAPI_TOT_INS'", 7036339880400},
      {"exclusive_min FROM profile WHERE " + sea_ice, 34.811044},
      {"inclusive FROM path_measurement JOIN thread t ON t.id = thread_id WHERE rank = 3 AND calls = 2000 "
       "AND path_measurement." +
           sea_ice,
       96.737783},
      {"exclusive FROM overlay_measurement WHERE trial_id = 2 AND metric = 'TIME'", 0.2500005},
      {"sum_squares FROM counter WHERE trial_id = 2 AND name = 'Message size' AND samples = 3", 74},
      {"count(*) FROM trial_event WHERE groups = 'TAU_PARAM'", 2},
      {"number FROM metadata WHERE trial_id = 2 AND key = 'Time steps'", 2000},
      {"count(*) FROM metadata WHERE trial_id = 2 AND key = 'Hostname' AND thread_id IS NOT NULL", 4},
      {"number FROM metadata JOIN thread t ON t.id = thread_id WHERE key = 'pid' AND rank = 3", 4109},
      {"number FROM tag WHERE trial_id = 1 AND key = 'mesh'", 1e6},
      {"calls FROM profile WHERE event = 'potrf'", 2 * 750},
      {"sum(duration_ns) FROM trace WHERE event = 'gemm'", 2 * 2250 * 600'000.0},
      {"max(value) FROM gauge WHERE ready_tasks", 2},
      {"inclusive_sum FROM profile WHERE event = 'f1'", 5}};
  for (const auto& [sql, value] : expected) {
    EXPECT_NEAR(query(vault, "SELECT (SELECT " + sql + ") AS x").at(0).number("x"), value, value * 1e-12)
        << sql;
  }
  const Row worker = rows(vault, {"timeline", "@3", "--from", "0.5", "--to", "2.5"}).at(1);
  EXPECT_NEAR(worker.number("working_s"), 2000 * 0.6e-3, 1e-9);
  EXPECT_NEAR(worker.number("idle_s"), 2000 * 0.3e-3, 1e-9);
  vault.output({"timeline", "@3", "--chart", "lanes.png"});
  vault.output({"check"});
}

TEST(ReleasedStores, Format1) {
  const Vault vault;
  const FileBytes stored(source_path("tests/stores/format-1.db.gz"));
  write_file(vault.store(), stored.bytes());
  expect_format_1_values(vault);
  EXPECT_EQ(read_file(vault.store()), stored.bytes()) << "reading changes nothing";

  vault.output({"tag", "@4", "written=yes"});  // migrates it, once there is a later format
  expect_format_1_values(vault);
}

}  // namespace
}  // namespace perfvault::testing
