#include <gmock/gmock.h>

#include <regex>

#include "tests/support/support.hpp"

namespace perfvault::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class StartUp : public ::testing::Test {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "libraries are deferred on x86-64 only";
#endif
    vault.write("times.csv", "rank,region,time\n0,solve,1\n1,solve,2\n");
    ASSERT_EQ(run({.command = {"tar", "-cf", "times.tar", "times.csv"}, .folder = vault.folder()}).status, 0);
  }

  Outcome run_with(const std::string& variable, std::vector<std::string> arguments) const {
    Launch launch = vault.launch(std::move(arguments));
    launch.environment.push_back(variable);
    return run(launch);
  }

  /// What the dynamic loader says of the files that it opens.
  std::string loaded_by(std::vector<std::string> arguments) const {
    const Outcome outcome = run_with("LD_DEBUG=files", std::move(arguments));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.err;
  }

  Vault vault;
};

TEST_F(StartUp, LoadsNoLibraryThatTheCommandDoesNotUse) {
  const auto deferred = ContainsRegex("file=lib(pango|cairo|X11|archive|expat|dw|papi|otf2|open-trace)");
  EXPECT_THAT(loaded_by({"--version"}), HasSubstr("file=libc.so"));
  EXPECT_THAT(loaded_by({"--version"}), Not(deferred));
  EXPECT_THAT(loaded_by({"import", vault.path("times.csv")}), Not(deferred));
  EXPECT_THAT(loaded_by({"imbalance", "@1"}), Not(deferred));
}

TEST_F(StartUp, NamesALibraryThatCannotBeLoaded) {
  const std::string loaded = loaded_by({"import", vault.path("times.tar")});
  std::smatch library;
  ASSERT_TRUE(std::regex_search(loaded, library, std::regex("file=(libarchive[.a-z0-9]+)")));
  vault.write("broken/" + library.str(1), "");

  const std::string search_path = "LD_LIBRARY_PATH=" + vault.path("broken");
  const Outcome outcome = run_with(search_path, {"import", vault.path("times.tar")});
  if (outcome.status == 0) GTEST_SKIP() << "the program's own search path comes first, as with conda";
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("needs the library " + library.str(1) + ", which cannot be loaded"));
  EXPECT_EQ(run_with(search_path, {"list"}).status, 0);
}

}  // namespace
}  // namespace perfvault::testing
