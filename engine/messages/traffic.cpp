#include "engine/messages/traffic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <unordered_map>

#include "engine/diagnosis/phrases.hpp"
#include "engine/messages/mpi_trace.hpp"
#include "engine/processors.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"
#include "schema/trace/timed_blocks.hpp"

namespace perfvault {
namespace {

using ThreadPairs = std::unordered_map<std::uint64_t, Traffic::Volume>;  // by sender << 32 | receiver

void add_pairs_and_hosts(const ThreadPairs& by_threads, const std::vector<Thread>& threads, Traffic& result) {
  std::map<std::pair<std::int64_t, std::int64_t>, Traffic::Volume> by_ranks;
  bool knows_hosts = true;
  for (const auto& [key, volume] : by_threads) {
    const Thread& sender = threads[key >> 32];
    const auto to = static_cast<ThreadIndex>(key);
    by_ranks[{sender.rank, to == whole_trial ? Traffic::unknown_rank : threads[to].rank}] += volume;
    if (to == whole_trial) continue;
    knows_hosts = knows_hosts && !sender.host.empty() && !threads[to].host.empty();
    if (sender.host == threads[to].host) {
      result.hosts[sender.host].within += volume;
    } else {
      result.hosts[sender.host].sent += volume;
      result.hosts[threads[to].host].received += volume;
    }
  }
  if (!knows_hosts) result.hosts.clear();
  for (const auto& [ranks, volume] : by_ranks) result.pairs.push_back({ranks.first, ranks.second, volume});
  std::ranges::stable_sort(result.pairs, std::greater(), [&](const Traffic::Pair& pair) {
    return std::pair(std::isnan(result.total.bytes) ? 0 : pair.volume.bytes, pair.volume.messages);
  });
}

Value bytes_value(double bytes) { return bytes < 0x1p63 ? Value(static_cast<std::int64_t>(bytes)) : Value(); }

/// Programs get whole numbers, and people a unit that suits.
void add_volume_fields(std::vector<Field>& fields, const std::string& prefix, const std::string& heading) {
  fields.push_back({prefix + "messages", "Messages" + heading, Style::count});
  fields.push_back(for_programs(prefix + "bytes", Style::count));
  fields.push_back({prefix + "volume", "Volume" + heading, Style::quantity, Audience::people, "B"});
}

void add_volume(std::vector<Value>& row, const Traffic::Volume& volume) {
  row.insert(row.end(), {volume.messages, bytes_value(volume.bytes), volume.bytes});
}

}  // namespace

Traffic traffic(TrialView& trial) {
  const MpiTrace trace(trial);
  const TimeSpan window = trial.focus().has_window() ? trace.window() : TimeSpan{INT64_MIN, INT64_MAX};
  Traffic result{.trial = trial.info(), .notes = trial_warnings(trial)};
  ThreadPairs pairs;
  bool has_messages = false;
  scan_timed<Link>(trial.reader(), trial.info(), {{}, window.from_ns, window.to_ns}, [&](const Link& link) {
    if (!is_message(link) || link.from.posted_ns == no_time || link.from.thread == whole_trial) return;
    has_messages = true;
    if (link.from.posted_ns < window.from_ns || link.from.posted_ns >= window.to_ns ||
        !trial.includes(link.from.posted_in)) {
      return;
    }
    const Traffic::Volume volume{1, link.bytes < 0 ? unknown : static_cast<double>(link.bytes)};
    result.total += volume;
    pairs[std::uint64_t{link.from.thread} << 32 | link.to.thread] += volume;
    const auto size = static_cast<std::uint64_t>(link.bytes);
    result.sizes[link.bytes < 0 ? -1 : static_cast<std::int64_t>(std::bit_floor(size))] += volume;
  });
  if (!has_messages && !trial.focus().has_window()) throw NotAvailable(without_messages(trial.info()));
  if (result.total.messages == 0)
    throw NotAvailable(fmt::format("{} sends no message {}", trial.info().label(), trial.focus().phrase()));

  for (const Thread& thread : trial.threads()) result.last_rank = std::max(result.last_rank, thread.rank);
  add_pairs_and_hosts(pairs, trial.threads(), result);
  if (const auto sizeless = result.sizes.find(-1); sizeless != result.sizes.end()) {
    result.notes.push_back(
        fmt::format("The trace gives no size for {}.",
                    counted(static_cast<std::size_t>(sizeless->second.messages), "message")));
  }
  if (TimedBlocks<Collective>(trial.reader(), trial.info(), {}).size() > 0)
    result.notes.emplace_back("What collective operations move is not counted.");
  return result;
}

std::string bytes_phrase(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  for (; bytes >= 1024 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  const int decimals = bytes == std::floor(bytes) || bytes >= 100 ? 0 : bytes >= 10 ? 1 : 2;
  return fmt::format("{:.{}f} {}", bytes, decimals, units[unit]);
}

std::string size_class_phrase(std::int64_t least) {
  const auto bytes = static_cast<double>(least);
  if (least < 0) return "unknown";
  return bytes_phrase(bytes) + (least < 2 ? "" : " to under " + bytes_phrase(2 * bytes));
}

std::string traffic_sentence(const Traffic& traffic) {
  const bool has_sizes = traffic.total.bytes > 0;
  std::string text = fmt::format("{} of ranks exchange{} {}{}.", counted(traffic.pairs.size(), "pair"),
                                 traffic.pairs.size() == 1 ? "s" : "",
                                 counted(static_cast<std::size_t>(traffic.total.messages), "message"),
                                 has_sizes ? " of " + bytes_phrase(traffic.total.bytes) + " in all" : "");
  if (traffic.hosts.empty()) return text;
  Traffic::Volume between;
  for (const auto& [name, host] : traffic.hosts) between += host.sent;
  if (between.messages == 0) return text + " None leaves its host.";
  const double share =
      has_sizes ? between.bytes / traffic.total.bytes
                : static_cast<double>(between.messages) / static_cast<double>(traffic.total.messages);
  return fmt::format("{} {} of the {} go between hosts.", text, percent_phrase(share),
                     has_sizes ? "bytes" : "messages");
}

Table traffic_pair_table(const Traffic& traffic) {
  Table table{trial_fields(Audience::programs,
                           {{"sender", "Sender", Style::id}, {"receiver", "Receiver", Style::id}}),
              {},
              traffic.notes};
  add_volume_fields(table.fields, "", "");
  for (const Traffic::Pair& pair : traffic.pairs) {
    const Value receiver = pair.receiver == Traffic::unknown_rank ? Value() : Value(pair.receiver);
    add_volume(table.rows.emplace_back(trial_row(traffic.trial, {pair.sender, receiver})), pair.volume);
  }
  return table;
}

Table traffic_size_table(const Traffic& traffic) {
  Table table{trial_fields(Audience::programs, {{"size", "Size", Style::text, Audience::people},
                                                for_programs("least_bytes", Style::count),
                                                for_programs("most_bytes", Style::count)}),
              {},
              traffic.notes};
  add_volume_fields(table.fields, "", "");
  for (const auto& [least, volume] : traffic.sizes) {
    const std::int64_t most = least + std::max<std::int64_t>(least - 1, 0);
    add_volume(table.rows.emplace_back(
                   trial_row(traffic.trial, {size_class_phrase(least), least < 0 ? Value() : Value(least),
                                             least < 0 ? Value() : Value(most)})),
               volume);
  }
  return table;
}

Table traffic_host_table(const Traffic& traffic) {
  Table table{trial_fields(Audience::programs, {{"host", "Host", Style::name}}), {}, traffic.notes};
  add_volume_fields(table.fields, "within_", " within");
  add_volume_fields(table.fields, "sent_", " out");
  add_volume_fields(table.fields, "received_", " in");
  for (const auto& [name, host] : traffic.hosts) {
    auto& row = table.rows.emplace_back(trial_row(traffic.trial, {name}));
    for (const Traffic::Volume& volume : {host.within, host.sent, host.received}) add_volume(row, volume);
  }
  return table;
}

}  // namespace perfvault
