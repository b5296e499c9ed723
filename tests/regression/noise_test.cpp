// The detector and the gate in simulated noise of many kinds. The documented figures take
// PERFVAULT_SERIES=200, which also prints them.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>

#include "engine/regression/detector.hpp"
#include "engine/regression/gate.hpp"
#include "engine/regression/two_levels.hpp"
#include "tests/regression/machine_noise.hpp"

namespace perfvault::testing {
namespace {

using Runs = std::vector<double>;

std::vector<std::size_t> steps_in(const Runs& runs) {
  std::vector<std::size_t> steps;
  for (const DetectedChange& change : detect_changes({runs}, 0.02)) steps.push_back(change.run);
  return steps;
}

bool fails_gate(const Runs& runs) { return judge_present(Signal(runs), steps_in(runs), 0.05, false).fails(); }

/// The fraction of seeded series for which `holds` does.
double share_of_series(std::string_view what, const MachineNoise& noise, std::size_t length,
                       const std::function<bool(Runs&, Dice&)>& holds) {
  const char* asked = std::getenv("PERFVAULT_SERIES");
  const std::uint64_t count = asked != nullptr ? std::stoull(asked) : 40;
  Dice dice(length);
  double held = 0;
  for (std::uint64_t series = 0; series < count; ++series) {
    Runs runs = noise.factors(length, dice);
    held += holds(runs, dice) ? 1 : 0;
  }
  held /= static_cast<double>(count);
  if (asked != nullptr) fmt::print("{}, {} runs, {}: {:.1f}%\n", noise.name, length, what, 100 * held);
  return held;
}

/// The series' one change, within two runs of its place: `first`, or anywhere in the middle half.
double power(const MachineNoise& noise, double step, std::size_t first = 0, std::size_t length = 120) {
  const std::string what = fmt::format("a step of {:g}%{}", 100 * step, first > 0 ? " near the end" : "");
  return share_of_series(what, noise, length, [&](Runs& runs, Dice& dice) {
    const std::size_t at =
        first > 0 ? first
                  : length / 4 + static_cast<std::size_t>(dice.uniform() * static_cast<double>(length) / 2);
    for (std::size_t run = at; run < length; ++run) runs[run] *= 1 + step;
    const auto steps = steps_in(runs);
    return steps.size() == 1 && steps[0] + 2 >= at && steps[0] <= at + 2;
  });
}

class NoiseAlone : public ::testing::TestWithParam<MachineNoise> {};

TEST_P(NoiseAlone, IsNoChange) {
  double mean = 0;
  for (const std::size_t length : {12U, 30U, 60U, 120U, 400U}) {
    const double share = share_of_series("false steps", GetParam(), length,
                                         [](Runs& runs, Dice&) { return !steps_in(runs).empty(); });
    EXPECT_LE(share, 0.15) << length;  // 40 series cannot hold a rate to less
    mean += share / 5;
  }
  EXPECT_LE(mean, 0.05);
}

INSTANTIATE_TEST_SUITE_P(Kinds, NoiseAlone, ::testing::ValuesIn(all_machine_noise),
                         [](const auto& noise) { return std::string(noise.param.name); });

// Until a series has had a few spells, nothing tells one from a slowdown that was mended.
TEST(SpellsInNoise, AreNoChangeOnceTheyRecur) {
  for (const MachineNoise& noise : {slow_spells, rare_slow_spells}) {
    for (const std::size_t length : {12U, 30U, 60U, 120U, 400U}) {
      const double share = share_of_series("false steps", noise, length,
                                           [](Runs& runs, Dice&) { return !steps_in(runs).empty(); });
      EXPECT_LE(share, length == 400 ? 0.15 : 0.4) << noise.name << ", " << length;
    }
  }
}

TEST(StepInNoise, IsFoundInPlainNoise) {
  EXPECT_GE(power(plain_noise, 0.05), 0.95);
  EXPECT_GE(power(plain_noise, 0.05, 115), 0.85);
  EXPECT_GE(power(plain_noise, 0.05, 0, 30), 0.9);
  EXPECT_GE(power(plain_noise, 0.1, 0, 12), 0.85);
}

TEST(StepInNoise, IsFoundInTheNoiseOfRealMachines) {
  EXPECT_GE(power(two_level_noise, 0.1), 0.8);
  EXPECT_GE(power(correlated_noise, 0.05), 0.8);
  EXPECT_GE(power(heavy_tailed_noise, 0.05), 0.9);
}

TEST(DriftInNoise, FailsTheGate) {
  for (const MachineNoise& noise : {plain_noise, correlated_noise, heavy_tailed_noise}) {
    for (const Stretch ramp : {Stretch{0, 120}, Stretch{40, 80}, Stretch{80, 120}}) {
      const auto drifts = [&](Runs& runs, Dice&) {
        for (std::size_t run = ramp.begin; run < runs.size(); ++run)
          runs[run] *=
              1 +
              0.15 * std::min(static_cast<double>(run - ramp.begin) / static_cast<double>(ramp.size()), 1.0);
        return fails_gate(runs);
      };
      const std::string what = fmt::format("a drift of 15% over runs {} to {} fails", ramp.begin, ramp.end);
      EXPECT_GE(share_of_series(what, noise, 120, drifts), 0.85) << noise.name << ": " << what;
    }
  }
}

TEST(GateInNoise, SeldomFailsWithoutASlowdown) {
  for (const MachineNoise& noise : {plain_noise, two_level_noise, correlated_noise, heavy_tailed_noise}) {
    EXPECT_LE(
        share_of_series("the gate fails", noise, 120, [](Runs& runs, Dice&) { return fails_gate(runs); }),
        0.05)
        << noise.name;
  }
}

TEST(TwoLevels, AreFoundWhereTheyAreAndNowhereElse) {
  const auto has_two = [](Runs& runs, Dice&) {
    const Signal signal(runs);
    return find_two_levels(signal, {signal.whole()}).has_value();
  };
  EXPECT_GE(share_of_series("two levels", two_level_noise, 120, has_two), 0.95);
  EXPECT_GE(share_of_series("two levels", two_level_noise, 40, has_two), 0.85);
  for (const MachineNoise& noise : {plain_noise, correlated_noise})
    EXPECT_LE(share_of_series("two levels", noise, 120, has_two), 0.05) << noise.name;
}

}  // namespace
}  // namespace perfvault::testing
