#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <random>
#include <set>

#include "examples/simulate/simulation.hpp"
#include "schema/store/query.hpp"
#include "schema/store/upkeep.hpp"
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

TEST(Store, EveryThreadKeepsItsMetadataInAnyClient) {
  using Items = std::multiset<std::tuple<ThreadIndex, std::string, std::string>>;
  const Vault vault;
  Store store({vault.store()}, Access::create);
  std::mt19937_64 random(4);
  for (int round = 0; round < 30; ++round) {
    Trial trial = flat_trial({{"f", std::vector(40, 1.0)}});
    Items given;
    for (auto count = random() % 300; count > 0; --count) {  // with gaps and repeats, in no order
      const auto thread = static_cast<ThreadIndex>(random() % 41) - 1;
      const Metadata& item = trial.metadata.emplace_back(Metadata{
          std::string(1, "abc"[random() % 3]), std::to_string(thread / 8 + random() % 10 / 9), thread});
      given.emplace(item.thread, item.key, item.value);
    }
    const TrialInfo info = add_trial(store, labelled(std::move(trial), "a/e/" + std::to_string(round))).info;
    store.read([&](StoreReader& reader) {
      Items read, viewed;
      for (const Metadata& item : reader.metadata(info)) read.emplace(item.thread, item.key, item.value);
      Query view(
          reader.connection(),
          "SELECT coalesce(rank, -1), key, value FROM metadata m LEFT JOIN thread t ON t.id = thread_id "
          "WHERE m.trial_id = ? AND number = CAST(value AS REAL)");
      for (view.with(info.id); view.next();) viewed.emplace(view.integer(0), view.text(1), view.text(2));
      EXPECT_EQ(read, given);
      EXPECT_EQ(viewed, given);
    });
  }
}

TEST(Store, NeighboursShareRowsOfMetadata) {
  const Vault vault;
  Store store({vault.store()}, Access::create);
  Trial trial = flat_trial({{"f", std::vector(256, 1.0)}});
  constexpr std::int64_t start_us = 1'253'020'979'172'365;
  for (ThreadIndex rank = 0; rank < 256; ++rank) {
    trial.metadata.push_back({"host", "n" + std::to_string(rank / 64), rank});
    trial.metadata.push_back({"start", std::to_string(start_us + rank), rank});
    trial.metadata.push_back({"code", rank % 2 == 0 ? "007" : "010", rank});
  }
  add_trial(store, labelled(std::move(trial), "a/e/n"));
  EXPECT_EQ(number_from(store, "SELECT count(*) FROM stored_metadata"), 3 * 4);
  const std::string items = "SELECT count(*) FROM metadata JOIN thread t ON t.id = thread_id WHERE ";
  EXPECT_EQ(number_from(store, items + "value = 'n' || (rank / 64) AND number IS NULL"), 256);
  EXPECT_EQ(number_from(store, items + "number = rank + " + std::to_string(start_us)), 256);
  EXPECT_EQ(number_from(store, items + "value = '007' AND number = 7 AND typeof(number) = 'real'"), 128);
  EXPECT_EQ(number_from(store, items + "value = " + std::to_string(start_us)), 1)
      << "compared as a text column is";
}

TEST(Store, NumbersMetricsOfOneName) {
  Trial trial = flat_trial({{"f", {1}}});
  for (const char* name : {"n", "n", "n #3", "n"}) trial.metrics.push_back({{.name = name}});
  std::vector<std::string> names;
  const PackedTrial packed = labelled(std::move(trial), "a/e/n");
  for (const MetricValues& values : packed.trial.metrics) names.push_back(values.metric.name);
  EXPECT_THAT(names, ::testing::ElementsAre("TIME", "n", "n #2", "n #3", "n #4"));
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
    for (const char* sql : later) formats.push_back({sql});
    return {.path = vault.store(), .formats = formats};
  }
  const std::int64_t current = std::ssize(migrations());
  Vault vault;
  std::vector<MigrationStep> formats;
};

TEST_F(Migration, AWriterAppliesEachStepInOrder) {
  Store store(
      with({"CREATE TABLE copy AS SELECT threads FROM trial", "UPDATE copy SET threads = threads * 10"}),
      Access::write);
  store.write([](StoreReader&) {});
  EXPECT_EQ(number_from(store, "SELECT threads FROM copy"), 20);
  EXPECT_EQ(number_from(store, "PRAGMA user_version"), current + 2);
}

TEST_F(Migration, AFailedStepChangesNothing) {
  EXPECT_THROW(
      Store(with({"DELETE FROM trial", "SELECT nonsense"}), Access::write).write([](StoreReader&) {}),
      StoreError);
  Store store({vault.store()}, Access::read);
  EXPECT_EQ(number_from(store, "SELECT count(*) FROM trial"), 1);
  EXPECT_EQ(number_from(store, "PRAGMA user_version"), current);
}

TEST(Store, AWriterGivesUpAfterItsWait) {
  const Vault vault;
  Store first({vault.store()}, Access::create);
  Store second({vault.store(), 0.02}, Access::write);
  first.write([&](StoreReader&) {
    EXPECT_THAT([&] { second.write([](StoreReader&) {}); },
                ThrowsMessage<StoreError>(HasSubstr("is locked")));
  });
}

}  // namespace
}  // namespace perfvault::testing
