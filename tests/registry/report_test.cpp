// The report, read back as text, on examples worked by hand and on the corpus.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/flat_trials.hpp"
#include "tests/support/paje_samples.hpp"
#include "tests/support/papi_samples.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// Each page's words, with one space between them.
std::vector<std::string> report_pages(const Vault& vault, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"report", "-o", vault.path("report.pdf")});
  vault.output(arguments);
  std::istringstream text(run({.command = {"pdftotext", "-layout", vault.path("report.pdf"), "-"}}).out);
  std::vector<std::string> pages;
  for (std::string page; std::getline(text, page, '\f');) {
    std::istringstream words(page);
    pages.emplace_back();
    for (std::string word; words >> word;) pages.back() += word + " ";
  }
  return pages;
}

std::string report_text(const Vault& vault, std::vector<std::string> arguments) {
  std::string text;
  for (const std::string& page : report_pages(vault, std::move(arguments))) text += page;
  return text;
}

/// 80 s of work that scales, and 10 s in MPI that does not: 90, 50, 30 and 20 s on 1, 2, 4 and 8 ranks.
void store_study(const Vault& vault, const std::string& experiment) {
  for (const std::size_t ranks : {1U, 2U, 4U, 8U}) {
    store_trial(vault,
                flat_trial({{"solve", std::vector(ranks, 80.0 / static_cast<double>(ranks))},
                            {"MPI_Bcast()", std::vector(ranks, 10.0)}}),
                fmt::format("{}/{}", experiment, ranks));
  }
}

TEST(Report, OfAStudyOpensWithItsMainFiguresAndEndsWithDefinitions) {
  const Vault vault;
  store_study(vault, "app/strong");
  const std::vector<std::string> pages = report_pages(vault, {"app"});
  ASSERT_GE(pages.size(), 4U);
  EXPECT_THAT(pages[0], AllOf(HasSubstr("4 runs on 1 to 8 processors"), HasSubstr("20.0 s 4.50× 56.2%"),
                              HasSubstr("Figure 1")));
  EXPECT_THAT(pages[1], HasSubstr("Contents"));
  EXPECT_THAT(pages.back(),
              AllOf(HasSubstr("Definitions"), HasSubstr(fmt::format("Page {0} of {0}", pages.size()))));
  EXPECT_THAT(
      report_text(vault, {"app"}),
      AllOf(HasSubstr("Scaling loss by region"),
            HasSubstr("1 processor 89% 11% 2 processors 80% 20% 4 processors 67% 33% 8 processors 50% 50%"),
            HasSubstr("Standard deviation (lower is better)"), HasSubstr("Inside app/strong/8"),
            HasSubstr("Scaling models: they need five"), Not(HasSubstr("History"))));
}

TEST(Report, AndItsFiguresAreTheSameFromRunToRun) {
  const Vault vault;
  store_study(vault, "app/strong");
  for (const std::string name : {"a", "b"}) {
    vault.output({"report", "app", "-o", vault.path(name + ".pdf"), "--figures", vault.path(name + "/svg")});
  }
  EXPECT_TRUE(read_file(vault.path("a.pdf")) == read_file(vault.path("b.pdf")));
  EXPECT_TRUE(vault.output({"report", "app", "-o", "-"}) == read_file(vault.path("a.pdf")));
  EXPECT_TRUE(read_file(vault.path("a/svg/02-scaling.svg")) == read_file(vault.path("b/svg/02-scaling.svg")));
}

TEST(Report, TellsAWeakStudyFromAStrongOneBesideIt) {
  const Vault vault;
  store_study(vault, "app/fixed");
  for (const std::size_t ranks : {1U, 4U}) {
    store_trial(vault, flat_trial({{"solve", std::vector(ranks, 10.0)}}),
                fmt::format("app/growing/{}", ranks));
  }
  EXPECT_THAT(report_text(vault, {"app"}), AllOf(HasSubstr("Strong scaling app/fixed, against"),
                                                 HasSubstr("Weak scaling app/growing, against")));
}

TEST(Report, OfOneThreadHasWhatAppliesAndKeepsNamesAsText) {
  const Vault vault;
  Trial trial = flat_trial({{"<b>&amp;\x1b[0m", {3}}, {"=solve", {1}}});
  add_count(trial, "PAPI_TOT_INS", {{"=solve", {300}}});
  add_count(trial, "PAPI_TOT_CYC", {{"=solve", {400}}});
  store_trial(vault, std::move(trial), "app/e/n");
  EXPECT_THAT(report_text(vault, {"app", "--paper", "letter"}),
              AllOf(HasSubstr("<b>&amp;\\x1b[0m"), HasSubstr("=solve 25.0% 0.750"),
                    Not(HasSubstr("Kernel MPI")), Not(HasSubstr("Speedup"))));
}

TEST(Report, OfARatioHasItsValuesAndNoVerdict) {
  const Vault vault;
  Trial trial = flat_trial({{"solve", {1, 2}}});
  add_count(trial, "PAPI_TOT_INS", {{"solve", {300, 300}}});
  add_count(trial, "PAPI_TOT_CYC", {{"solve", {100, 300}}});
  store_trial(vault, std::move(trial), "app/e/n");
  EXPECT_THAT(report_pages(vault, {"app", "--metric", "ipc"}).at(0),
              AllOf(HasSubstr("gives no verdict"), HasSubstr("solve 1.50")));
}

TEST(Report, OfAHistoryNamesTheChangeAndOfTwoSelectionsComparesThem) {
  const Vault vault;
  for (int night = 1; night <= 20; ++night) {
    const double solve = (night > 10 ? 12 : 10) + 0.01 * (night % 2);
    store_trial(vault, flat_trial({{"solve", {solve}}, {"read", {10}}}),
                fmt::format("app/nightly/night-{}", night),
                {{"compiler", night > 10 ? "new-one" : "old-one"}}, fmt::format("2025-03-{:02}", night));
  }
  EXPECT_THAT(report_text(vault, {"app"}), AllOf(HasSubstr("show 1 lasting change"), HasSubstr("night-11"),
                                                 HasSubstr("+10.0%"), HasSubstr("old-one new-one")));
  EXPECT_THAT(report_pages(vault, {"@2", "@12"}).at(0),
              AllOf(HasSubstr("10.0% worse"), HasSubstr("20.0 s 22.0 s +10.0%")));
}

TEST(Report, OfATaskTraceHasItsWorkersQueueAndTasks) {
  const Vault vault;
  vault.output({"import", vault.write("tasks.trace", simulated_starpu_trace(2, 50))});
  EXPECT_THAT(
      report_text(vault, {"@1"}),
      AllOf(HasSubstr("Workers and tasks"), HasSubstr("were ready to run"), HasSubstr("by kind of worker")));
}

std::size_t occurrences(const std::string& text, const std::string& words) {
  std::size_t count = 0;
  for (std::size_t at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++count;
  return count;
}

TEST(Report, SaysEachFindingOnce) {
  const Vault vault;
  for (const char* experiment : {"a", "b", "c", "d"}) store_study(vault, std::string("app/") + experiment);
  const std::string text = report_text(vault, {"app", "--sections", "summary,findings"});
  const std::vector<Row> findings = rows(vault, {"diagnose", "app"});
  ASSERT_GT(findings.size(), 6U) << "more than the first page holds";
  for (const Row& finding : findings) {
    const std::string start =
        fmt::format("/{}: {}", finding.text("trial"), finding.text("message").substr(0, 40));
    EXPECT_EQ(occurrences(text, start), 4U) << "one for each experiment: " << start;
  }
  EXPECT_THAT(text, HasSubstr("Further findings"));
}

TEST(Report, HasOnlyTheSectionsThatAreAskedFor) {
  const Vault vault;
  store_study(vault, "app/strong");
  EXPECT_THAT(report_text(vault, {"app", "--sections", "Scaling, top"}),
              AllOf(HasSubstr("4 runs on 1 to 8 processors"), HasSubstr("Speedup and efficiency"),
                    HasSubstr("Top regions"), Not(HasSubstr("at stake")), Not(HasSubstr("Definitions")),
                    Not(HasSubstr("Kernel MPI")), Not(HasSubstr("Contents"))));
  const std::string path = vault.path("r.pdf");
  EXPECT_THAT(
      vault.run({"report", "app", "-o", path, "--sections", "diagnose", "--sections", "timeline"}).err,
      HasSubstr("nothing for the section timeline."));
  const Outcome mistyped = vault.run({"report", "app", "-o", path, "--sections", "scalling"});
  EXPECT_EQ(mistyped.status, 2);
  EXPECT_THAT(mistyped.err, HasSubstr("--sections takes summary, findings"));
}

TEST(Report, KeepsGroupsApartInTheOrderOfTheirValues) {
  const Vault vault;
  for (const int size : {128, 64}) {
    for (const std::size_t ranks : {1U, 4U}) {  // `size` s that scale, and 16 s that do not
      const double work = size / static_cast<double>(ranks);
      for (const auto& [side, factor] : {std::pair("old", 1.0), std::pair("new", size == 64 ? 1.5 : 1.0)}) {
        store_trial(vault,
                    flat_trial({{"solve", std::vector(ranks, work * factor)},
                                {"MPI_Bcast()", std::vector(ranks, 16.0)}}),
                    fmt::format("app/{}/{}-{}", side, size, ranks), {{"size", std::to_string(size)}});
      }
    }
  }
  const std::vector<std::string> pages = report_pages(vault, {"app/old", "--group-by", "size"});
  // 80 / (4 x 32) and 144 / (4 x 48)
  EXPECT_THAT(pages.at(0),
              AllOf(HasSubstr("grouped by size"), HasSubstr("62.5% 75.0%"), HasSubstr("size=64 size=128")));
  EXPECT_THAT(pages.at(1),
              ::testing::ContainsRegex("Inside app/old/64-4 .size=64.*Inside app/old/128-4 .size=128"));
  // 48 + 64 s against 64 + 16 s on one rank
  EXPECT_THAT(report_pages(vault, {"app/old/*-1", "app/new/*-1", "--group-by", "size"}).at(0),
              HasSubstr("Of 2 groups, B does least well at size=64. Run time there is 40.0% worse"));
}

TEST(Report, OfASweepWarnsOfPoolingOrOpensWithTheBestSetting) {
  const Vault vault;
  for (int repeat = 0; repeat < 3; ++repeat) {
    for (const int tile : {8, 16, 32}) {
      for (const std::size_t ranks : {1U, 2U}) {
        const double seconds = (tile == 16 ? 10 : tile + 12) / static_cast<double>(ranks) + 0.01 * repeat;
        store_trial(vault, flat_trial({{"solve", std::vector(ranks, seconds)}}),
                    fmt::format("app/tuning/{}-{}-{}", ranks, tile, repeat),
                    {{"tile", std::to_string(tile)}});
      }
    }
  }
  EXPECT_THAT(report_pages(vault, {"app", "--sections", "summary"}).at(0),
              AllOf(HasSubstr("--group-by tile"), Not(HasSubstr("Efficiency against"))));
  const std::vector<std::string> pages = report_pages(vault, {"app/tuning/1-*", "--over", "tile"});
  EXPECT_THAT(pages.at(0), HasSubstr("tile=16 is best (10.01 s)"));
  EXPECT_THAT(report_text(vault, {"app/tuning/1-*", "--over", "tile"}),
              AllOf(HasSubstr("A row for each setting."), Not(HasSubstr("History"))));
  EXPECT_EQ(vault.run({"report", "app", "-o", vault.path("r.pdf"), "--sections", "sweep"}).status, 2);
}

TEST(Report, StatesItsFocusOnEveryPage) {
  const Vault vault;
  vault.output({"import", vault.write("tasks.trace", simulated_starpu_trace(2, 50))});
  const std::vector<std::string> pages = report_pages(vault, {"@1", "--from", "10ms", "--to", "30ms"});
  EXPECT_THAT(pages.at(0),
              AllOf(HasSubstr("count only what lies from 0.01 s to 0.03 s"), HasSubstr("20.0 ms 60.0%")));
  for (const std::string& page : pages) EXPECT_THAT(page, HasSubstr("from 0.01 s to 0.03 s"));
  EXPECT_THAT(report_pages(vault, {"@1", "--within", "gemm"}).at(0), HasSubstr("what lies within gemm"));
  EXPECT_EQ(vault.run({"report", "@1", "-o", vault.path("r.pdf"), "--within", "nowhere"}).status, 1);
}

TEST(Report, ClaimsNoPerfectionWhereWaitingWasNotTimed) {
  const Vault vault;
  for (const std::size_t ranks : {2U, 4U}) {
    store_trial(vault, flat_trial({{"solve", std::vector(ranks, 10 + 40.0 / static_cast<double>(ranks))}}),
                fmt::format("app/strong/{}", ranks));
  }
  for (const char* selection : {"app", "@2"}) {
    EXPECT_THAT(
        report_text(vault, {selection, "--sections", "summary,scaling,breakdown,imbalance,activity"}),
        AllOf(Not(HasSubstr("No waste")), Not(HasSubstr("Load balance")), Not(HasSubstr("Time working")),
              Not(HasSubstr("What each processor did")), Not(HasSubstr("Share by activity")),
              Not(HasSubstr("not available")), HasSubstr("would count as work")));
  }
}

TEST(Report, GivesSharesOfTheRunTimeOnEveryProcessor) {
  const Vault vault;
  store_trial(vault, flat_trial({{"solve", {9, 1}}, {"MPI_Bcast()", {1, 1}}}), "app/e/run");
  // Of 2 x 10 s, 10 are work and 2 in MPI.
  EXPECT_THAT(report_pages(vault, {"app"}).at(0), HasSubstr("10.0 s 50.0% 10.0% 40.0%"));
}

TEST(Report, JudgesBalanceByCyclesWhereThereIsNoTime) {
  const Vault vault;
  Trial trial = flat_trial({{"solve", {9, 3}}, {"MPI_Bcast()", {1, 7}}});
  add_count(trial, "PAPI_TOT_CYC", {{"solve", {9e9, 3e9}}, {"MPI_Bcast()", {1e9, 7e9}}});
  trial.metrics.erase(trial.metrics.begin());
  store_trial(vault, std::move(trial), "app/e/run");
  EXPECT_THAT(report_text(vault, {"app"}),
              AllOf(HasSubstr("60.0% 40.0%"), HasSubstr("Imbalance by region"),
                    HasSubstr("load balance 66.7%"), Not(HasSubstr("not available"))));
}

TEST(Report, OfPapi6DrawsInclusiveValues) {
  const Vault vault;
  vault.output({"import", vault.write("papi/rank_000000", papi6_output({{{"main", -1, 4'000'000}}}))});
  EXPECT_THAT(report_pages(vault, {"@1"}).at(0),
              AllOf(HasSubstr("Time, inclusive"), Not(HasSubstr("main - "))));
}

TEST(Report, SpellsOutNoncharactersInNames) {
  const Vault vault;
  store_trial(vault, flat_trial({{"a\uFDD0b\U0001FFFE", {3}}}), "app/e/n");
  EXPECT_THAT(report_text(vault, {"app"}), HasSubstr("a\\ufdd0b\\U0001fffe"));
}

TEST(Report, RefusesWrongRequestsAndKeepsTheOldFile) {
  const Vault vault;
  store_study(vault, "app/strong");
  const std::string path = vault.write("old.pdf", "old");
  EXPECT_EQ(vault.run({"report", "app"}).status, 2);
  EXPECT_EQ(vault.run({"report", "app", "-o", vault.path("a.docx")}).status, 2);
  EXPECT_EQ(vault.run({"report", "app", "-o", path, "--figures", path}).status, 1);
  const Outcome mistyped = vault.run({"report", "app", "-o", path, "--metric", "TIEM"});
  EXPECT_EQ(mistyped.status, 1);
  EXPECT_THAT(mistyped.err, HasSubstr("TIEM"));
  EXPECT_EQ(read_file(path), "old");
}

TEST(Report, CommandsDrawTheirOwnCharts) {
  const Vault vault;
  store_study(vault, "app/strong");
  const auto chart = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), {"--chart", vault.path("chart.svg")});
    vault.output(arguments);
    return read_file(vault.path("chart.svg"));
  };
  EXPECT_THAT(chart({"imbalance", "app"}), HasSubstr("Kernel MPI"));
  EXPECT_THAT(chart({"imbalance", "@4", "--by", "event"}), HasSubstr("Imbalance by region"));
  EXPECT_THAT(chart({"scaling", "app"}), HasSubstr("Karp-Flatt"));
  EXPECT_THAT(chart({"top", "@4"}), HasSubstr("10.0 s (50.0%)"));
  EXPECT_THAT(chart({"sql", "select processors, runtime_s from trial"}),
              HasSubstr("<title>runtime_s by processors"));
}

TEST(Report, OfGromacsHasTheKnownFindings) {
  SKIP_WITHOUT_CORPUS();
  const Vault vault;
  std::vector<std::string> import{"import", "--app", "gromacs", "--experiment", "strong"};
  for (int ranks = 2; ranks <= 256; ranks *= 2)
    import.push_back(corpus_path(fmt::format("tau/gromacs/{}.ppk", ranks)));
  vault.output(import);
  EXPECT_THAT(report_text(vault, {"gromacs/strong"}),
              AllOf(HasSubstr("49.5 s"), HasSubstr("45.3 s"), HasSubstr("86.3%"),
                    HasSubstr("Groups of ranks"), HasSubstr("solve_pme")));
}

}  // namespace
}  // namespace perfvault::testing
