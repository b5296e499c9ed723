#include "schema/trace/timed_blocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

constexpr std::string_view communicators_kind = "communicators";
constexpr std::size_t most_waiting_rows = 1U << 18;

/// What a field's number stands for.
enum class Meaning : std::uint8_t { number, time, thread, event, communicator };

/// A row's kind of block, its owner, and its fields in the order of their arrays. `visit` gets a field with
/// its Meaning, or with the last value of its enumeration.
template <class Row>
struct TimedLayout;

void participation_fields(auto& part, auto& visit) {
  visit(part.posted_ns, Meaning::time);
  visit(part.completed_ns, Meaning::time);
  visit(part.thread, Meaning::thread);
  visit(part.posted_in, Meaning::event);
  visit(part.completed_in, Meaning::event);
}

template <>
struct TimedLayout<Link> {
  static constexpr std::string_view kind = "links";
  static ThreadIndex owner(const Link& link) { return link.to.thread; }
  static void fields(auto& link, auto visit) {
    participation_fields(link.from, visit);
    participation_fields(link.to, visit);
    visit(link.kind, LinkKind::other);
    visit(link.bytes, Meaning::number);
    visit(link.tag, Meaning::number);
    visit(link.communicator, Meaning::communicator);
  }
};

template <>
struct TimedLayout<Collective> {
  static constexpr std::string_view kind = "collectives";
  static ThreadIndex owner(const Collective& collective) { return collective.member.thread; }
  static void fields(auto& collective, auto visit) {
    participation_fields(collective.member, visit);
    visit(collective.kind, CollectiveKind::exclusive_scan);
    visit(collective.communicator, Meaning::communicator);
    visit(collective.number, Meaning::number);
    visit(collective.root, Meaning::thread);
    visit(collective.bytes_sent, Meaning::number);
    visit(collective.bytes_received, Meaning::number);
  }
};

template <>
struct TimedLayout<DeviceInterval> {
  static constexpr std::string_view kind = "device-intervals";
  static ThreadIndex owner(const DeviceInterval& interval) { return interval.stream; }
  static void fields(auto& interval, auto visit) {
    visit(interval.start_ns, Meaning::time);
    visit(interval.end_ns, Meaning::time);
    visit(interval.stream, Meaning::thread);
    visit(interval.event, Meaning::event);
    visit(interval.kind, DeviceWork::fill);
    visit(interval.bytes, Meaning::number);
  }
};

template <class About>
bool means_time(About about) {
  if constexpr (std::is_same_v<About, Meaning>) return about == Meaning::time;
  return false;
}

/// The earliest and the latest of some times. `first` is above `last` while there are none.
struct TimeRange {
  std::int64_t first = INT64_MAX, last = INT64_MIN;

  template <class Row>
  TimeRange& add(const Row& row) {
    TimedLayout<Row>::fields(row, [&](auto field, auto about) {
      const auto time = static_cast<std::int64_t>(field);
      if (!means_time(about) || time == no_time) return;
      first = std::min(first, time);
      last = std::max(last, time);
    });
    return *this;
  }
};

std::int64_t wrapping_sum(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}
std::int64_t wrapping_difference(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) - static_cast<std::uint64_t>(b));
}

/// A row's later times count from its first, and "none" of an index is -1: both keep the numbers narrow.
template <class Row>
Block encode_timed(ThreadIndex owner, const std::vector<Row>& rows) {
  // The arrays lie a cache line further apart than they are long, or all would compete for one set of the
  // cache.
  const std::size_t stride = rows.size() + 8;
  std::size_t arrays = 0;
  TimedLayout<Row>::fields(rows.front(), [&](auto, auto) { ++arrays; });
  std::vector<std::int64_t> numbers(arrays * stride);
  TimeRange range;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    range.add(rows[at]);
    std::size_t place = at;
    TimedLayout<Row>::fields(rows[at], [&](auto field, auto about) {
      auto number = static_cast<std::int64_t>(field);
      if (std::is_same_v<decltype(field), std::uint32_t> && number == UINT32_MAX) number = -1;
      if (means_time(about) && place != at) number = wrapping_difference(number, numbers[at]);
      numbers[place] = number;
      place += stride;
    });
  }
  BlockEncoder encoder;
  for (std::size_t array = 0; array < arrays; ++array) {
    encoder.add_integers(std::span(numbers).subspan(array * stride, rows.size()),
                         array == 0 ? BlockEncoder::Order::rising : BlockEncoder::Order::any);
  }
  return encoder.finish({.kind = std::string(TimedLayout<Row>::kind),
                         .owner = owner,
                         .first = range.first,
                         .last = range.last,
                         .items = std::ssize(rows)});
}

void expect_fit(bool holds) {
  if (!holds) fail_block("its rows do not fit its key or the trial");
}

/// How many a trial has of what rows refer to.
struct Extents {
  std::size_t threads = 0, events = 0, communicators = 0;

  bool allow(std::int64_t number, Meaning meaning) const {
    if (meaning == Meaning::number || meaning == Meaning::time || number == -1) return true;
    return static_cast<std::size_t>(number) < (meaning == Meaning::thread  ? threads
                                               : meaning == Meaning::event ? events
                                                                           : communicators);
  }
  template <class Enum>
  bool allow(std::int64_t number, Enum last) const {
    return number >= 0 && number <= static_cast<std::int64_t>(last);
  }
};

template <class Row>
std::vector<Row> decode_timed(const Block& block, const Extents& extents) {
  BlockDecoder decoder(block);
  std::vector<std::vector<std::int64_t>> arrays;
  const Row any_row;
  TimedLayout<Row>::fields(any_row, [&](auto, auto) {
    expect_fit(std::ssize(arrays.emplace_back(decoder.integers())) == block.key.items);
  });
  std::vector<Row> rows(arrays.front().size());
  TimeRange range;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    std::size_t array = 0;
    TimedLayout<Row>::fields(rows[at], [&]<class Value>(Value& field, auto about) {
      std::int64_t number = arrays[array][at];
      if (array++ > 0 && means_time(about)) number = wrapping_sum(number, arrays.front()[at]);
      expect_fit(extents.allow(number, about));
      field = static_cast<Value>(number);
    });
    expect_fit(TimedLayout<Row>::owner(rows[at]) == block.key.owner);
    range.add(rows[at]);
  }
  expect_fit(range.first == block.key.first && range.last == block.key.last && range.first > -time_limit_ns &&
             range.last < time_limit_ns);
  return rows;
}

}  // namespace

template <class Row>
void TimedWriter<Row>::add(const Row& row) {
  const TimeRange range = TimeRange().add(row);
  if (range.first > range.last || range.first <= -time_limit_ns || range.last >= time_limit_ns)
    throw Error(
        fmt::format("one of the trace's {} has no time, or one out of range", TimedLayout<Row>::kind));
  const ThreadIndex owner = TimedLayout<Row>::owner(row);
  std::vector<Row>& rows = waiting_[owner];
  rows.push_back(row);
  ++waiting_rows_;
  if (std::ssize(rows) == records_per_block) {
    spool_.add(encode_timed(owner, rows));
    waiting_rows_ -= rows.size();
    waiting_.erase(owner);
  } else if (waiting_rows_ == most_waiting_rows) {
    finish();
  }
}

template <class Row>
void TimedWriter<Row>::finish() {
  for (const auto& [owner, rows] : waiting_) spool_.add(encode_timed(owner, rows));
  waiting_.clear();
  waiting_rows_ = 0;
}

void write_communicators(BlockSpool& spool, std::span<const Communicator> communicators) {
  if (communicators.empty()) return;
  std::vector<std::string> names;
  std::vector<std::uint32_t> sizes, members;
  for (const Communicator& communicator : communicators) {
    names.push_back(communicator.name);
    sizes.push_back(static_cast<std::uint32_t>(communicator.members.size()));
    members.insert(members.end(), communicator.members.begin(), communicator.members.end());
  }
  BlockEncoder encoder;
  encoder.add_texts(names);
  encoder.add_indexes(sizes);
  encoder.add_indexes(members, BlockEncoder::Order::rising);
  spool.add(encoder.finish({.kind = std::string(communicators_kind), .items = std::ssize(names)}));
}

std::vector<Communicator> read_communicators(StoreReader& reader, const TrialInfo& trial) {
  std::vector<Communicator> communicators;
  naming_damage(trial, [&] {
    for (const BlockEntry& entry : reader.find_blocks(trial, {communicators_kind})) {
      BlockDecoder decoder(reader.block(entry));
      const auto names = decoder.texts();
      const auto sizes = decoder.indexes();
      const auto members = decoder.indexes();
      expect_fit(std::ssize(names) == entry.key.items && sizes.size() == names.size());
      for (const ThreadIndex member : members)
        expect_fit(member < trial.thread_count() || member == whole_trial);
      auto first = members.begin();
      for (std::size_t at = 0; at < names.size(); first += sizes[at++]) {
        expect_fit(sizes[at] <= members.end() - first);
        communicators.push_back({names[at], {first, first + sizes[at]}});
      }
    }
  });
  return communicators;
}

template <class Row>
TimedBlocks<Row>::TimedBlocks(StoreReader& reader, const TrialInfo& trial, const TimedSearch& search)
    : reader_(reader),
      trial_(trial),
      entries_(reader.find_blocks(trial, {.kind = TimedLayout<Row>::kind,
                                          .owner = search.thread,
                                          .from = search.from_ns,
                                          .to = search.to_ns})) {
  if (entries_.empty()) return;
  events_ = reader.event_count(trial);
  for (const BlockEntry& entry : reader.find_blocks(trial, {communicators_kind}))
    communicators_ += static_cast<std::size_t>(entry.key.items);
}

template <class Row>
std::vector<Row> TimedBlocks<Row>::rows(std::size_t block) const {
  std::vector<Row> rows;
  naming_damage(trial_, [&] {
    rows =
        decode_timed<Row>(reader_.block(entries_[block]), {trial_.thread_count(), events_, communicators_});
  });
  return rows;
}

template <class Row>
void scan_timed(StoreReader& reader, const TrialInfo& trial, const TimedSearch& search,
                const std::function<void(const Row&)>& visit) {
  const TimedBlocks<Row> blocks(reader, trial, search);
  const bool takes_all = search.from_ns == INT64_MIN && search.to_ns == INT64_MAX;
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    for (const Row& row : blocks.rows(block)) {
      const TimeRange range = takes_all ? TimeRange{0, 0} : TimeRange().add(row);
      if (range.last >= search.from_ns && range.first <= search.to_ns) visit(row);
    }
  }
}

#define PERFVAULT_TIMED(Row)                                                   \
  template class TimedBlocks<Row>;                                             \
  template class TimedWriter<Row>;                                             \
  template void scan_timed(StoreReader&, const TrialInfo&, const TimedSearch&, \
                           const std::function<void(const Row&)>&);
PERFVAULT_TIMED(Link)
PERFVAULT_TIMED(Collective)
PERFVAULT_TIMED(DeviceInterval)
#undef PERFVAULT_TIMED

void check_timed_blocks(StoreReader& reader, const TrialInfo& trial) {
  read_communicators(reader, trial);
  scan_timed<Link>(reader, trial, {}, [](const Link&) {});
  scan_timed<Collective>(reader, trial, {}, [](const Collective&) {});
  scan_timed<DeviceInterval>(reader, trial, {}, [](const DeviceInterval&) {});
}

}  // namespace perfvault
