// The blocks that hold a profile. docs/internals/file-format.md gives their arrays.
#pragma once

#include <functional>
#include <span>

#include "schema/trial.hpp"

namespace perfvault {

/// Blocks of columns have their events' kind, and a metric's index or this as their owner.
inline constexpr std::int64_t calls_owner = -1;
inline constexpr std::string_view thread_totals_kind = "totals";
inline constexpr std::string_view counters_kind = "counters";
inline constexpr std::string_view events_kind = "events";
inline constexpr std::string_view spreads_kind = "spreads";

/// Adds the trial's columns, spreads and counters to its own spool.
void write_profile_blocks(const Trial& trial);
Block totals_block(MetricIndex metric, std::span<const double> thread_totals);
/// Ties the trial's event indexes to a store's event ids.
Block events_block(const std::vector<Event>& events);

using ColumnVisitor = std::function<void(EventIndex, const Column&)>;
void read_columns(const Block& block, std::size_t thread_count, const ColumnVisitor& visit);
std::vector<Counter> read_counters(const Block& block, std::size_t thread_count);
RankSpreads read_spreads(const Block& block);
std::vector<double> read_totals(const Block& block);

struct EventList {
  std::vector<std::int64_t> ids;
  std::vector<std::string> groups;
};
EventList read_event_list(const Block& block);

}  // namespace perfvault
