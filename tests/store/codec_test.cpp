#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <set>

#include "engine/upkeep/check.hpp"
#include "schema/store/metadata_runs.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/support/flat_trials.hpp"

namespace perfvault::testing {
namespace {

template <class Number>
rc::Gen<Number> between(Number least, Number beyond) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, beyond));
}

/// Multiples of a step from a base, which is what the codec narrows; both may be anything, and wrap.
std::vector<std::int64_t> stepped_numbers() {
  const auto base = *rc::gen::arbitrary<std::uint64_t>(), step = *rc::gen::arbitrary<std::uint64_t>();
  std::vector<std::int64_t> numbers;
  for (const auto digits : *rc::gen::arbitrary<std::vector<std::uint16_t>>())
    numbers.push_back(static_cast<std::int64_t>(base + step * digits));
  return numbers;
}

RC_GTEST_PROP(BlockCodec, IntegersComeBack, (const std::vector<std::int64_t>& any, bool rising)) {
  const auto stepped = stepped_numbers();
  BlockEncoder encoder;
  for (const auto* numbers : {&any, &stepped})
    encoder.add_integers(*numbers, rising ? BlockEncoder::Order::rising : BlockEncoder::Order::any);
  BlockDecoder decoder(encoder.finish({"test"}));
  RC_ASSERT(decoder.integers() == any);
  RC_ASSERT(decoder.integers() == stepped);
}

RC_GTEST_PROP(BlockCodec, RealsKeepTheirBits, ()) {
  const auto whole = rc::gen::map(between<std::int64_t>(0, std::int64_t{1} << 53), [](std::int64_t number) {
    return std::bit_cast<std::uint64_t>(static_cast<double>(number));
  });
  const auto odd = rc::gen::map(rc::gen::element(-0.0, 0x1p52, 0x1p52 - 0.5, -1.0, unknown, 1e-310),
                                [](double value) { return std::bit_cast<std::uint64_t>(value); });
  auto bits = *rc::gen::container<std::vector<std::uint64_t>>(whole);
  if (*rc::gen::arbitrary<bool>()) bits.push_back(*rc::gen::oneOf(odd, rc::gen::arbitrary<std::uint64_t>()));
  std::vector<double> values;
  for (const auto value : bits) values.push_back(std::bit_cast<double>(value));
  BlockEncoder encoder;
  encoder.add_reals(values);
  std::vector<std::uint64_t> back;
  for (const double value : BlockDecoder(encoder.finish({"test"})).reals())
    back.push_back(std::bit_cast<std::uint64_t>(value));
  RC_ASSERT(back == bits);
}

RC_GTEST_PROP(BlockCodec, TextsAndIndexesComeBack,
              (const std::vector<std::string>& texts, const std::vector<std::uint32_t>& indexes)) {
  BlockEncoder encoder;
  encoder.add_texts(texts);
  encoder.add_indexes(indexes, BlockEncoder::Order::rising);
  BlockDecoder decoder(encoder.finish({"test"}));
  RC_ASSERT(decoder.texts() == texts);
  RC_ASSERT(decoder.indexes() == indexes);
}

RC_GTEST_PROP(BlockCodec, AChangedKeyOrByteIsRefused, (const std::vector<std::int64_t>& numbers)) {
  BlockEncoder encoder;
  encoder.add_integers(numbers);
  Block block = encoder.finish({"test", 1, 2, 3, 4, 5});
  if (*rc::gen::arbitrary<bool>()) {
    block.key.*(*rc::gen::arbitrary<bool>() ? &BlockKey::owner : &BlockKey::items) ^= std::int64_t{1}
                                                                                      << *between(0, 63);
  } else {
    char& byte = block.data[*between<std::size_t>(0, block.data.size())];
    byte = static_cast<char>(byte ^ *between(1, 256));
  }
  RC_ASSERT_THROWS_AS(BlockDecoder{block}, DamagedBlock);
}

RC_GTEST_PROP(BlockCodec, ArraysOfTheWrongShapeAreRefusedOrReadWithinBounds, ()) {
  constexpr std::size_t threads = 3;
  const auto few = rc::gen::resize(3, rc::gen::container<std::vector<std::uint32_t>>(between(0U, 4U)));
  BlockEncoder encoder;
  for (int array = 0; array < 3; ++array) encoder.add_indexes(*few);
  for (int array = 0; array < 2; ++array) encoder.add_reals(std::vector<double>(*between<std::size_t>(0, 3)));
  try {
    read_columns(
        encoder.finish({.kind = "region", .last = 2}), threads, [&](EventIndex event, const Column& column) {
          RC_ASSERT(event <= 2U);
          RC_ASSERT(column.exclusive.size() == column.size() && column.inclusive.size() == column.size());
          for (const ThreadIndex thread : column.threads) RC_ASSERT(thread < threads);
        });
  } catch (const DamagedBlock&) {
    RC_SUCCEED("refused");
  }
}

RC_GTEST_PROP(TraceCodec, RecordsComeBack, (bool has_end)) {
  const auto pattern = *rc::gen::nonEmpty<std::vector<std::pair<std::uint32_t, std::uint8_t>>>();
  const auto count = *rc::gen::element<std::size_t>(1, 50, 50, 50, 4095, 4096, 4097);
  TraceRecords given;
  std::int64_t time = *between(-time_limit_ns / 2, time_limit_ns / 2);
  for (std::size_t at = 0; at < count; ++at) {
    const auto [step, event] = pattern[at % pattern.size()];
    given.times_ns.push_back(time += step);
    given.events.push_back(event % 8 == 0 ? no_event : event);
  }
  if (has_end) given.end_ns = time + 5;
  BlockSpool spool;
  TraceWriter writer(spool, 2);
  writer.add(given.times_ns, given.events);
  writer.finish(given.end_ns);
  const TraceRecords back = read_trace(spool, 2);
  RC_ASSERT(back.times_ns == given.times_ns && back.events == given.events && back.end_ns == given.end_ns);
}

RC_GTEST_PROP(MetadataCodec, RunsSplitIntoTheItemsThatWereJoined, ()) {
  std::vector<Metadata> items;
  std::multiset<std::tuple<ThreadIndex, std::string, std::string>> given, back;
  const auto value = rc::gen::element<std::string>("", "7", "8", "07", "12", "-1", "1e3", "node");
  for (int count = *between(0, 80); count > 0; --count) {
    items.push_back({*rc::gen::element<std::string>("a", "b"), *value, *between(0U, 12U) - 1});
    given.emplace(items.back().thread, items.back().key, items.back().value);
  }
  for (const Metadata& item : split_runs(join_runs(items))) back.emplace(item.thread, item.key, item.value);
  RC_ASSERT(back == given);
}

/// One store for all the cases of a property, each of which adds a trial of 3 threads and 2 events.
class TimedCodec : public ::testing::Test {
 protected:
  static std::int64_t any_time() {
    return *rc::gen::oneOf(between<std::int64_t>(0, 1000), between(1 - time_limit_ns, time_limit_ns));
  }
  static std::uint32_t index_below(std::uint32_t count) { return *between(0U, count + 1) - 1; }
  static Participation any_part() {
    const auto perhaps = [] { return *between(0, 4) == 0 ? no_time : any_time(); };
    return {index_below(3), perhaps(), perhaps(), index_below(2), index_below(2)};
  }

  /// `times_of` gives a row's times, with its owner before them.
  template <class Row, class Make, class TimesOf>
  void check_scans(Make make, TimesOf times_of) {
    Store store({vault_.store()}, Access::create);
    store.write([&](StoreReader& reader) {
      EXPECT_TRUE(rc::check([&] {
        Trial trial = flat_trial({{"f", {1, 1, 1}}, {"g", {1, 1, 1}}});
        write_communicators(*trial.blocks, std::vector<Communicator>{{"world", {0, 1, 2}}});
        const std::int64_t one = any_time(), other = any_time();
        const std::int64_t from = std::min(one, other), to = std::max(one, other);
        const TimedSearch search{*rc::gen::arbitrary<bool>() ? std::optional(index_below(3)) : std::nullopt,
                                 from, to};
        TimedWriter<Row> writer(*trial.blocks);
        std::map<ThreadIndex, std::vector<Row>> all, wanted;
        for (int count = *between(0, 12); count > 0; --count) {
          const Row row = make();
          auto [owner, times] = times_of(row);
          std::erase(times, no_time);
          if (times.empty()) {
            RC_ASSERT_THROWS_AS(writer.add(row), Error);
            continue;
          }
          writer.add(row);
          all[owner].push_back(row);
          if (owner == search.thread.value_or(owner) && std::ranges::max(times) >= from &&
              std::ranges::min(times) <= to)
            wanted[owner].push_back(row);
        }
        writer.finish();
        PackedTrial packed = labelled(std::move(trial), "a/e/n");
        const TrialInfo info = write_trial(store, reader, packed, SameContent::add).info;
        const auto found = [&](const TimedSearch& by) {
          std::map<ThreadIndex, std::vector<Row>> rows;
          scan_timed<Row>(reader, info, by,
                          [&](const Row& row) { rows[times_of(row).first].push_back(row); });
          return rows;
        };
        RC_ASSERT(bool{found({}) == all});
        RC_ASSERT(bool{found(search) == wanted});
      }));
    });
  }

  Vault vault_;
};

TEST_F(TimedCodec, LinksAreFoundByThreadAndTime) {
  check_scans<Link>(
      [] {
        return Link{any_part(),
                    any_part(),
                    static_cast<LinkKind>(*between(0, 4)),
                    *rc::gen::arbitrary<std::int64_t>(),
                    *rc::gen::arbitrary<std::int64_t>(),
                    index_below(1)};
      },
      [](const Link& link) {
        return std::pair(link.to.thread, std::vector{link.from.posted_ns, link.from.completed_ns,
                                                     link.to.posted_ns, link.to.completed_ns});
      });
}

TEST_F(TimedCodec, CollectivesAreFoundByThreadAndTime) {
  check_scans<Collective>(
      [] {
        return Collective{any_part(),     static_cast<CollectiveKind>(*between(0, 12)),
                          index_below(1), any_time(),
                          index_below(3), any_time(),
                          any_time()};
      },
      [](const Collective& row) {
        return std::pair(row.member.thread, std::vector{row.member.posted_ns, row.member.completed_ns});
      });
}

TEST_F(TimedCodec, OverlappingIntervalsAreFoundByStreamAndTime) {
  check_scans<DeviceInterval>(
      [] {
        return DeviceInterval{
            index_below(3), any_time(), any_time(), index_below(2), static_cast<DeviceWork>(*between(0, 3)),
            any_time()};
      },
      [](const DeviceInterval& row) {
        return std::pair(row.stream, std::vector{row.start_ns, row.end_ns});
      });
}

TEST_F(TimedCodec, ManyRowsKeepTheirOrderAcrossBlocks) {
  Trial trial = flat_trial({{"f", {1}}});
  TimedWriter<DeviceInterval> writer(*trial.blocks);
  for (std::int64_t at = 0; at < 10'000; ++at) writer.add({0, 10 * at, 10 * at + 25, 0});
  writer.finish();
  Store store({vault_.store()}, Access::create);
  const TrialInfo info = add_trial(store, labelled(std::move(trial), "a/e/n")).info;
  std::vector<std::int64_t> starts;
  store.read([&](StoreReader& reader) {
    EXPECT_EQ(reader.find_blocks(info, {"device-intervals"}).size(), 3U);
    scan_timed<DeviceInterval>(reader, info, {.from_ns = 40'960, .to_ns = 40'970},
                               [&](const DeviceInterval& row) { starts.push_back(row.start_ns); });
  });
  EXPECT_THAT(starts, ::testing::ElementsAre(40'940, 40'950, 40'960, 40'970));
}

TEST_F(TimedCodec, CheckFindsARowThatNamesWhatTheTrialLacks) {
  Store store({vault_.store()}, Access::create);
  for (const Link& link :
       {Link{{0, 1}, {1, 2}}, Link{{0, 1}, {0, 2, 3, 1}}, Link{.from = {0, 1}, .communicator = 0}}) {
    Trial trial = flat_trial({{"f", {1}}});
    TimedWriter<Link> writer(*trial.blocks);
    writer.add(link);
    writer.finish();
    const TrialInfo info = add_trial(store, labelled(std::move(trial), "a/e/n"), SameContent::add).info;
    EXPECT_TRUE(store.read([&](StoreReader& reader) { return check_trial(reader, info); }));
  }
}

}  // namespace
}  // namespace perfvault::testing
