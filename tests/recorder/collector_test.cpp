// The sampler's accounts, on records that are written out here as the kernel would.
#include "recorder/sampler/collector.hpp"

#include <gmock/gmock.h>

namespace perfvault::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;

class Collecting : public ::testing::Test {
 protected:
  static constexpr std::uint64_t ms = 1'000'000;
  static constexpr pid_t process = 100;
  static constexpr std::uint16_t out = PERF_RECORD_MISC_SWITCH_OUT;

  void add(std::uint32_t type, std::uint16_t flags, pid_t thread, std::uint64_t time_ms,
           const std::vector<std::int32_t>& fields = {}) {
    const std::span bytes(reinterpret_cast<const char*>(fields.data()), fields.size() * sizeof fields[0]);
    recorder::PerfRecord record{
        {type, flags, 0}, process, thread, time_ms * ms, recorder::RecordFields(bytes)};
    collector.add(record);
  }
  void start(pid_t thread, std::uint64_t time_ms) {
    add(PERF_RECORD_FORK, 0, process, time_ms, {process, process, thread, process});
    add(PERF_RECORD_SWITCH, 0, thread, time_ms);
  }
  void end(pid_t thread, std::uint64_t time_ms) {
    add(PERF_RECORD_EXIT, 0, thread, time_ms, {process, 1, thread, 1});
  }
  /// Its registers are all 0, so it lies in no module.
  void sample(std::uint64_t time_ms) {
    add(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, process, time_ms, {PERF_SAMPLE_REGS_ABI_64, 0});
  }

  /// Milliseconds by innermost symbol.
  static std::map<std::string, double> by_symbol(const sampled::Samples& samples,
                                                 const std::map<std::size_t, double>& times) {
    std::map<std::string, double> result;
    for (const auto& [node, time] : times)
      result[samples.functions[samples.nodes[node].function].symbol] += time / 1e6;
    return result;
  }

  recorder::Collector collector{10 * ms, false};
};

TEST_F(Collecting, SplitsAThreadsLifeByItsSwitches) {
  start(process, 0);
  for (const std::uint64_t time : {10U, 20U, 30U}) sample(time);
  add(PERF_RECORD_SWITCH, out, process, 35);
  add(PERF_RECORD_SWITCH, 0, process, 135);
  add(PERF_RECORD_SWITCH, out | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, process, 150);
  add(PERF_RECORD_SWITCH, 0, process, 157);
  end(process, 160);
  const sampled::Samples samples = collector.samples(999 * ms);
  const sampled::ThreadSamples& thread = samples.threads.at(0);
  EXPECT_THAT(by_symbol(samples, thread.cpu_ns), ElementsAre(Pair("", 30), Pair("<kernel>", 23)));
  EXPECT_THAT(by_symbol(samples, thread.blocked_ns), ElementsAre(Pair("<blocked>", 100)));
  EXPECT_EQ(thread.preempted_ns, 7e6);
}

TEST_F(Collecting, GivesSamplesNoMoreTimeThanTheThreadRan) {
  start(process, 0);
  for (const std::uint64_t time : {1U, 11U}) sample(time);
  const sampled::Samples samples = collector.samples(12 * ms);
  EXPECT_THAT(by_symbol(samples, samples.threads.at(0).cpu_ns), ElementsAre(Pair("", 12)));
}

TEST_F(Collecting, DoesNotTakeDroppedSamplesForTheKernel) {
  start(process, 0);
  sample(10);
  add(PERF_RECORD_LOST, 0, process, 50, {0, 0, 4, 0});
  const sampled::Samples samples = collector.samples(50 * ms);
  EXPECT_EQ(samples.lost_records, 4);
  EXPECT_THAT(by_symbol(samples, samples.threads.at(0).cpu_ns),
              ElementsAre(Pair("", 10), Pair("<unsampled>", 40)));
}

TEST_F(Collecting, ThreadsThatFollowEachOtherShareAPlace) {
  start(process, 0);
  for (const std::uint64_t round : {1U, 2U, 3U}) {
    start(process + static_cast<pid_t>(round), 10 * round);
    end(process + static_cast<pid_t>(round), 10 * round + 4);
  }
  const sampled::Samples samples = collector.samples(50 * ms);
  ASSERT_EQ(samples.threads.size(), 2U);
  EXPECT_THAT(by_symbol(samples, samples.threads[1].cpu_ns), ElementsAre(Pair("<kernel>", 12)));
}

}  // namespace
}  // namespace perfvault::testing
