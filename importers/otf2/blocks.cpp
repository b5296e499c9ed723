#include "importers/otf2/blocks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "schema/base/parallel.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault::otf2 {
namespace {

/// A length that the tracer did not know is all ones, which gives the -1 of a row without one.
std::int64_t known_bytes(std::uint64_t bytes) {
  return std::max<std::int64_t>(static_cast<std::int64_t>(bytes), -1);
}

class BlockWriter {
 public:
  BlockWriter(const Recording& recording, const std::vector<Tick>& shifts, Trial& trial)
      : recording_(recording),
        layout_(recording.layout),
        shifts_(shifts),
        trial_(trial),
        ns_per_tick_(1e9L / static_cast<long double>(recording.definitions.ticks_per_second)) {
    const Tick length = recording.span.last - recording.span.first + std::ranges::max(shifts);
    if (static_cast<long double>(length) * ns_per_tick_ > 4e18L)
      throw Damage("its times span over a century");
  }

  std::int64_t ns(Tick time, Rank rank) const {
    if (time == no_time) return no_time;
    const Tick ticks = time - recording_.span.first + shifts_[rank];
    if (recording_.definitions.ticks_per_second == 1'000'000'000) return ticks;
    return std::llrint(static_cast<long double>(ticks) * ns_per_tick_);
  }

  void write_thread(ThreadIndex thread) const {
    const Recording::ThreadTapes& tapes = recording_.threads[thread];
    const Rank rank = layout_.rank_of(thread);
    TraceWriter trace(*trial_.blocks, thread);
    Tick time = 0;
    tapes.records.for_each_record([&](NumberReader& numbers) {
      const std::int64_t start_ns = ns(numbers.get_after(time), rank);
      trace.add(start_ns, numbers.get<EventIndex>() - 1);
    });
    if (tapes.records.records() > 0) trace.finish(ns(tapes.end, rank));

    TimedWriter<DeviceInterval> work(*trial_.blocks);
    tapes.device_work.for_each_record([&](NumberReader& numbers) {
      const auto start = numbers.get<Tick>();
      work.add({.stream = thread,
                .start_ns = ns(start, rank),
                .end_ns = ns(start + numbers.get<Tick>(), rank),
                .event = numbers.get<EventIndex>(),
                .kind = numbers.get<DeviceWork>(),
                .bytes = known_bytes(numbers.get() - 1)});
    });
    work.finish();
  }

  void write_gauge(std::size_t gauge) const {
    GaugeWriter writer(*trial_.blocks, gauge);
    Tick time = 0;
    recording_.gauges[gauge].for_each_record([&](NumberReader& numbers) {
      const std::int64_t time_ns = ns(numbers.get_after(time), static_cast<Rank>(trial_.gauges[gauge].rank));
      writer.add(time_ns, std::bit_cast<double>(numbers.get()));
    });
    writer.finish();
  }

  MessageCounts write_messages_to(Rank receiver) const {
    MessageCounts counts;
    TimedWriter<Link> links(*trial_.blocks);
    recording_.messages.match(receiver, [&](const MessageEnd* send, const MessageEnd* receive) {
      const MessageEnd& known = send != nullptr ? *send : *receive;
      const bool is_synchronous = send != nullptr && send->is_synchronous;
      links.add({.from = participation(send, known.sender),
                 .to = participation(receive, receiver),
                 .kind = is_synchronous ? LinkKind::synchronous_message : LinkKind::message,
                 .bytes = known_bytes(known.bytes),
                 .tag = known.tag,
                 .communicator = known.communicator});
      if (send == nullptr || receive == nullptr) {
        ++(send == nullptr ? counts.unmatched_receives : counts.unmatched_sends);
        return;
      }
      if (send->bytes != receive->bytes) ++counts.unequal_lengths;
      const Tick early_by = (send->posted + shifts_[known.sender]) - (receive->recorded + shifts_[receiver]);
      if (early_by > 0) ++counts.early;
      counts.most_early = std::max(counts.most_early, early_by);
    });
    links.finish();
    return counts;
  }

  void write_collectives(Rank rank) const {
    TimedWriter<Collective> rows(*trial_.blocks);
    for (const CollectivePart& part : recording_.collectives.load(rank)) {
      rows.add({.member = {part.thread, ns(part.begin, rank), ns(part.end, rank), part.call, part.call},
                .kind = part.kind,
                .communicator = part.communicator,
                .number = static_cast<std::int64_t>(part.number),
                .root = part.root == no_rank ? whole_trial : layout_.main_threads[part.root],
                .bytes_sent = known_bytes(part.bytes_sent),
                .bytes_received = known_bytes(part.bytes_received)});
    }
    rows.finish();
  }

 private:
  Participation participation(const MessageEnd* end, Rank rank) const {
    if (end == nullptr) return {.thread = layout_.main_threads[rank]};
    return {end->thread, ns(end->posted, rank), ns(end->completed, rank), end->posted_in, end->completed_in};
  }

  const Recording& recording_;
  const Layout& layout_;
  const std::vector<Tick>& shifts_;
  Trial& trial_;
  long double ns_per_tick_;  // with 64 bits for its digits, so that weeks of ticks convert to the nanosecond
};

}  // namespace

MessageCounts write_blocks(const Recording& recording, const std::vector<Tick>& shifts, Trial& trial) {
  const BlockWriter writer(recording, shifts, trial);
  std::vector<MessageCounts> by_rank(shifts.size());
  parallel_for(by_rank.size(), [&](std::size_t rank) {
    by_rank[rank] = writer.write_messages_to(static_cast<Rank>(rank));
    writer.write_collectives(static_cast<Rank>(rank));
  });
  parallel_for(recording.threads.size(),
               [&](std::size_t thread) { writer.write_thread(static_cast<ThreadIndex>(thread)); });
  parallel_for(recording.gauges.size(), [&](std::size_t gauge) { writer.write_gauge(gauge); });
  write_communicators(*trial.blocks, recording.communicators.rows());

  std::int64_t first_ns = INT64_MAX, last_ns = 0;
  for (Rank rank = 0; rank < shifts.size(); ++rank) {
    const Recording::Span span = recording.spans[rank];
    if (span.first > span.last) continue;
    first_ns = std::min(first_ns, writer.ns(span.first, rank));
    last_ns = std::max(last_ns, writer.ns(span.last, rank));
  }
  write_trace_span(*trial.blocks, first_ns, last_ns);

  MessageCounts total;
  for (const MessageCounts& counts : by_rank) {
    total.unmatched_sends += counts.unmatched_sends;
    total.unmatched_receives += counts.unmatched_receives;
    total.unequal_lengths += counts.unequal_lengths;
    total.early += counts.early;
    total.most_early = std::max(total.most_early, counts.most_early);
  }
  return total;
}

}  // namespace perfvault::otf2
