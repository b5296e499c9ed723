// Ranges and alternatives in --tag, and which region a name selects.
#include "tests/regression/designed_runs.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {
namespace {

class TagFilters : public DesignedRuns {
 protected:
  TagFilters() {
    add("x", 1, {{"size", "8"}, {"compiler", "gcc"}, {"version", "1.9"}, {"flags", "-O2,-g"}});
    add("x", 1, {{"size", "64"}, {"compiler", "clang"}, {"version", "1.10"}, {"flags", "-O2"}});
    add("x", 1, {{"size", "1e3"}, {"compiler", "icx"}, {"version", "v1.10.2"}, {"load>", "3"}},
        {{"OMP_NUM_THREADS", "4"}});
    add("x", 1, {{"size", "huge"}, {"load", "5"}});
  }
  std::string selected(const std::vector<std::string>& filters) const {
    std::vector<std::string> arguments{"list"};
    for (const std::string& filter : filters) arguments.insert(arguments.end(), {"--tag", filter});
    std::string digits;
    for (const std::string& name : texts("trial", arguments)) digits += name.substr(1);
    return digits;
  }
};

TEST_F(TagFilters, TakeRangesAndAlternatives) {
  EXPECT_EQ(selected({"size>=64"}), "23");
  EXPECT_EQ(selected({"size > 8", "size<1000"}), "2");
  EXPECT_EQ(selected({"compiler=gcc, cl*"}), "12");
  EXPECT_EQ(selected({"compiler!=gcc,icx"}), "24");
  EXPECT_EQ(selected({"version>=1.10"}), "23");
  EXPECT_EQ(selected({"version<1.10.1"}), "12");
  EXPECT_EQ(selected({"OMP_NUM_THREADS>=2", "ranks==1"}), "3");
}

TEST_F(TagFilters, KeepWhatAPlainTagSelects) {
  EXPECT_EQ(selected({"flags=-O2,-g"}), "1");
  EXPECT_EQ(selected({"load>=3"}), "3");
  EXPECT_EQ(selected({"size=64.0"}), "");
  EXPECT_EQ(selected({"OMP_NUM_THREADS=4"}), "");
}

TEST_F(TagFilters, RefuseWhatWouldSelectWrongly) {
  EXPECT_THAT(said({"list", "--tag", "szie!=8"}), HasSubstr("did you mean 'size'"));
  EXPECT_THAT(said({"list", "--tag", "size>=1k"}), HasSubstr("'1k' is not a number"));
  EXPECT_THAT(said({"list", "--tag", "size>="}), HasSubstr("has no bound"));
  EXPECT_EQ(run({"list", "--tag", "size=8", "--tag", "size=64"}).status, 2);
}

TEST(RegionByName, IsNotHiddenByAnotherApplicationsExactName) {
  const Vault vault;
  store_trial(vault, flat_trial({{"MPI_Sendrecv", {1}}, {"SOLVE", {2}}}), "other/e/1");
  store_trial(vault, flat_trial({{"MPI_Sendrecv()", {3}}, {"solve", {4}}}), "mine/e/1");
  const auto value = [&](const std::string& trials, const std::string& region) {
    return rows(vault, {"history", trials, "--event", region}).at(0).number("value");
  };
  EXPECT_EQ(value("mine", "MPI_Sendrecv"), 3);
  EXPECT_EQ(value("mine", "SOLVE"), 4);
  EXPECT_EQ(value("other", "MPI_Sendrecv"), 1);
  EXPECT_EQ(value("other", "solve"), 2);
}

}  // namespace
}  // namespace perfvault::testing
