#include "importers/table/run_hashes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "importers/common/input.hpp"
#include "schema/base/text.hpp"

namespace perfvault::table {
namespace {

template <class Number>
std::string_view bytes_of(const std::vector<Number>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Number)};
}

/// By name, since the order of the events is that of the rows.
void add_cells(std::vector<std::string>& parts, const Trial& trial, std::string_view metric, Cells& cells) {
  for (auto& [event, column] : cells) {
    if (trial.events[event].kind == EventKind::path) continue;
    sort_and_merge(column);
    parts.push_back(fmt::format("{} {} {}{}{}", metric, trial.events[event].name,
                                hash_bytes(bytes_of(column.threads)), hash_bytes(bytes_of(column.exclusive)),
                                hash_bytes(bytes_of(column.inclusive))));
  }
}

}  // namespace

void hash_runs(std::vector<NamedRun>& runs) {
  std::map<std::string, std::size_t> turns;
  for (NamedRun& run : runs) {
    Trial& trial = run.trial;
    std::vector<std::string> parts{fmt::format("{} {}", trial.started_us.value_or(0), word(trial.call_tree))};
    for (const auto& [key, value] : run.tags) parts.push_back(fmt::format("{}={}", key, value));
    for (const Thread& thread : trial.threads) parts.push_back(thread.name);
    for (MetricValues& values : trial.metrics) add_cells(parts, trial, values.metric.name, values.cells);
    std::ranges::sort(parts);
    const std::string hash = hash_bytes(join(parts, "\n"));
    trial.content_hash = hash_bytes(fmt::format("{} {}", hash, turns[hash]++));
  }
}

}  // namespace perfvault::table
