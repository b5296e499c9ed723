// Follows docs/tutorial.md, with the page's own commands.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/docs/markdown.hpp"
#include "tests/recorder/kernel.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;

struct TutorialStep {
  std::string command;
  std::string status = "0";  // unless the page goes on to echo another
};

std::vector<TutorialStep> tutorial_steps() {
  std::vector<TutorialStep> steps;
  const std::vector<PageLine> lines = page_lines(source_path("docs/tutorial.md"));
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (lines[at].language != "console" || !lines[at].text.starts_with("$ ")) continue;
    if (lines[at].text == "$ echo $?") {
      steps.back().status = lines.at(at + 1).text;
    } else {
      steps.push_back({lines[at].text.substr(2)});
    }
  }
  return steps;
}

class Tutorial : public ::testing::Test {
 protected:
  /// In one shell, and in a folder that looks like a checkout after scripts/build.
  void follow(const std::vector<TutorialStep>& steps) const {
    std::filesystem::create_directory_symlink(source_path("examples"), checkout.path("examples"));
    std::filesystem::create_directory(checkout.path("build"));
    std::filesystem::create_symlink(build_path("perfvault"), checkout.path("build/perfvault"));
    std::string script = "unset PERFVAULT_DB\n";
    for (std::size_t at = 0; at < steps.size(); ++at)
      script += fmt::format("{{ {0}\n}} >\"$0/{1}.out\" 2>&1; printf $? >\"$0/{1}.status\"\n",
                            steps[at].command, at);
    run({.command = {"bash", "-c", script, checkout.folder()},
         .environment = {"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
                         "OMPI_MCA_rmaps_base_oversubscribe=1"},
         .folder = checkout.folder()});
  }

  std::string of_step(std::size_t step, const std::string& what) const {
    return read_file(checkout.path(fmt::format("{}.{}", step, what)));
  }

  /// By CPU time, as the page advises for a busy machine.
  std::vector<Row> findings(const std::string& trials) const {
    return rows(checkout, {"diagnose", trials, "--metric", "cpu_time", "--db",
                           checkout.path("build/tutorial/perfvault.db")});
  }

  Vault checkout;
};

TEST_F(Tutorial, LeadsToAFindingAFixAndAGate) {
  SKIP_WITHOUT_PERF_EVENTS();
  if (run({.command = {"sh", "-c", "command -v mpicc && mpirun --version | grep 'Open MPI'"}}).status != 0)
    GTEST_SKIP() << "needs Open MPI's mpicc and mpirun";

  const std::vector<TutorialStep> steps = tutorial_steps();
  follow(steps);
  std::vector<std::string> gates;
  for (std::size_t at = 0; at < steps.size(); ++at) {
    ASSERT_EQ(of_step(at, "status"), steps[at].status) << steps[at].command << "\n" << of_step(at, "out");
    if (steps[at].command.find("--fail-above") != std::string::npos) gates.push_back(steps[at].status);
  }
  EXPECT_THAT(gates, ::testing::ElementsAre("3", "0"));

  const auto is_serial_work =
      ::testing::ResultOf([](const Row& row) { return row.text("finding"); }, "serial-work");
  const auto names_the_function =
      ::testing::ResultOf([](const Row& row) { return row.text("message"); }, HasSubstr("build_table"));
  EXPECT_THAT(findings("heat/before"),
              ::testing::Contains(::testing::AllOf(is_serial_work, names_the_function)));
  EXPECT_THAT(findings("heat/after"), ::testing::Not(::testing::Contains(is_serial_work)));
}

TEST_F(Tutorial, ShowsThePatchThatItApplies) {
  std::string shown;
  for (const PageLine& line : page_lines(source_path("docs/tutorial.md"))) {
    if (line.language == "diff") shown += line.text + "\n";
  }
  ASSERT_FALSE(shown.empty());
  EXPECT_THAT(read_file(source_path("examples/tutorial/fix.patch")), HasSubstr(shown));
}

}  // namespace
}  // namespace perfvault::testing
