// The figures of scaling loss, POP's hierarchy, models, rank groups and diagnosis.
#include <gmock/gmock.h>

#include "examples/simulate/simulation.hpp"
#include "reports/figures/diagnosis_figure.hpp"
#include "reports/figures/pop_figure.hpp"
#include "reports/figures/rank_groups_figure.hpp"
#include "reports/figures/scaling_loss_figure.hpp"
#include "reports/figures/scaling_models_figure.hpp"
#include "tests/reports/legible.hpp"
#include "tests/support/flat_trials.hpp"

namespace perfvault::testing {
namespace {

using ::testing::Contains;

void expect_shows(const Figure& figure, const std::string& word) {
  EXPECT_TRUE(is_legible(figure)) << figure.title;
  EXPECT_THAT(words_of(figure), Contains(word));
}

TEST(AnalysisFigures, OfASimulatedStudy) {
  const Vault vault;
  for (const simulation::Run& run : simulation::scaling_study(64)) {
    store_trial(vault, simulation::simulate(run), "ocean/strong/" + std::to_string(run.ranks));
  }
  Store({vault.store()}, Access::read).read([](StoreReader& reader) {
    const auto trials = reader.trials();
    const Scaling study = scaling(reader, trials, {});
    expect_shows(scaling_loss_figure(scaling_loss(reader, study, {})), "MPI_Allreduce");
    expect_shows(pop_figure(pop(reader, study, {})), "Load balance");
    expect_shows(scaling_models_figure(scaling_models(reader, study, {}, 128)), "95% interval");
    expect_shows(scaling_models_figure(runtime_models(scaling(reader, {trials[0]}, {}), 128)),
                 "No model: too few points");
    expect_shows(diagnosis_figure(diagnose(reader, trials)), "A cause within one run");
    expect_shows(diagnosis_figure({}), "No findings");
    TrialView largest(reader, trials.back());
    expect_shows(rank_groups_figure(rank_groups(largest, {})), "sea_ice");
    return 0;
  });
}

TEST(AnalysisFigures, OneRankBesideThousands) {
  std::vector<double> manager(5000), workers(5000, 4);
  manager[0] = 3;
  workers[0] = 0;
  const Vault vault;
  store_trial(vault, flat_trial({{"dispatch", manager}, {std::string(300, 'w'), workers}}), "a/e/run");
  Store({vault.store()}, Access::read).read([](StoreReader& reader) {
    TrialView trial(reader, reader.trials().at(0));
    expect_shows(rank_groups_figure(rank_groups(trial, {})), "Group 1: 4,999 ranks");
    return 0;
  });
}

}  // namespace
}  // namespace perfvault::testing
