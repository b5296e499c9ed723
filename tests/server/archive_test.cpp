#include <fmt/core.h>

#include "tests/server/served.hpp"

namespace perfvault::testing {
namespace {

class ServedArchive : public Served {
 protected:
  /// A run a day in April, of about 10 s until the twelfth and about 12 s from the thirteenth.
  void add_nightly_runs() {
    for (int day = 1; day <= 20; ++day) {
      store_trial(vault, flat_trial({{"solve", {(day <= 12 ? 10 : 12) + 0.01 * (day % 3)}}}),
                  fmt::format("ocean/nightly/day{}", day), {{"half", day <= 10 ? "first" : "second"}},
                  fmt::format("2025-04-{:02}", day));
    }
  }

  std::vector<std::string> selections(const std::string& query) const {
    const nlohmann::json archive = get("/page/archive?" + query);
    std::vector<std::string> names;
    for (const auto& experiment : archive["experiments"]) names.push_back(experiment["selection"]);
    return names;
  }
};

TEST_F(ServedArchive, ShowsTheLatestChangeThatItsCommandFinds) {
  add_nightly_runs();
  const nlohmann::json archive = get("/page/archive");
  EXPECT_EQ(archive["trials"], 21);
  EXPECT_EQ(archive["applications"][0],
            nlohmann::json({{"name", "ocean"}, {"experiments", 1}, {"trials", 20}}));
  const nlohmann::json& nightly = archive["experiments"][0];
  EXPECT_EQ(nightly["sparkline"]["values"].size(), 20U);
  EXPECT_NEAR(nightly["sparkline"]["values"][12].get<double>(), 12.01, 1e-9);
  EXPECT_EQ(nightly["position"], 12);
  EXPECT_EQ(nightly["worse"], true);
  EXPECT_EQ(nightly["change"]["trial"], "day13");
  EXPECT_NEAR(nightly["change"]["change"].get<double>(), 0.2, 0.001);
  EXPECT_EQ(nightly["change"], rows_of_command(nightly["command"]).back());
  EXPECT_EQ(archive["experiments"][1]["change"], nullptr);
}

TEST_F(ServedArchive, FiltersSearchesAndPages) {
  using ::testing::ElementsAre;
  add_nightly_runs();
  EXPECT_THAT(selections(""), ElementsAre("ocean/nightly", "solver/small"));
  EXPECT_THAT(selections("limit=1&offset=1"), ElementsAre("solver/small"));
  EXPECT_THAT(selections("search=DAY13+oce"), ElementsAre("ocean/nightly"));
  EXPECT_THAT(selections("application=solver"), ElementsAre("solver/small"));
  EXPECT_THAT(selections("until=2025-03-31"), ElementsAre("solver/small"));
  EXPECT_THAT(selections("since=2030-01-01"), ElementsAre());
  const nlohmann::json early = get("/page/archive?tag=half=first")["experiments"][0];
  EXPECT_EQ(early["trials"], 10);
  EXPECT_EQ(early["change"], nullptr);
  EXPECT_TRUE(rows_of_command(early["command"]).empty());
}

TEST_F(ServedArchive, DrawsAStudyOverItsProcessorCounts) {
  for (const std::size_t ranks : {4U, 1U, 2U}) {
    store_trial(vault, flat_trial({{"solve", std::vector<double>(ranks, 8 / static_cast<double>(ranks))}}),
                fmt::format("ocean/strong/{}", ranks));
  }
  const nlohmann::json study = get("/page/archive?trials=ocean")["experiments"][0];
  EXPECT_EQ(study["processors"], nlohmann::json({1, 2, 4}));
  EXPECT_EQ(study["sparkline"]["over"], "processors");
  EXPECT_EQ(study["sparkline"]["values"], nlohmann::json({8, 4, 2}));
}

}  // namespace
}  // namespace perfvault::testing
