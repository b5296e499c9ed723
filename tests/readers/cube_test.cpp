#include <rapidcheck/gtest.h>

#include <nlohmann/json.hpp>

#include "importers/cube/importer.hpp"
#include "schema/base/error.hpp"
#include "tests/readers/inputs.hpp"
#include "tests/support/cube_files.hpp"

namespace perfvault::testing {
namespace {

/// main(relax(relax(MPI_Wait)), write(MPI_Wait)): its three orders of numbering all differ.
std::vector<CubeNode> heat_nodes() {
  return {{-1, "main", {1, 1}},    {0, "relax", {2, 1}}, {1, "relax", {4, 1}},
          {2, "MPI_Wait", {0, 4}}, {0, "write", {3, 0}}, {4, "MPI_Wait", {0, 3}}};
}

TEST(Cube, IsOneTrialHoweverItIsLaidOutOrPacked) {
  const std::string plain = cube_file(heat_nodes());
  for (const std::string& file :
       {plain, gzipped(plain), cube_file(heat_nodes(), {.big_endian = true, .compressed = true})}) {
    const Imports vault;
    vault.import(vault.write("renamed.bin", file));
    EXPECT_THAT(vault.regions(), ElementsAre("MPI_Wait 7", "main 2", "relax 8", "write 3"));
    EXPECT_EQ(vault.number("inclusive_sum", "profile", "and event = 'relax'"), 12)
        << "a recursion counts once";
    EXPECT_EQ(vault.number("calls", "profile", "and event = 'relax'"), 8);
    EXPECT_EQ(vault.text("host", "thread"), "n7");
    EXPECT_EQ(rows(vault, {"activity", "@1"}).at(1).number("communication"), 7);
    vault.output({"check"});
  }
}

TEST(Cube, AnExperimentFolderGivesItsName) {
  const Imports vault;
  vault.write("scorep_heat_2_sum/scorep.cfg", "SCOREP_ENABLE_PROFILING=true\n");
  vault.write("scorep_heat_2_sum/profile.cubex", cube_file(heat_nodes()));
  vault.import("scorep_heat_2_sum");
  EXPECT_EQ(vault.text("name", "trial"), "scorep_heat_2_sum");
}

TEST(Cube, ClusteredIterationsAreRefusedByName) {
  const Vault vault;
  const std::string file = cube_file(heat_nodes(), {.attributes = "<attr key='CLUSTERING' value='ON'/>"});
  EXPECT_THAT(vault.run({"import", vault.write("a.cubex", file)}).err,
              HasSubstr("SCOREP_PROFILING_ENABLE_CLUSTERING"));
}

TEST(Cube, AFileCutBeforeItsAnchorEndsIsRefused) {
  const Scratch scratch;
  const std::string file = cube_file(heat_nodes());
  for (std::size_t size = 0; size < file.rfind("</cube>") + 7; size += 7)
    EXPECT_THROW(read_cube(scratch.write("a.cubex", file.substr(0, size))), Error) << size;
}

RC_GTEST_PROP(Cube, KeepsEachRegionsTimeInAnyTree, ()) {
  std::vector<CubeNode> nodes;
  std::vector<int> stack;
  std::map<std::pair<std::string, ThreadIndex>, double> expected, found;
  for (int left = *rc::gen::inRange(1, 30); left > 0; --left) {
    stack.resize(*rc::gen::inRange<std::size_t>(0, stack.size() + 1));
    CubeNode& node = nodes.emplace_back(
        CubeNode{stack.empty() ? -1 : stack.back(), *rc::gen::element<std::string>("a", "b", "c", "d")});
    stack.push_back(static_cast<int>(nodes.size()) - 1);
    for (ThreadIndex thread = 0; thread < 3; ++thread) {
      if (const double seconds = node.seconds.emplace_back(*rc::gen::inRange(0, 4)); seconds > 0)
        expected[{node.region, thread}] += seconds;
    }
  }
  const Scratch scratch;
  const Trial trial = read_cube(scratch.write("a.cubex", cube_file(nodes, {2, *rc::gen::arbitrary<bool>()})));
  for (const auto& [event, column] : trial.metrics.at(0).cells) {
    for (std::size_t cell = 0; trial.events[event].kind == EventKind::region && cell < column.size();
         ++cell) {
      if (column.exclusive[cell] != 0)
        found[{trial.events[event].name, column.threads[cell]}] = column.exclusive[cell];
    }
  }
  RC_ASSERT(found == expected);
}

void expect_cube_values(const Imports& vault, const nlohmann::json& expected) {
  const auto expect_near = [](double value, double right) {
    EXPECT_NEAR(value, right, 1e-8 + 1e-11 * std::abs(right));
  };
  const auto total = [&](const std::string& metric) {
    return vault.number("total(exclusive_sum)", "profile", "and metric = '" + metric + "'");
  };
  expect_near(total("time"), expected["total_exclusive_s"]);
  EXPECT_EQ(vault.number("count(*)", "profile", "and metric = 'time'"), expected["regions_in_tree"]);
  const bool is_sampled = expected["metric_totals"].value("hits", 0) > 0;
  EXPECT_EQ(is_sampled ? total("visits") : vault.number("sum(calls)", "profile", "and metric = 'time'"),
            expected["visits"]);
  EXPECT_NEAR(vault.number("runtime_s", "trial"), expected["largest_thread_total_s"], 1e-5);
  std::map<std::string, Row> regions;
  for (const Row& row : vault.select("*", "profile", "and metric = 'time'")) regions[row.text("event")] = row;
  for (const auto& region : expected["top5_exclusive"])
    expect_near(regions.at(region[0]).number("exclusive_sum"), region[1]);
  for (const auto& region : expected["top5_inclusive"])
    expect_near(regions.at(region[0]).number("inclusive_sum"), region[1]);
  for (const auto& metric : expected["metric_totals"].items())
    expect_near(total(metric.key()), metric.value());
}

TEST(Cube, GivesThePeersValuesOfRealFiles) {
  SKIP_WITHOUT_CORPUS();
  const auto all = nlohmann::json::parse(read_file(corpus_path("scorep/expected.json")))["cube"];
  for (const auto& file : all.items()) {
    if (!file.key().ends_with(".cubex")) continue;
    SCOPED_TRACE(file.key());
    const Imports vault;
    vault.import(corpus_path("scorep/" + file.key()));
    EXPECT_EQ(vault.number("ranks", "trial"), file.value()["ranks"]);
    EXPECT_EQ(vault.number("threads", "trial"), file.value()["threads"]);
    if (file.value().contains("total_exclusive_s")) expect_cube_values(vault, file.value());
  }
}

}  // namespace
}  // namespace perfvault::testing
