#include "schema/base/cancellation.hpp"

#include <gmock/gmock.h>

#include "schema/base/parallel.hpp"
#include "schema/store/query.hpp"
#include "schema/store/upkeep.hpp"
#include "tests/support/flat_trials.hpp"

namespace perfvault::testing {
namespace {

TEST(Cancellation, StopsOneStoresWorkAndRollsItBack) {
  const Vault vault;
  store_trial(vault, flat_trial({{"f", {1}}}), "a/e/n");
  Cancellation stopped, going_on;
  Store first({.path = vault.store(), .cancellation = &stopped}, Access::write);
  Store second({.path = vault.store(), .cancellation = &going_on}, Access::read);
  const auto remove_then_query_for_ever = [&](StoreReader& reader) {
    remove_trials(reader, reader.trials());
    stopped.request();
    Query(reader.connection(),
          "WITH RECURSIVE n AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n")
        .run();
  };
  EXPECT_THROW(first.write(remove_then_query_for_ever), Cancelled);
  EXPECT_EQ(second.read([](StoreReader& reader) { return reader.trials().size(); }), 1U);
}

TEST(Parallel, NestedLoopsRunEachIndexOnce) {
  std::vector<std::atomic<int>> visits(std::size_t{50} * 40);
  parallel_for(50, [&](std::size_t outer) {
    parallel_for(40, [&](std::size_t inner) { ++visits[outer * 40 + inner]; });
  });
  EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& count) { return count == 1; }));
}

TEST(Parallel, TheLowestFailureIsReported) {
  const auto fail_from_300 = [](std::size_t index) {
    if (index >= 300) throw Error(std::to_string(index));
  };
  EXPECT_THAT([&] { parallel_for(1000, fail_from_300); },
              ::testing::ThrowsMessage<Error>(::testing::StrEq("300")));
}

}  // namespace
}  // namespace perfvault::testing
