// --group-by on the analyses of a study.
#include "tests/support/flat_trials.hpp"
#include "tests/verdicts/runs.hpp"

namespace perfvault::testing {
namespace {

/// On 2, 4 and 8 ranks, three times each. With gcc the work divides; with clang, 30 s of it stay on rank 0.
class TwoCompilers : public Vault {
 public:
  TwoCompilers() {
    for (const std::size_t ranks : {2U, 4U, 8U}) {
      for (const int repeat : {0, 1, 2}) {
        for (const double serial : {0, 30}) {
          std::vector<double> input(ranks), wait(ranks, serial + 0.01);
          input[0] = serial;
          wait[0] = 0.01;
          const std::vector<double> relax(ranks, 80 / static_cast<double>(ranks) + 0.01 * repeat - 0.02);
          const std::string compiler = serial > 0 ? "clang" : "gcc";
          store_trial(*this, flat_trial({{"relax", relax}, {"input", input}, {"MPI_Bcast", wait}}),
                      fmt::format("a/e/{}-{}-{}", compiler, ranks, repeat), {{"compiler", compiler}});
        }
      }
    }
  }
};

TEST(GroupBy, GivesEachGroupItsOwnStudy) {
  const TwoCompilers vault;
  std::vector<std::string> points;
  for (const Row& row : rows(vault, {"scaling", "a", "--group-by", "compiler"}))
    points.push_back(
        fmt::format("{} {} {:.3f}", row.text("group"), row.number("processors"), row.number("speedup")));
  EXPECT_THAT(points,
              ElementsAre("compiler=clang 2 1.000", "compiler=clang 4 1.400", "compiler=clang 8 1.750",
                          "compiler=gcc 2 1.000", "compiler=gcc 4 2.000", "compiler=gcc 8 4.000"));

  const auto balance = rows(vault, {"imbalance", "a", "--group-by", "compiler"});
  EXPECT_EQ(balance.at(8).text("group"), "compiler=clang");
  EXPECT_NEAR(balance[8].number("load_balance"), (40 + 7 * 10) / 8. / 40, 1e-3);
  EXPECT_EQ(balance.at(17).number("load_balance"), 1);

  const auto findings = rows(vault, {"diagnose", "a", "--group-by", "compiler"});
  ASSERT_THAT(findings, Not(IsEmpty()));
  for (const Row& finding : findings) EXPECT_EQ(finding.text("group"), "compiler=clang");
}

TEST(GroupBy, WithoutItUnlikeRunsAreNamedAndNoStudyIsJudged) {
  const TwoCompilers vault;
  for (const char* command : {"scaling", "diagnose"})
    EXPECT_THAT(vault.run({command, "a"}).err, HasSubstr("--group-by compiler")) << command;
  for (const Row& finding : rows(vault, {"diagnose", "a"})) EXPECT_EQ(finding.text("scope"), "run");
  EXPECT_EQ(vault.run({"scaling", "a", "--group-by", "compielr"}).status, 1);
}

TEST(Study, OfRunTimesAloneLosesWhatItsEfficiencySays) {
  const Vault vault;
  vault.output({"import", "--app", "a", vault.write("runs.csv", "nodes,time\n1,80\n2,44\n8,20\n")});
  EXPECT_NEAR(rows(vault, {"scaling", "a", "--by", "event", "--processors-from", "nodes"})
                  .at(0)
                  .number("scaling_loss"),
              1 - 80. / (8 * 20), 1e-9);
  EXPECT_THAT(vault.run({"diagnose", "a"}).err, HasSubstr("--processors-from"));
  EXPECT_THAT(findings_in(vault, {"a", "--processors-from", "nodes"}), ElementsAre("scaling-loss 10"));
}

}  // namespace
}  // namespace perfvault::testing
