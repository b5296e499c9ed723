#include <gtest/gtest.h>

#include <random>

#include "examples/simulate/simulation.hpp"
#include "importers/tau/profile_builder.hpp"
#include "importers/tau/tau.hpp"
#include "tests/importers/tau/reading.hpp"

namespace perfvault::tau::testing {
namespace {

/// Sparse threads, awkward names and any doubles. Only PPK can hold a NaN's bits.
Trial random_trial(std::uint64_t seed, bool with_nan) {
  std::mt19937_64 random(seed);
  const auto value = [&] {
    const std::array<double, 6> choices{static_cast<double>(random() % 1000),
                                        std::bit_cast<double>(random()),
                                        -0.0,
                                        1e300,
                                        INFINITY,
                                        with_nan ? std::bit_cast<double>(~random() | 0x7FF0ULL << 48) : 0.1};
    const double chosen = choices[random() % choices.size()];
    return std::isnan(chosen) && !with_nan ? 1 : chosen;
  };
  const std::array<std::string, 9> names{"main",
                                         "f(\"a\" 1)",
                                         "g<&>\u00E9\U0001F600",
                                         "main => g",
                                         "main => g => main",
                                         "[SAMPLE] f",
                                         "main => [CONTEXT] main",
                                         "f [ <n> = <1> ]",
                                         "GROUP=\"x\""};
  ProfileBuilder builder("tau-ppk");
  const auto metrics = static_cast<MetricIndex>(1 + random() % 3);
  for (MetricIndex metric = 0; metric < metrics; ++metric)
    builder.metric(metric == 0 ? "TIME" : fmt::format("M{}", metric));
  for (auto n = 1 + random() % 6; n > 0; --n) {
    const auto number = [&] { return static_cast<std::int64_t>(random() % 3); };
    const std::size_t known = builder.thread_count();
    const ThreadIndex thread = builder.thread({number(), number(), number()});
    if (thread < known) continue;
    for (const std::string& name : names) {
      if (random() % 3 == 0) continue;
      const EventIndex timer = builder.timer(name, "A | B");
      builder.add_calls(thread, timer, static_cast<double>(1 + random() % 9), value());
      for (MetricIndex metric = 0; metric < metrics; ++metric)
        builder.add_value(thread, timer, metric, value(), value());
    }
    if (random() % 2 == 0) builder.add_counter_cell(builder.counter("a : \"b\""), {thread, 3, 1, 4, 2.5, 21});
  }
  return builder.finish({});
}

TEST(TauRoundTrip, PpkKeepsEveryBit) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Trial trial = random_trial(seed, true);
    EXPECT_EQ(values_of(read_bytes(tau_ppk(trial))), values_of(trial)) << seed;
  }
}

TEST(TauRoundTrip, TextAndXmlKeepEveryValue) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Trial trial = random_trial(seed, false);
    const Scratch scratch;
    write_tau_text(trial, scratch.folder());
    EXPECT_EQ(values_of(read(scratch.folder())), values_of(trial)) << seed;
    EXPECT_EQ(values_of(read_bytes(tau_xml(trial))), values_of(trial)) << seed;
  }
}

TEST(TauRoundTrip, LargeInputsCrossPiecesAndBatches) {
  const Trial trial = simulation::simulate({.ranks = 800, .counters = false});
  const Scratch scratch;
  write_ppk(trial, scratch.path("run.ppk"));
  write_tau_text(trial, scratch.path("text"));
  scratch.write("run.xml", tau_xml(trial));
  for (const char* name : {"run.ppk", "text", "run.xml"}) {
    const Trial back = read(scratch.path(name));
    EXPECT_EQ(metadata_of(back), metadata_of(trial)) << name;
    ASSERT_EQ(back.metrics[0].cells.size(), trial.metrics[0].cells.size()) << name;
    std::map<std::string, std::vector<double>> columns;
    for (const auto& [event, column] : back.metrics[0].cells)
      columns[full_name(back, event)] = column.exclusive;
    for (const auto& [event, column] : trial.metrics[0].cells)
      EXPECT_EQ(columns[full_name(trial, event)], column.exclusive);
  }
}

TEST(TauRoundTrip, ReadsAChain100000Deep) {
  const Trial trial = tau_recursion(100'000);
  EXPECT_EQ(read_bytes(tau_text(trial)).events.size(), 100'001U);
  EXPECT_EQ(read_bytes(tau_xml(trial)).events.size(), 100'001U);
}

}  // namespace
}  // namespace perfvault::tau::testing
