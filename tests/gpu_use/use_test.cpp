#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <map>
#include <random>

#include "tests/gpu_use/traces.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

using Microseconds = std::map<std::string, long>;

Microseconds microseconds_by_name(const std::vector<Row>& table, const std::string& key) {
  Microseconds found;
  for (const Row& row : table) {
    if (row.number(key) != 0) found[row.text("short_name")] = std::lround(row.number(key) * 1e6);
  }
  return found;
}

void expect_microseconds(const Row& row, const Microseconds& expected) {
  for (const auto& [key, value] : expected)
    EXPECT_NEAR(row.number(key) * 1e6, static_cast<double>(value), 1e-6) << key;
}

class GpuStep : public ::testing::Test {
 protected:
  GpuStep() { vault.output({"import", vault.write("step.json", one_gpu_step())}); }
  Vault vault;
};

TEST_F(GpuStep, ThePartsAreUnionsAndAddUpToTheWindow) {
  const auto devices = rows(vault, {"gpu", "@1"});
  ASSERT_EQ(devices.size(), 1);
  expect_microseconds(devices[0], {{"window_s", 850},
                                   {"compute_s", 430},
                                   {"exposed_communication_s", 100},
                                   {"exposed_copy_s", 50},
                                   {"idle_s", 270},
                                   {"busy_s", 580},
                                   {"communication_s", 150},
                                   {"copy_s", 100},
                                   {"summed_s", 780},
                                   {"span_s", 1000},
                                   {"median_delay_s", 90}});
  EXPECT_NEAR(devices[0].number("overlap"), 1. / 3, 1e-12);
  EXPECT_EQ(devices[0].number("streams"), 3);
  EXPECT_EQ(devices[0].number("launched_kernels"), 4);
}

TEST_F(GpuStep, WorkIsChargedToItsLaunchAndNotToWhatTheHostDidWhileItRan) {
  const auto sites = rows(vault, {"gpu", "@1", "--by", "launch"});
  EXPECT_EQ(microseconds_by_name(sites, "seconds"),
            (Microseconds{{"forward", 400}, {"exchange", 250}, {"step", 80}, {"<unknown launch>", 50}}));
  EXPECT_EQ(microseconds_by_name(sites, "inclusive_s").at("step"), 730);
  EXPECT_EQ(
      microseconds_by_name(rows(vault, {"gpu", "@1", "--by", "kernel", "--within", "forward"}), "seconds"),
      (Microseconds{{"gemm", 200}, {"direct_copy_kernel", 200}}));
  EXPECT_THAT(vault.run({"gpu", "@1", "--within", "forward"}).err, HasSubstr("lies within no region"));
}

TEST_F(GpuStep, AGapIsChargedToTheHostUntilTheNextWorkIsLaunched) {
  const auto causes = rows(vault, {"gpu", "@1", "--by", "idle"});
  EXPECT_EQ(
      microseconds_by_name(causes, "idle_s"),
      (Microseconds{{"load_batch", 230}, {"step", 10}, {"cudaLaunchKernel", 10}, {"<work was queued>", 20}}));
  EXPECT_EQ(
      microseconds_by_name(causes, "outside_s"),
      (Microseconds{{"forward", 10}, {"step", 50}, {"cudaLaunchKernel", 10}, {"<work was queued>", 80}}));
}

TEST_F(GpuStep, AWindowCutsTheWork) {
  expect_microseconds(rows(vault, {"gpu", "@1", "--from", "250us", "--to", "850us"}).at(0),
                      {{"window_s", 600}, {"compute_s", 180}, {"idle_s", 270}});
  EXPECT_THAT(vault.run({"gpu", "@1", "--from", "600us", "--to", "700us"}).err,
              HasSubstr("no GPU work from"));
  EXPECT_THAT(vault.run({"gpu", "@1", "--ranks", "3"}).err, HasSubstr("no GPU work on those ranks"));
}

TEST_F(GpuStep, TheTimelineHasTheHostAboveItsStreams) {
  std::vector<std::string> lanes;
  for (const Row& lane : rows(vault, {"timeline", "@1"})) lanes.push_back(lane.text("thread"));
  EXPECT_THAT(lanes, ::testing::ElementsAre("rank 0", HasSubstr("stream 7"), HasSubstr("stream 8"),
                                            HasSubstr("stream 9")));
}

TEST(GpuUse, AGapGoesToTheLaunchingThreadAndToAnotherWhileThatHasNoRecord) {
  WorkedTrace trace;
  trace.range("main_loop", {0, 500});
  trace.kernel("first", {10, 100}, trace.call({0, 10}));
  trace.range("backward", {250, 400}, 2);
  trace.kernel("second", {400, 500}, trace.call({390, 400}, "cudaLaunchKernel", 2));
  const Vault vault;
  vault.output({"import", vault.write("threads.json", trace.json())});
  EXPECT_EQ(microseconds_by_name(rows(vault, {"gpu", "@1", "--by", "idle"}), "idle_s"),
            (Microseconds{{"main_loop", 150}, {"backward", 140}, {"cudaLaunchKernel", 10}}));
}

TEST(GpuUse, RandomWorkAgreesWithACountOfMicroseconds) {
  constexpr int devices = 60;
  std::mt19937 random(1);
  const auto below = [&](unsigned bound) { return static_cast<int>(random() % bound); };
  WorkedTrace trace;
  for (int at = 0; at < 300; at += 7) trace.range(fmt::format("phase_{}", at % 3), {at, at + below(8)});
  std::vector<Microseconds> expected(devices);
  long all_idle = 0;
  for (int device = 0; device < devices; ++device) {
    std::array<std::array<bool, 3>, 300> runs{};  // by microsecond, then by kind
    int first = 300, last = 0;
    for (int count = 1 + below(20); count > 0; --count) {
      const int kind = below(3), from = below(250), to = from + below(40), stream = below(3);
      if (kind == 2) {
        trace.copy({from, to}, 0, stream, device);
      } else {
        trace.kernel(kind == 0 ? "axpy" : "rccl_gather", {from, to}, 0, stream, device);
      }
      for (int at = from; at < to; ++at)
        runs[static_cast<std::size_t>(at)][static_cast<std::size_t>(kind)] = true;
      first = std::min(first, from);
      last = std::max(last, to);
    }
    Microseconds& parts = expected[static_cast<std::size_t>(device)];
    parts["window_s"] = last - first;
    for (int at = first; at < last; ++at) {
      const auto [computes, communicates, copies] = runs[static_cast<std::size_t>(at)];
      ++parts[computes       ? "compute_s"
              : communicates ? "exposed_communication_s"
              : copies       ? "exposed_copy_s"
                             : "idle_s"];
      parts["communication_s"] += communicates ? 1 : 0;
      parts["copy_s"] += copies ? 1 : 0;
    }
    all_idle += parts["idle_s"];
  }
  const Vault vault;
  vault.output({"import", vault.write("random.json", trace.json())});
  const auto found = rows(vault, {"gpu", "@1"});
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t at = 0; at < found.size(); ++at) expect_microseconds(found[at], expected[at]);
  for (const auto& cause : microseconds_by_name(rows(vault, {"gpu", "@1", "--by", "idle"}), "idle_s"))
    all_idle -= cause.second;
  EXPECT_EQ(all_idle, 0);
}

Trial profile_with_streams(const RegionValues& seconds) {
  Trial trial = flat_trial(seconds);
  for (std::size_t at = 1; at < trial.threads.size(); ++at) {
    trial.threads[at].rank = 0;
    trial.threads[at].thread = static_cast<std::int64_t>(at);
    trial.threads[at].kind = ThreadKind::gpu;
  }
  return trial;
}

TEST(GpuUse, AProfileGivesOnlyWhatOverlapCannotChange) {
  const Vault vault;
  store_trial(vault,
              profile_with_streams(
                  {{"host", {10, 0}}, {"copy_kernel", {0, 3}}, {"Memory copy Host to Device", {0, 1}}}),
              "a/b/one");
  store_trial(vault,
              profile_with_streams(
                  {{"host", {10, 0, 0}}, {"axpy", {0, 3, 0}}, {"Memory copy Host to Device", {0, 0, 1}}}),
              "a/b/two");
  store_trial(vault, flat_trial({{"host", {10}}}), "a/b/none");

  const Row one = rows(vault, {"gpu", "@1"}).at(0), two = rows(vault, {"gpu", "@2"}).at(0);
  EXPECT_EQ(one.number("compute_s"), 3);
  EXPECT_EQ(one.number("exposed_copy_s"), 1);
  EXPECT_EQ(one.number("idle_s"), 6);
  EXPECT_EQ(two.number("compute_s"), 3);
  EXPECT_EQ(two.number("copy_s"), 1);
  EXPECT_EQ(two.number("summed_s"), 4);
  for (const char* key : {"busy_s", "idle_s", "exposed_copy_s", "overlap"})
    EXPECT_TRUE(two.is_null(key)) << key;
  EXPECT_THAT(vault.run({"gpu", "@1", "--by", "idle"}).err, HasSubstr("no trace of its GPUs"));
  EXPECT_THAT(vault.run({"gpu", "@1", "--by", "launch"}).err, HasSubstr("does not record which call"));
  EXPECT_THAT(vault.run({"gpu", "@3"}).err, HasSubstr("has no GPU streams"));
}

}  // namespace
}  // namespace perfvault::testing
