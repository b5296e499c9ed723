#include "schema/store/store_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "schema/store/query.hpp"

namespace perfvault {
namespace {

#define TRIAL_COLUMNS                                                                                \
  "SELECT id, application, experiment, name, started_at, date_source, imported_at, format, source, " \
  "content_hash, ranks, threads, processors, time_metric, runtime_s, call_tree, has_trace FROM trial WHERE "

TrialInfo trial_from(const Query& row) {
  return {TrialId{row.integer(0)},
          row.text(1),
          row.text(2),
          row.text(3),
          row.text(4),
          row.text(5),
          row.text(6),
          row.text(7),
          row.text(8),
          row.text(9),
          row.optional_integer(10),
          row.optional_integer(11),
          row.optional_integer(12),
          row.text(13),
          row.real(14),
          from_word<CallTree>(row.bytes(15)),
          row.integer(16) != 0};
}

#define STATISTICS_COLUMNS                                                                                   \
  "SELECT event_id, threads_present, calls, exclusive_sum, exclusive_min, exclusive_max, exclusive_stddev, " \
  "inclusive_sum, inclusive_min, inclusive_max, inclusive_stddev FROM stored_statistics "                    \
  "WHERE trial_id = ? AND position = ?"

RegionStatistics statistics_from(const Query& row) {
  const auto four = [&](int first) {
    return Statistics{row.real(first), unknown, row.real(first + 1), row.real(first + 2),
                      row.real(first + 3)};
  };
  return {row.integer(0), row.optional_integer(1), row.real(2), four(3), four(7)};
}

template <class Read>
auto all_rows(Query& query, Read read) {
  std::vector<decltype(read(query))> rows;
  while (query.next()) rows.push_back(read(query));
  return rows;
}

template <class Read>
auto first_row(Query& query, Read read) {
  auto rows = all_rows(query, read);
  return rows.empty() ? std::nullopt : std::optional(std::move(rows.front()));
}

[[noreturn]] void fail_foreign_thread(const TrialInfo& trial) {
  throw DamagedTrial(trial, "a row names another trial's thread");
}

ThreadIndex thread_index(const Query& row, int column, std::int64_t first_id, const TrialInfo& trial) {
  if (row.is_null(column)) return whole_trial;
  const auto index = static_cast<std::uint64_t>(row.integer(column)) - static_cast<std::uint64_t>(first_id);
  if (index >= trial.thread_count()) fail_foreign_thread(trial);
  return static_cast<ThreadIndex>(index);
}

}  // namespace

struct StoreReader::StoredEvent {
  Event event;
  std::int64_t parent_id = 0;
  std::int64_t region_id = 0;
};

struct StoreReader::Cache {
  std::map<const char*, Query> statements;
  std::unordered_map<std::int64_t, StoredEvent> events;
};

StoreReader::StoreReader(sqlite3* connection) : connection_(connection), cache_(std::make_unique<Cache>()) {}
StoreReader::~StoreReader() = default;

Query& StoreReader::prepared(const char* sql) {
  return cache_->statements.try_emplace(sql, connection_, sql).first->second;
}

std::vector<TrialInfo> StoreReader::trials(const std::string& condition,
                                           const std::vector<std::string>& parameters) {
  Query query(connection_, TRIAL_COLUMNS + condition);
  int position = 0;
  for (const auto& parameter : parameters) query.bind(++position, parameter);
  auto found = all_rows(query, trial_from);
  const auto older = [](const TrialInfo& a, const TrialInfo& b) {
    return std::tie(a.started_at, a.id) < std::tie(b.started_at, b.id);
  };
  if (!std::is_sorted(found.begin(), found.end(), older)) std::sort(found.begin(), found.end(), older);
  return found;
}

std::optional<TrialInfo> StoreReader::trial(TrialId id) {
  return first_row(prepared(TRIAL_COLUMNS "id = ?").with(id), trial_from);
}

std::vector<Thread> StoreReader::threads(const TrialInfo& trial) {
  Query& query = prepared(
      "SELECT name, rank, thread, context, kind, device, host, is_processor, id FROM thread "
      "WHERE trial_id = ? ORDER BY id");
  auto threads = all_rows(query.with(trial.id), [](const Query& row) {
    return Thread{row.text(0),
                  row.integer(1),
                  row.integer(2),
                  row.integer(3),
                  from_word<ThreadKind>(row.bytes(4)),
                  row.text(5),
                  row.text(6),
                  row.integer(7) != 0 ? ThreadRole::processor : ThreadRole::helper,
                  row.integer(8)};
  });
  if (threads.size() != trial.thread_count()) naming_damage(trial, [] { fail_block("threads are missing"); });
  return threads;
}

std::int64_t StoreReader::first_thread_id(const TrialInfo& trial) {
  Query& query = prepared("SELECT min(id) FROM thread WHERE trial_id = ?").with(trial.id);
  return first_row(query, [](const Query& row) { return row.integer(0); }).value_or(0);
}

const StoreReader::StoredEvent& StoreReader::stored_event(std::int64_t id) {
  if (const auto known = cache_->events.find(id); known != cache_->events.end()) return known->second;
  Query& query = prepared(
      "SELECT kind, name, function, short_name, file, line, activity, role, parent_id, region_id "
      "FROM stored_event WHERE id = ?");
  auto found = first_row(query.with(id), [&](const Query& row) {
    Event event{from_word<EventKind>(row.bytes(0)),
                row.text(1),
                row.text(2),
                row.text(3),
                row.text(4),
                row.integer(5)};
    if (!row.is_null(6)) event.activity = from_word<Activity>(row.bytes(6));
    if (!row.is_null(7)) event.role = from_word<PathRole>(row.bytes(7));
    event.id = id;
    return StoredEvent{std::move(event), row.integer(8), row.integer(9)};
  });
  if (!found) fail_block(fmt::format("event {} is missing from the store", id));
  return cache_->events.emplace(id, std::move(*found)).first->second;
}

const Event& StoreReader::region(std::int64_t id) { return stored_event(id).event; }

std::vector<const Event*> StoreReader::regions() {
  Query& query = prepared("SELECT id FROM stored_event WHERE kind = 'region'").with();
  return all_rows(query, [&](const Query& row) { return &region(row.integer(0)); });
}

EventList StoreReader::event_list(const TrialInfo& trial) {
  return read_event_list(only_block(trial, events_kind, 0));
}

std::vector<Event> StoreReader::events(const TrialInfo& trial) {
  std::vector<Event> events;
  naming_damage(trial, [&] {
    EventList list = event_list(trial);
    std::unordered_map<std::int64_t, EventIndex> indexes(list.ids.size());
    const auto index_of = [&](std::int64_t id) {
      const auto found = indexes.find(id);
      if (found == indexes.end()) fail_block("a path refers to an event that the trial lacks");
      return found->second;
    };
    events.reserve(list.ids.size());
    for (std::size_t index = 0; index < list.ids.size(); ++index) {
      const StoredEvent& stored = stored_event(list.ids[index]);
      Event& event = events.emplace_back(stored.event);
      event.groups = std::move(list.groups[index]);
      if (stored.parent_id != 0) event.parent = index_of(stored.parent_id);
      if (event.kind == EventKind::path) event.region = index_of(stored.region_id);
      indexes.emplace(event.id, static_cast<EventIndex>(index));
    }
  });
  return events;
}

std::vector<StoredMetric> StoreReader::metrics(const TrialInfo& trial) {
  Query& query = prepared(
      "SELECT name, unit, stored_per_unit, clock, additive, sums_only, description, position, total_sum, "
      "total_max, irregular_values FROM stored_metric JOIN metric ON metric.id = metric_id "
      "WHERE trial_id = ? ORDER BY position");
  return all_rows(query.with(trial.id), [](const Query& row) {
    return StoredMetric{{row.text(0), row.text(1), row.real(2), from_word<Clock>(row.bytes(3)),
                         row.integer(4) != 0, row.integer(5) != 0, row.text(6)},
                        static_cast<MetricIndex>(row.integer(7)),
                        row.real(8),
                        row.real(9),
                        row.integer(10)};
  });
}

Tags StoreReader::tags(const TrialInfo& trial) {
  Tags tags;
  Query& query = prepared("SELECT key, value FROM tag WHERE trial_id = ?").with(trial.id);
  while (query.next()) tags.emplace(query.text(0), query.text(1));
  return tags;
}

std::vector<MetadataRun> StoreReader::metadata_runs(const TrialInfo& trial, bool with_threads) {
  const std::int64_t first_id = with_threads ? first_thread_id(trial) : 0;
  Query& query = prepared(
      "SELECT key, value, number, thread_id, threads, digits FROM stored_metadata m "
      "CROSS JOIN stored_key k ON k.id = key_id WHERE m.id >= ?1 << 32 AND m.id < (?1 + 1) << 32 "
      "ORDER BY m.id");
  std::vector<MetadataRun> runs;
  for (query.with(trial.id); query.next() && (with_threads || query.is_null(3));) {
    const ThreadIndex first = thread_index(query, 3, first_id, trial);
    const auto threads = static_cast<std::uint64_t>(query.integer(4));
    if (threads > (first == whole_trial ? 1 : trial.thread_count() - first)) fail_foreign_thread(trial);
    const auto digits = static_cast<std::uint32_t>(query.integer(5));
    if (digits * threads > query.bytes(1).size()) throw DamagedTrial(trial, "a row of metadata is cut short");
    runs.push_back(
        {query.text(0), query.text(1), query.real(2), first, static_cast<std::uint32_t>(threads), digits});
  }
  query.reset();
  return runs;
}

std::vector<Metadata> StoreReader::metadata(const TrialInfo& trial, bool with_threads) {
  return split_runs(metadata_runs(trial, with_threads));
}

std::vector<Note> StoreReader::notes(const TrialInfo& trial) {
  Query& query = prepared("SELECT severity, message FROM import_note WHERE trial_id = ? ORDER BY position");
  return all_rows(query.with(trial.id), [](const Query& row) {
    return Note{from_word<Severity>(row.bytes(0)), row.text(1)};
  });
}

std::vector<Gauge> StoreReader::gauges(const TrialInfo& trial) {
  const std::int64_t first_id = first_thread_id(trial);
  Query& query = prepared(
      "SELECT name, owner, thread_id, rank, ready_tasks FROM stored_gauge WHERE trial_id = ? ORDER BY "
      "position");
  return all_rows(query.with(trial.id), [&](const Query& row) {
    return Gauge{row.text(0), row.text(1), thread_index(row, 2, first_id, trial), row.integer(3),
                 row.integer(4) != 0};
  });
}

std::vector<Counter> StoreReader::counters(const TrialInfo& trial) {
  std::vector<Counter> counters;
  naming_damage(trial, [&] {
    for (const BlockEntry& entry : find_blocks(trial, {counters_kind})) {
      for (auto& counter : read_counters(block(entry), trial.thread_count()))
        counters.push_back(std::move(counter));
    }
  });
  return counters;
}

std::vector<RegionStatistics> StoreReader::region_statistics(const TrialInfo& trial, MetricIndex metric) {
  return all_rows(prepared(STATISTICS_COLUMNS).with(trial.id, metric), statistics_from);
}

std::optional<RegionStatistics> StoreReader::region_statistics(const TrialInfo& trial, MetricIndex metric,
                                                               std::int64_t event_id) {
  return first_row(prepared(STATISTICS_COLUMNS " AND event_id = ?").with(trial.id, metric, event_id),
                   statistics_from);
}

std::vector<double> StoreReader::thread_totals(const TrialInfo& trial, const StoredMetric& metric) {
  std::vector<double> totals;
  naming_damage(trial, [&] {
    totals = read_totals(only_block(trial, thread_totals_kind, metric.index));
    if (totals.size() != (metric.sums_only ? 1 : trial.thread_count()))
      fail_block("its totals do not fit its threads");
  });
  return totals;
}

void StoreReader::scan(const TrialInfo& trial, std::int64_t owner, EventKind kind, const ColumnVisitor& visit,
                       const std::vector<EventIndex>* wanted) {
  const auto wants_any = [&](std::int64_t first, std::int64_t last) {
    if (wanted == nullptr) return true;
    const auto next = std::lower_bound(wanted->begin(), wanted->end(), first);
    return next != wanted->end() && *next <= last;
  };
  const auto event_list = find_blocks(trial, {events_kind});
  naming_damage(trial, [&] {
    for (const BlockEntry& entry : find_blocks(trial, {word(kind), owner})) {
      if (!wants_any(entry.key.first, entry.key.last)) continue;
      if (event_list.empty() || entry.key.last >= event_list[0].key.items)
        fail_block("it holds unknown events");
      read_columns(block(entry), trial.thread_count(), [&](EventIndex event, const Column& column) {
        if (wants_any(event, event)) visit(event, column);
      });
    }
  });
}

std::vector<BlockEntry> StoreReader::find_blocks(const TrialInfo& trial, const BlockSearch& search) {
#define BLOCKS(condition)                                                                                  \
  "SELECT kind, owner, level, first, last, items, id FROM stored_block WHERE trial_id = ?1 AND " condition \
  " AND last >= ?5 AND first <= ?6 ORDER BY kind, owner, level, first, id"
  const char* sql = search.kind.empty()            ? BLOCKS("1")
                    : search.owner && search.level ? BLOCKS("kind = ?2 AND owner = ?3 AND level = ?4")
                    : search.owner                 ? BLOCKS("kind = ?2 AND owner = ?3")
                    : search.level                 ? BLOCKS("kind = ?2 AND level = ?4")
                                                   : BLOCKS("kind = ?2");
#undef BLOCKS
  Query& query =
      prepared(sql).with(trial.id, search.kind, search.owner, search.level, search.from, search.to);
  return all_rows(query, [](const Query& row) {
    return BlockEntry{
        {row.text(0), row.integer(1), row.integer(2), row.integer(3), row.integer(4), row.integer(5)},
        row.integer(6)};
  });
}

Block StoreReader::block(const BlockEntry& entry) {
  Query& query = prepared("SELECT codec, checksum, data FROM stored_block WHERE id = ?").with(entry.id);
  const auto read = [&](const Query& row) {
    return Block{entry.key, row.text(0), row.integer(1), row.text(2)};
  };
  return first_row(query, read).value_or(Block{entry.key});  // a missing one fails its checksum
}

Block StoreReader::only_block(const TrialInfo& trial, std::string_view kind, std::int64_t owner) {
  const auto entries = find_blocks(trial, {kind, owner});
  if (entries.size() != 1) fail_block(fmt::format("its block of {} is missing", kind));
  return block(entries[0]);
}

DamagedTrial::DamagedTrial(const TrialInfo& trial, std::string why)
    : Error(fmt::format(
          "trial {} is damaged ({}); run 'perfvault check', then remove it and restore it from a copy",
          trial.label(), why)),
      reason(std::move(why)) {}

void naming_damage(const TrialInfo& trial, const std::function<void()>& decode) {
  try {
    decode();
  } catch (const DamagedBlock& damage) {
    throw DamagedTrial(trial, damage.what());
  }
}

}  // namespace perfvault
