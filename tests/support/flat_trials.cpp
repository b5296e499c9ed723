#include "tests/support/flat_trials.hpp"

#include <sqlite3.h>

#include <algorithm>

#include "importers/common/event_catalog.hpp"

namespace perfvault::testing {
namespace {

void add_values(Trial& trial, const Metric& metric, const RegionValues& regions) {
  Cells& cells = trial.metrics.emplace_back(MetricValues{metric}).cells;
  for (const auto& region : regions) {
    const auto found = std::find_if(trial.events.begin(), trial.events.end(),
                                    [&](const Event& event) { return event.name == region.first; });
    for (ThreadIndex thread = 0; thread < region.second.size(); ++thread) {
      const double value = region.second[thread] * metric.stored_per_unit;
      if (value != 0) cells[static_cast<EventIndex>(found - trial.events.begin())].add(thread, value, value);
    }
  }
}

}  // namespace

Trial flat_trial(const RegionValues& seconds) {
  Trial trial{.format = "test"};
  for (std::int64_t rank = 0; rank < std::ssize(seconds.at(0).second); ++rank) {
    trial.threads.push_back(
        {.name = "rank " + std::to_string(rank), .rank = rank, .host = "node" + std::to_string(rank / 2)});
  }
  EventCatalog catalog(trial.events);
  for (const auto& region : seconds) catalog.region(region.first);
  add_values(trial, {"TIME", "s", 1e6, Clock::wall}, seconds);
  for (const auto& [event, column] : trial.metrics[0].cells) {
    for (const ThreadIndex thread : column.threads) trial.calls[event].add(thread, 2, 0);
  }
  return trial;
}

void add_count(Trial& trial, const std::string& metric, const RegionValues& counts) {
  add_values(trial, {metric}, counts);
}

PackedTrial labelled(Trial trial, const std::string& full_name, const Tags& tags, const std::string& day) {
  const std::size_t first = full_name.find('/'), second = full_name.find('/', first + 1);
  trial.content_hash = full_name.substr(second + 1);
  PackedTrial packed = pack(std::move(trial));
  packed.info.application = full_name.substr(0, first);
  packed.info.experiment = full_name.substr(first + 1, second - first - 1);
  packed.info.name = packed.info.content_hash;
  packed.info.started_at = packed.info.imported_at = day + "T12:00:00Z";
  packed.info.date_source = "given";
  packed.tags = tags;
  return packed;
}

void store_trial(const Vault& vault, Trial trial, const std::string& full_name, const Tags& tags,
                 const std::string& day) {
  Store store({vault.store()}, Access::create);
  add_trial(store, labelled(std::move(trial), full_name, tags, day));
}

void execute(const std::string& path, const std::string& sql) {
  sqlite3* connection = nullptr;
  sqlite3_open(path.c_str(), &connection);
  const int result = sqlite3_exec(connection, sql.c_str(), nullptr, nullptr, nullptr);
  const std::string message = sqlite3_errmsg(connection);
  sqlite3_close(connection);
  if (result != SQLITE_OK) throw std::runtime_error(message);
}

}  // namespace perfvault::testing
