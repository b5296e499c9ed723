#include "examples/simulate/simulation.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "tests/importers/tau/reading.hpp"

namespace perfvault::simulation {
namespace {

using namespace tau::testing;

const Column& time_of(const Trial& trial, std::string_view short_name) {
  const auto event = std::ranges::find(trial.events, short_name, &Event::short_name);
  return trial.metrics[0].cells.at(static_cast<EventIndex>(event - trial.events.begin()));
}

TEST(Simulation, HasASerialPartAnImbalanceAndGrowingCommunication) {
  const Trial small = simulate({.ranks = 4});
  const Trial large = simulate({.ranks = 64});
  EXPECT_NEAR(time_of(small, "advect").exclusive[0] / time_of(large, "advect").exclusive[0], 16, 0.7);
  EXPECT_NEAR(time_of(small, "read_mesh").exclusive[0] / time_of(large, "read_mesh").exclusive[0], 1, 0.05);
  EXPECT_GT(time_of(large, "sea_ice").exclusive[0], 4 * time_of(large, "sea_ice").exclusive[32]);
  EXPECT_GT(std::ranges::min(time_of(large, "MPI_Allreduce").exclusive),
            std::ranges::min(time_of(small, "MPI_Allreduce").exclusive));
  const auto [shortest, longest] = std::ranges::minmax(time_of(large, "main").inclusive);
  EXPECT_NEAR(shortest / longest, 1, 1e-3);
  EXPECT_EQ(notes_of(large.notes), "");
  EXPECT_TRUE(metadata_of(large).contains("Simulated/"));
}

TEST(Simulation, DependsOnItsSeedAlone) {
  EXPECT_EQ(tau_ppk(simulate({.seed = 7})), tau_ppk(simulate({.seed = 7})));
  EXPECT_NE(tau_ppk(simulate({.seed = 7})), tau_ppk(simulate({.seed = 8})));
}

TEST(Simulation, HistoryHasItsStep) {
  const auto runs = nightly_history({.nights = 3, .first_slow_night = 3, .solver_slowdown = 0.5});
  const auto solver = [&](std::size_t night) {
    return time_of(simulate(runs[night]), "apply_stencil").exclusive[0];
  };
  EXPECT_NEAR(solver(1) / solver(0), 1, 0.05);
  EXPECT_NEAR(solver(2) / solver(1), 1.5, 0.07);
  EXPECT_EQ(runs[1].started_us - runs[0].started_us, 86'400'000'000);
}

TEST(Simulation, TilesStayWithinTheNoiseAndAddUp) {
  const Trial source = simulate({.ranks = 4});
  const Trial tiled = read_bytes(tau_ppk(tile(source, 10)));
  ASSERT_EQ(tiled.threads.size(), 10U);
  for (std::size_t rank = 0; rank < 10; ++rank) {
    EXPECT_NEAR(time_of(tiled, "sea_ice").exclusive[rank] / time_of(source, "sea_ice").exclusive[rank % 4], 1,
                0.1);
  }
  EXPECT_NE(time_of(tiled, "sea_ice").exclusive[0], time_of(tiled, "sea_ice").exclusive[4]);
  EXPECT_EQ(notes_of(tiled.notes), "");
}

TEST(Simulation, ProgramWritesAStudy) {
  const Scratch scratch;
  const std::string program = build_path("perfvault-simulate");
  EXPECT_EQ(run({.command = {program, "scaling", scratch.path("study"), "--ranks", "4"}}).status, 0);
  EXPECT_EQ(read(scratch.path("study/ranks-4.ppk")).threads.size(), 4U);
  EXPECT_EQ(run({.command = {program, "scaling"}}).status, 2);
}

}  // namespace
}  // namespace perfvault::simulation
