// Every front end and analysis takes the same split of time, on every real input.
#include <algorithm>
#include <filesystem>

#include "tests/verdicts/runs.hpp"

namespace perfvault::testing {
namespace {

struct Split {
  double processors = 0, runtime = 0, working = 0, most_working = 0, communication_share = 0;

  double efficiency() const { return working / processors / runtime; }
};

Split split_of(const std::vector<Row>& threads) {
  Split split;
  for (const Row& thread : threads) {
    if (thread.text("role") != "processor" || thread.is_null("total") || thread.number("total") <= 0)
      continue;
    ++split.processors;
    split.runtime = std::max(split.runtime, thread.number("total"));
    split.working += thread.number("working");
    split.most_working = std::max(split.most_working, thread.number("working"));
    split.communication_share += thread.number("communication") / thread.number("total");
  }
  return split;
}

void expect_analyses_agree(const Vault& vault, const Split& split) {
  const Row study = rows(vault, {"scaling", "@1"}).at(0);
  EXPECT_NEAR(study.number("parallel_efficiency"), split.efficiency(), 1e-9);
  EXPECT_GE(study.number("processors"), split.processors);
  EXPECT_EQ(study.number("processors"),
            query(vault, "select processors from trial").at(0).number("processors"));

  const Row mpi = rows(vault, {"imbalance", "@1", "--category", "MPI"}).at(0);
  EXPECT_EQ(mpi.number("threads"), split.processors);
  EXPECT_NEAR(mpi.number("mean"), split.communication_share / split.processors, 1e-9);

  // Findings may claim only what the split counts as lost, and a verdict may not pass over much of that.
  double claimed = 0;
  for (const Row& finding : rows(vault, {"diagnose", "@1"})) {
    if (finding.text("finding") != "idle-gpu" && finding.text("finding") != "oversubscription")
      claimed += finding.number("share");
  }
  EXPECT_LE(claimed, 1 - split.efficiency() + 0.02);
  if (split.efficiency() < 0.75) {
    EXPECT_THAT(vault.output({"diagnose", "@1"}), Not(HasSubstr("No waste")));
  }
}

/// A Paje trace is its trial's only source, so the timeline must add up to the profile.
void expect_timeline_agrees(const Vault& vault, const Split& split) {
  double working = 0;
  for (const Row& lane : rows(vault, {"timeline", "@1", "--by", "thread"}))
    working += lane.number("working_s");
  EXPECT_NEAR(working, split.working, 1e-6 * split.working);
}

void expect_report_agrees(const Vault& vault, const Split& split) {
  vault.output({"report", "@1", "-o", vault.path("r.pdf")});
  const Outcome text = run({.command = {"pdftotext", "-l", "1", vault.path("r.pdf"), "-"}});
  ASSERT_EQ(text.status, 0) << text.err;
  if (split.processors > 1 && split.efficiency() > 0 && split.efficiency() < 0.99) {
    EXPECT_THAT(text.out, HasSubstr(fmt::format("{:.1f}%", 100 * split.efficiency())));
  }
}

void expect_ppk_copy_agrees(const Vault& vault, const Split& split) {
  vault.output({"export", "@1", "-o", vault.path("copy.ppk")});
  vault.output({"import", "--app", "copy", vault.path("copy.ppk")});
  const Split copy = split_of(rows(vault, {"activity", "copy"}));
  EXPECT_EQ(copy.processors, split.processors);
  EXPECT_NEAR(copy.efficiency(), split.efficiency(), 1e-6);
  EXPECT_NEAR(copy.communication_share, split.communication_share, 1e-6 * split.processors);
}

class Agreement : public ::testing::TestWithParam<const char*> {};

TEST_P(Agreement, OnEveryInputWithTimesByThread) {
  SKIP_WITHOUT_CORPUS();
  int compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator(corpus_path(GetParam()))) {
    SCOPED_TRACE(entry.path());
    const Vault vault;
    if (vault.run({"import", entry.path()}).status != 0)
      continue;  // licences, and what others test the refusal of
    const Outcome threads = vault.run({"sql", "select * from activity('@1')", "--format", "json"});
    const Split split = threads.status == 0 ? split_of(parse_rows(threads.out)) : Split{};
    if (split.processors == 0) continue;
    ++compared;
    expect_analyses_agree(vault, split);
    if (std::string_view(GetParam()) == "paje") expect_timeline_agrees(vault, split);
    expect_report_agrees(vault, split);
    expect_ppk_copy_agrees(vault, split);
  }
  EXPECT_GT(compared, 0);
}

INSTANTIATE_TEST_SUITE_P(Corpus, Agreement,
                         ::testing::Values("hpctoolkit", "paje", "papi", "tau/gromacs", "tau/ppk", "tau/ring",
                                           "tau/text", "tau/xml"));

}  // namespace
}  // namespace perfvault::testing
