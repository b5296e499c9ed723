#include <gmock/gmock.h>

#include "tests/inputs/packing.hpp"
#include "tests/support/flat_trials.hpp"

namespace perfvault::testing {
namespace {

/// Rows of 1,000 letters.
std::string wide_rows(int count) {
  return fmt::format(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) "
      "SELECT printf('%.1000c', 'x') text FROM n, trial",
      count);
}

class Streaming : public ::testing::Test {
 protected:
  void SetUp() override { store_trial(vault, flat_trial({{"solve", {1, 2}}}), "a/e/first"); }
  Vault vault;
};

TEST_F(Streaming, AResultLargerThanTheMemoryAllowedIsPrinted) {
#ifdef PERFVAULT_SANITIZED
  GTEST_SKIP() << "the sanitizers reserve more memory than any limit allows";
#endif
  EXPECT_EQ(
      shell(vault, fmt::format("ulimit -d 40000; '{}' sql --db perfvault.db --format csv \"{}\" | wc -c",
                               build_path("perfvault"), wide_rows(50'000))),
      "50050005\n");
}

TEST_F(Streaming, APagerThatWaitsBlocksNoWriter) {
  // The reader takes one line, and the rest only after the writer has ended.
  EXPECT_THAT(shell(vault, fmt::format("export PERFVAULT_DB=perfvault.db; '{0}' sql --format csv \"{1}\" | "
                                       "{{ read -r head; '{0}' tag @1 seen=yes --wait 1 >&2; wc -l; }}",
                                       build_path("perfvault"), wide_rows(3000))),
              ::testing::StrEq("3000\n"));
}

TEST_F(Streaming, ALateFailureLeavesNoHalfTable) {
  const Outcome outcome =
      vault.run({"sql", "--format", "csv", wide_rows(3000) + " WHERE abs(-9223372036854775807 - i / 3000)"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ::testing::HasSubstr("overflow"));
}

}  // namespace
}  // namespace perfvault::testing
