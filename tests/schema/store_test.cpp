#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <random>

#include "examples/simulate/simulation.hpp"
#include "schema/dates.hpp"
#include "schema/query.hpp"
#include "schema/text.hpp"
#include "schema/upkeep.hpp"
#include "tests/support/flat_trials.hpp"

namespace perfvault::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::int64_t number_from(Store& store, const std::string& sql) {
  return store.read([&](StoreReader& reader) {
    Query query(reader.connection(), sql);
    query.next();
    return query.integer(0);
  });
}

Trial random_trial(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const std::size_t threads = 1 + random() % (seed % 5 == 0 ? 3000 : 6);
  RegionValues regions(1 + random() % 20);
  for (std::size_t at = 0; at < regions.size(); ++at)
    regions[at] = {"f" + std::to_string(at * 7 % 23), std::vector(threads, 0.0)};
  Trial trial = flat_trial(regions);
  for (EventIndex event = 0; event < trial.events.size(); ++event) {
    for (ThreadIndex thread = 0; thread < threads; ++thread) {
      const auto value = [&] {
        return seed % 2 == 0 ? static_cast<double>(random() % 100'000) : std::bit_cast<double>(random());
      };
      if (random() % 4 != 0) trial.metrics[0].cells[event].add(thread, value(), value());
    }
  }
  return trial;
}

std::vector<std::uint64_t> bits_of(const Cells& cells) {
  std::vector<std::uint64_t> bits;
  for (const auto& [event, column] : cells) {
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      bits.insert(bits.end(),
                  {event, column.threads[cell], std::bit_cast<std::uint64_t>(column.exclusive[cell]),
                   std::bit_cast<std::uint64_t>(column.inclusive[cell])});
    }
  }
  return bits;
}

TEST(Store, GivesEveryValueBackBitForBit) {
  const Vault vault;
  Store store({vault.store()}, Access::create);
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    const TrialInfo info = add_trial(store, labelled(random_trial(seed), "a/e/" + std::to_string(seed))).info;
    const Trial back = store.read([&](StoreReader& reader) { return read_trial(reader, info); });
    ASSERT_EQ(bits_of(back.metrics.at(0).cells), bits_of(random_trial(seed).metrics[0].cells)) << seed;
  }
  EXPECT_EQ(number_from(store, "SELECT count(*) - count(DISTINCT name) FROM event"), 0)
      << "events are shared";
}

TEST(Store, SkipsTheSameContentInTheSameExperimentOnly) {
  const Vault vault;
  Store store({vault.store()}, Access::create);
  const auto add = [&](const char* name) {
    return add_trial(store, labelled(flat_trial({{"f", {1}}}), name));
  };
  EXPECT_TRUE(add("a/e/x").is_new);
  EXPECT_FALSE(add("a/e/x").is_new);
  EXPECT_EQ(number(add("a/other/x").info.id), 2);
}

TEST(Store, RemovingGivesSpaceBackAndNeverReusesAnId) {
  const Vault vault;
  Store store({vault.store()}, Access::create);
  add_trial(store, labelled(flat_trial({{"kept", {1}}}), "a/e/small"));
  const auto size_before = std::filesystem::file_size(vault.store());
  const TrialInfo large =
      add_trial(store, labelled(simulation::simulate({.ranks = 256, .small_routines = 300}), "a/e/large"))
          .info;
  ASSERT_GT(std::filesystem::file_size(vault.store()), size_before + 200'000);

  store.write([&](StoreReader& writer) { remove_trials(writer, {large}); });
  EXPECT_LE(std::filesystem::file_size(vault.store()), size_before + 8192);
  EXPECT_EQ(number_from(store, "SELECT count(*) FROM event"), 1);
  EXPECT_EQ(number(add_trial(store, labelled(flat_trial({{"f", {1}}}), "a/e/next")).info.id), 3);
}

TEST(Store, RefusesForeignAndNewerFilesUntouched) {
  const Vault vault;
  vault.write("text.db", std::string(5000, 'x'));
  execute(vault.path("foreign.db"), "CREATE TABLE t (x)");
  store_trial(vault, flat_trial({{"f", {1}}}), "a/e/n");
  execute(vault.store(), "PRAGMA user_version = 999");

  for (const auto& [name, message] :
       std::map<std::string, std::string>{{"text.db", "not a perfvault store"},
                                          {"foreign.db", "not a perfvault store"},
                                          {"perfvault.db", "newer perfvault"}}) {
    const std::string path = vault.path(name), before = read_file(path);
    for (const Access access : {Access::read, Access::write, Access::create}) {
      EXPECT_THAT([&] { Store store({path}, access); }, ThrowsMessage<StoreError>(HasSubstr(message)));
    }
    EXPECT_EQ(read_file(path), before);
  }
}

class Migration : public ::testing::Test {
 protected:
  void SetUp() override { store_trial(vault, flat_trial({{"f", {1, 2}}}), "a/e/n"); }
  StoreOptions with(std::initializer_list<const char*> later) {
    formats.assign(migrations().begin(), migrations().end());
    formats.insert(formats.end(), later);
    return {.path = vault.store(), .formats = formats};
  }
  const std::int64_t current = std::ssize(migrations());
  Vault vault;
  std::vector<const char*> formats;
};

TEST_F(Migration, AWriterAppliesEachStepInOrder) {
  Store store(
      with({"CREATE TABLE copy AS SELECT threads FROM trial", "UPDATE copy SET threads = threads * 10"}),
      Access::write);
  EXPECT_EQ(number_from(store, "SELECT threads FROM copy"), 20);
  EXPECT_EQ(number_from(store, "PRAGMA user_version"), current + 2);
}

TEST_F(Migration, AReaderSeesTheNewFormatAndLeavesTheFileAlone) {
  const std::string before = read_file(vault.store());
  Store store(with({"CREATE TABLE copy AS SELECT threads FROM trial"}), Access::read);
  EXPECT_EQ(number_from(store, "SELECT threads FROM copy"), 2);
  EXPECT_EQ(read_file(vault.store()), before);
}

TEST_F(Migration, AFailedStepChangesNothing) {
  EXPECT_THROW(Store(with({"DELETE FROM trial; SELECT nonsense"}), Access::write), StoreError);
  Store store({vault.store()}, Access::read);
  EXPECT_EQ(number_from(store, "SELECT count(*) FROM trial"), 1);
  EXPECT_EQ(number_from(store, "PRAGMA user_version"), current);
}

TEST(Store, AWriterGivesUpAfterItsWait) {
  const Vault vault;
  Store first({vault.store()}, Access::create);
  Store second({vault.store(), 0.02}, Access::write);
  first.write([&](StoreReader&) {
    EXPECT_THAT([&] { second.write([](StoreReader&) {}); }, ThrowsMessage<StoreError>(HasSubstr("--wait")));
  });
}

TEST(Statistics, CountAnAbsentThreadAsZero) {
  const Statistics result = statistics(std::vector{4.0, 8.0}, 4);
  EXPECT_EQ(result.sum, 12);
  EXPECT_EQ(result.mean, 3);
  EXPECT_EQ(result.min, 0);
  EXPECT_EQ(result.max, 8);
  EXPECT_DOUBLE_EQ(result.stddev, std::sqrt(11.0));
  EXPECT_TRUE(std::isnan(statistics(std::vector{1.0, HUGE_VAL}).mean));
  EXPECT_TRUE(std::isnan(statistics(std::vector{1.0, unknown}).max));
}

TEST(Statistics, TheSpreadSurvivesALargeCommonPart) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 200; ++round) {
    std::vector<double> small(2 + random() % 30), shifted;
    for (double& value : small) shifted.push_back(1e12 + (value = static_cast<double>(random() % 100)));
    double pairs = 0;  // the variance is half the mean squared difference of all pairs
    for (const double a : small) {
      for (const double b : small) pairs += (a - b) * (a - b);
    }
    const auto count = static_cast<double>(small.size());
    ASSERT_NEAR(statistics(shifted).stddev, std::sqrt(pairs / 2) / count, 1e-6);
    ASSERT_NEAR(sample_stddev(small), std::sqrt(pairs / 2 / count / (count - 1)), 1e-9);
  }
}

TEST(Statistics, QuantilesInterpolate) {
  EXPECT_EQ(quantile({6, 1, 3, 2}, 0.5), 2.5);
  EXPECT_EQ(quantile({6, 1, 3, 2}, 1), 6);
  EXPECT_EQ(quantile({6, 1, 3, 2}, 0.75), 3.75);
}

TEST(Dates, EverydaySpellingsAgree) {
  for (const char* day : {"2025-03-31", "2025/3/31", "20250331", "31.03.2025", "31 Mar 2025",
                          "March 31, 2025", "31/03/2025", "3/31/2025", " 31-MAR-2025 "}) {
    EXPECT_EQ(iso_date(parse_date(day).first_us), "2025-03-31T00:00:00Z") << day;
    EXPECT_EQ(iso_date(parse_date(day).last_us), "2025-03-31T23:59:59Z") << day;
  }
  for (const char* moment : {"2025-03-31T14:05:00Z", "2025-03-31 14:05", "2025-03-31t16:05:00.25+02:00",
                             "2025-03-31 09:05:00 -0500", "20250331T140500Z", "@1743429900",
                             "Mon Mar 31 14:05:00 UTC 2025", "Mon, 31 Mar 2025 14:05:00 GMT"}) {
    EXPECT_EQ(iso_date(parse_date(moment).first_us), "2025-03-31T14:05:00Z") << moment;
  }
}

TEST(Dates, WhatIsAmbiguousOrImpossibleIsRefused) {
  EXPECT_THAT([] { parse_date("01/02/2024"); },
              ThrowsMessage<UsageError>(HasSubstr("2024-02-01 or 2024-01-02")));
  for (const char* text :
       {"", "2025-02-30", "25-03-31", "2025-03", "202503", "2025111", "yesterday", "2025-03-31 14:05 CEST"}) {
    EXPECT_THROW(parse_date(text), UsageError) << text;
  }
}

TEST(Text, CountsAndRanges) {
  EXPECT_EQ(counted(1, "rank"), "1 rank");
  EXPECT_EQ(counted(1234567, "rank"), "1,234,567 ranks");
  EXPECT_EQ(ranges({0, 1, 2, 3, 7, 9, 10}), "0-3, 7, 9-10");
  EXPECT_EQ(ranges({1, 3, 5}, 2), "1, 3, ...");
}

}  // namespace
}  // namespace perfvault::testing
