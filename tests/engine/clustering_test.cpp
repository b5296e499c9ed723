#include "engine/balance/clustering.hpp"

#include <gmock/gmock.h>

#include <functional>
#include <random>

namespace perfvault {
namespace {

using ::testing::ElementsAre;
using Costs = std::vector<double>;

/// Each cost is off by up to `noise` either way.
std::vector<std::vector<std::size_t>> kinds_of(std::size_t members, double noise,
                                               const std::function<Costs(std::size_t)>& costs_of) {
  std::mt19937 random(static_cast<std::uint32_t>(members));
  Profiles profiles{costs_of(0).size()};
  for (std::size_t member = 0; member < members; ++member) {
    for (const double cost : costs_of(member)) {
      profiles.costs.push_back(cost *
                               (1 + noise * (2 * static_cast<double>(random()) / std::mt19937::max() - 1)));
    }
  }
  return find_kinds(profiles);
}

std::vector<std::size_t> sizes(const std::vector<std::vector<std::size_t>>& kinds) {
  std::vector<std::size_t> result;
  for (const auto& kind : kinds) result.push_back(kind.size());
  return result;
}

TEST(Clustering, FindsNoKindsWhereThereAreNone) {
  for (const std::size_t members : {2U, 3U, 4U, 5U, 8U, 16U, 64U, 1000U}) {
    const auto along = [&](std::size_t member) {
      return static_cast<double>(member) / static_cast<double>(members - 1);
    };
    const std::vector<std::pair<std::string, std::function<Costs(std::size_t)>>> cases{
        {"noise",
         [](std::size_t) {
           return Costs{5, 3, 2, 1};
         }},
        {"a gradient of load",
         [&](std::size_t member) {
           return Costs{1 + 9 * along(member), 3, 2};
         }},
        {"a gradient from nothing",
         [&](std::size_t member) {
           return Costs{10 * along(member), 3, 2};
         }},
        {"a little output",
         [](std::size_t member) {
           return Costs{5, 3, member == 0 ? 1.0 : 0};
         }},
        {"serial work",
         [](std::size_t member) {
           return Costs{5, 3, member == 0 ? 20.0 : 0};
         }},
        {"more of everything",
         [](std::size_t member) {
           return member % 2 == 0 ? Costs{5, 3} : Costs{15, 9};
         }},
        {"more of one thing",
         [](std::size_t member) {
           return Costs{member % 2 == 0 ? 5.0 : 20, 3};
         }},
        {"nothing at all", [](std::size_t) {
           return Costs{0, 0};
         }}};
    for (const auto& [name, costs] : cases)
      EXPECT_THAT(sizes(kinds_of(members, 0.2, costs)), ElementsAre(members)) << name;
    if (members < 8) continue;
    const auto blend = [&](std::size_t member) { return Costs{10 * along(member), 10 - 10 * along(member)}; };
    EXPECT_THAT(sizes(kinds_of(members, 0.05, blend)), ElementsAre(members))
        << "a gradient from one job to another";
  }
}

TEST(Clustering, FindsPlantedKinds) {
  for (const std::size_t members : {8U, 40U, 2000U}) {
    const auto two = kinds_of(members, 0.2, [](std::size_t member) {
      return member % 4 == 1 ? Costs{5, 0, 5} : Costs{5, 5, 0};
    });
    ASSERT_THAT(sizes(two), ElementsAre(members * 3 / 4, members / 4));
    for (const std::size_t member : two[1]) EXPECT_EQ(member % 4, 1U);

    EXPECT_THAT(sizes(kinds_of(members, 0.1,
                               [](std::size_t member) {
                                 return member % 2 == 0 ? Costs{8, 2} : Costs{2, 8};
                               })),
                ElementsAre(members / 2, members / 2));
    const auto three = [](std::size_t member) {
      Costs costs{1, 0, 0, 0};
      costs[1 + std::min<std::size_t>(member % 4, 2)] = 6;
      return costs;
    };
    EXPECT_THAT(sizes(kinds_of(members, 0.2, three)), ElementsAre(members / 2, members / 4, members / 4));
  }
}

TEST(Clustering, FindsSmallKindsAmongMany) {
  EXPECT_THAT(sizes(kinds_of(4096, 0.2,
                             [](std::size_t member) {
                               return member < 4 ? Costs{0, 0, 3} : Costs{5, 4, 0};
                             })),
              ElementsAre(4092, 4));
  EXPECT_THAT(sizes(kinds_of(64, 0.2,
                             [](std::size_t member) {
                               return member == 0 ? Costs{0, 0, 3} : Costs{5, 4, 0};
                             })),
              ElementsAre(63, 1));
  EXPECT_THAT(sizes(kinds_of(64, 0.1,
                             [](std::size_t member) {
                               return Costs{5, member < 8 ? 5.0 : 0};
                             })),
              ElementsAre(56, 8));
}

TEST(Clustering, OneMemberWithAnExtraJobHidesNoKind) {
  const auto costs = [](std::size_t member) {
    return member % 2 == 0 ? Costs{5, 0, member == 0 ? 3.0 : 0} : Costs{0, 5, 0};
  };
  EXPECT_THAT(sizes(kinds_of(32, 0.1, costs)), ElementsAre(16, 16));
}

TEST(Clustering, ASprinklingOfMastersIsNoKind) {
  EXPECT_THAT(sizes(kinds_of(1024, 0.1,
                             [](std::size_t member) {
                               return Costs{5, member % 128 == 0 ? 5.0 : 0};
                             })),
              ElementsAre(1024));
}

TEST(Clustering, StopsAtTheMostKinds) {
  const auto own_job = [](std::size_t member) {
    Costs costs(30);
    costs[member] = 1;
    return costs;
  };
  EXPECT_EQ(kinds_of(30, 0, own_job).size(), most_kinds);
}

}  // namespace
}  // namespace perfvault
