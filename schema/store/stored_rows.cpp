#include "schema/store/stored_rows.hpp"

#include <fmt/core.h>

#include "schema/store/checksums.hpp"

// Tables are named with `main.`, since temporary views may stand before them (current_views.hpp).

namespace perfvault {
namespace {

template <class Enum>
Enum stored_word(std::string_view text, std::string_view rows) {
  try {
    return from_word<Enum>(text);
  } catch (const Error&) {
    fail_changed(rows);
  }
}

#define TRIAL_ROWS(versions)                                                                          \
  "SELECT id, application, experiment, name, started_at, date_source, imported_at, format, source, "  \
  "content_hash, ranks, threads, processors, time_metric, runtime_s, call_tree, has_trace, " versions \
  " FROM main.trial WHERE "
#define TRIAL_ROWS_1 TRIAL_ROWS("1, 1")
#define TRIAL_ROWS_2 TRIAL_ROWS("importer_version, rules_version")

TrialInfo trial_from(const Query& row) {
  TrialInfo trial{TrialId{row.integer(0)},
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
                  CallTree::none,
                  row.integer(16) != 0,
                  row.integer(17),
                  row.integer(18)};
  try {
    trial.call_tree = stored_word<CallTree>(row.bytes(15), "own figures");
  } catch (const DamagedBlock& damage) {
    trial.damage = damage.what();
  }
  return trial;
}

#define METRIC_ROWS(description)                                                  \
  "SELECT name, unit, stored_per_unit, clock, additive, sums_only, " description  \
  ", position, total_sum, total_max, irregular_values FROM main.stored_metric s " \
  "JOIN main.metric m ON m.id = metric_id WHERE trial_id = ? ORDER BY position"

#define STATISTICS_ROWS(checks)                                                                              \
  "SELECT event_id, threads_present, calls, exclusive_sum, exclusive_min, exclusive_max, exclusive_stddev, " \
  "inclusive_sum, inclusive_min, inclusive_max, inclusive_stddev, " checks                                   \
  " FROM main.stored_statistics WHERE trial_id = ? AND position = ? "
#define STATISTICS_ROWS_1 STATISTICS_ROWS("0, 0")
#define STATISTICS_ROWS_2 STATISTICS_ROWS("next_offset, checksum")

StatisticsRow statistics_from(const Query& row) {
  const auto four = [&](int first) {
    return Statistics{row.real(first), unknown, row.real(first + 1), row.real(first + 2),
                      row.real(first + 3)};
  };
  return {{row.integer(0), row.optional_integer(1), row.real(2), four(3), four(7)},
          row.integer(11),
          row.integer(12)};
}

ThreadIndex thread_index(const Query& row, int column, std::int64_t first_id, const TrialInfo& trial) {
  if (row.is_null(column)) return whole_trial;
  const auto index = static_cast<std::uint64_t>(row.integer(column)) - static_cast<std::uint64_t>(first_id);
  if (index >= trial.thread_count()) fail_block("a row names another trial's thread");
  return static_cast<ThreadIndex>(index);
}

BlockKey block_key_from(const Query& row) {
  return {row.text(0), row.integer(1), row.integer(2), row.integer(3), row.integer(4), row.integer(5)};
}

}  // namespace

std::int64_t StoredRows::format() {
  if (format_ == 0) format_ = first_integer(Query(connection_, "PRAGMA main.user_version").with());
  return format_;
}

Query& StoredRows::prepared(const char* sql) {
  return statements_.try_emplace(sql, connection_, sql).first->second;
}

std::vector<TrialInfo> StoredRows::trials(const std::string& condition,
                                          const std::vector<std::string>& parameters) {
  Query query(connection_, (format() == 1 ? TRIAL_ROWS_1 : TRIAL_ROWS_2) + condition);
  int position = 0;
  for (const auto& parameter : parameters) query.bind(++position, parameter);
  return all_rows(query, trial_from);
}

std::optional<TrialInfo> StoredRows::trial(TrialId id) {
  return first_row(prepared(format() == 1 ? TRIAL_ROWS_1 "id = ?" : TRIAL_ROWS_2 "id = ?").with(id),
                   trial_from);
}

std::vector<Thread> StoredRows::threads(const TrialInfo& trial) {
#define THREAD_ROWS(roles)                                                           \
  "SELECT name, rank, thread, context, kind, device, host, is_processor, id, " roles \
  " FROM main.thread WHERE trial_id = ? ORDER BY id"
  Query& query = prepared(
      format() == 1
          ? THREAD_ROWS("CASE WHEN is_processor THEN 'processor' WHEN kind = 'gpu' THEN 'gpu_stream' "
                        "ELSE 'helper' END, NULL")
          : THREAD_ROWS("role, reason"));
  std::optional<std::int64_t> last_id;
  auto threads = all_rows(query.with(trial.id), [&](const Query& row) {
    Thread thread{row.text(0),
                  row.integer(1),
                  row.integer(2),
                  row.integer(3),
                  stored_word<ThreadKind>(row.bytes(4), "threads"),
                  row.text(5),
                  row.text(6),
                  stored_word<ThreadRole>(row.bytes(9), "threads"),
                  row.integer(8),
                  row.text(10)};
    if (row.integer(7) != (thread.is_processor() ? 1 : 0) || (last_id && thread.id - 1 != *last_id))
      fail_changed("threads");
    last_id = thread.id;
    return thread;
  });
  if (threads.size() != trial.thread_count()) fail_block("threads are missing");
  return threads;
}

std::int64_t StoredRows::first_thread_id(const TrialInfo& trial) {
  return first_integer(prepared("SELECT min(id) FROM main.thread WHERE trial_id = ?").with(trial.id));
}

std::vector<StoredMetric> StoredRows::metrics(const TrialInfo& trial) {
  Query& query = prepared(format() == 1 ? METRIC_ROWS("m.description") : METRIC_ROWS("s.description"));
  MetricIndex index = 0;
  return all_rows(query.with(trial.id), [&](const Query& row) {
    if (row.integer(7) != index) fail_changed("metrics");
    return StoredMetric{{row.text(0), row.text(1), row.real(2), stored_word<Clock>(row.bytes(3), "metrics"),
                         row.integer(4) != 0, row.integer(5) != 0, row.text(6)},
                        index++,
                        row.real(8),
                        row.real(9),
                        row.integer(10)};
  });
}

std::vector<MetadataRun> StoredRows::metadata_runs(const TrialInfo& trial, bool with_threads) {
  const std::int64_t first_id = with_threads ? first_thread_id(trial) : 0;
  Query& query = prepared(
      "SELECT key, value, number, thread_id, threads, digits FROM main.stored_metadata m "
      "CROSS JOIN main.stored_key k ON k.id = key_id WHERE m.id >= ?1 << 32 AND m.id < (?1 + 1) << 32 "
      "ORDER BY m.id");
  std::vector<MetadataRun> runs;
  for (query.with(trial.id); query.next() && (with_threads || query.is_null(3));) {
    const ThreadIndex first = thread_index(query, 3, first_id, trial);
    const auto threads = static_cast<std::uint64_t>(query.integer(4));
    const auto digits = static_cast<std::uint32_t>(query.integer(5));
    if (threads > (first == whole_trial ? 1 : trial.thread_count() - first) ||
        digits * threads > query.bytes(1).size()) {
      fail_changed("metadata items");
    }
    runs.push_back(
        {query.text(0), query.text(1), query.real(2), first, static_cast<std::uint32_t>(threads), digits});
  }
  query.reset();
  return runs;
}

std::vector<Note> StoredRows::notes(const TrialInfo& trial) {
  Query& query =
      prepared("SELECT severity, message FROM main.import_note WHERE trial_id = ? ORDER BY position");
  return all_rows(query.with(trial.id), [](const Query& row) {
    return Note{stored_word<Severity>(row.bytes(0), "notes"), row.text(1)};
  });
}

std::vector<Gauge> StoredRows::gauges(const TrialInfo& trial) {
  const std::int64_t first_id = first_thread_id(trial);
  Query& query = prepared(
      "SELECT name, owner, thread_id, rank, ready_tasks FROM main.stored_gauge WHERE trial_id = ? "
      "ORDER BY position");
  return all_rows(query.with(trial.id), [&](const Query& row) {
    return Gauge{row.text(0), row.text(1), thread_index(row, 2, first_id, trial), row.integer(3),
                 row.integer(4) != 0};
  });
}

const StoredEvent& StoredRows::event(std::int64_t id) {
  if (const auto known = events_.find(id); known != events_.end()) return known->second;
#define EVENT_ROW(added)                                                                              \
  "SELECT kind, name, function, short_name, file, line, activity, role, parent_id, region_id, " added \
  " FROM main.stored_event WHERE id = ?"
  Query& query = prepared(format() == 1 ? EVENT_ROW("NULL, NULL") : EVENT_ROW("module, checksum"));
  auto found = first_row(query.with(id), [&](const Query& row) {
    Event event{stored_word<EventKind>(row.bytes(0), "events"),
                row.text(1),
                row.text(2),
                row.text(3),
                row.text(4),
                row.integer(5)};
    if (!row.is_null(6)) event.activity = stored_word<Activity>(row.bytes(6), "events");
    if (!row.is_null(7)) event.role = stored_word<PathRole>(row.bytes(7), "events");
    event.id = id;
    event.module = row.text(10);
    const bool is_sound =
        format() == 1 || row.optional_integer(11) == event_checksum(event, row.integer(8), row.integer(9));
    return StoredEvent{std::move(event), row.integer(8), row.integer(9), is_sound};
  });
  if (!found) fail_block(fmt::format("event {} is missing from the store", id));
  return events_.emplace(id, std::move(*found)).first->second;
}

EventList StoredRows::event_list(const TrialInfo& trial) {
  return read_event_list(only_block(trial, events_kind, 0));
}

std::vector<Event> StoredRows::events(EventList list) {
  std::unordered_map<std::int64_t, EventIndex> indexes(list.ids.size());
  const auto index_of = [&](std::int64_t id) {
    const auto found = indexes.find(id);
    if (found == indexes.end()) fail_block("a path refers to an event that the trial lacks");
    return found->second;
  };
  std::vector<Event> events;
  events.reserve(list.ids.size());
  for (std::size_t index = 0; index < list.ids.size(); ++index) {
    const StoredEvent& stored = event(list.ids[index]);
    Event& added = events.emplace_back(stored.event);
    added.groups = std::move(list.groups[index]);
    if (stored.parent_id != 0 && added.kind != EventKind::path) fail_changed("events");
    if (stored.parent_id != 0) added.parent = index_of(stored.parent_id);
    if (added.kind == EventKind::path) added.region = index_of(stored.region_id);
    indexes.emplace(added.id, static_cast<EventIndex>(index));
  }
  return events;
}

std::vector<StatisticsRow> StoredRows::statistics(const TrialInfo& trial, MetricIndex metric) {
  Query& query =
      prepared(format() == 1 ? STATISTICS_ROWS_1 "ORDER BY event_id" : STATISTICS_ROWS_2 "ORDER BY event_id");
  return all_rows(query.with(trial.id, metric), statistics_from);
}

std::optional<StatisticsRow> StoredRows::statistics_up_to(const TrialInfo& trial, MetricIndex metric,
                                                          std::int64_t event_id) {
#define UP_TO "AND event_id <= ? ORDER BY event_id DESC LIMIT 1"
  Query& query = prepared(format() == 1 ? STATISTICS_ROWS_1 UP_TO : STATISTICS_ROWS_2 UP_TO);
  return first_row(query.with(trial.id, metric, event_id), statistics_from);
}

std::vector<BlockEntry> StoredRows::blocks(const TrialInfo& trial, std::string_view kind) {
#define BLOCK_KEYS(condition)                                                                              \
  "SELECT kind, owner, level, first, last, items, id FROM main.stored_block WHERE trial_id = ? " condition \
  " ORDER BY kind, owner, level, first, id"
  Query& query = kind.empty() ? prepared(BLOCK_KEYS("")).with(trial.id)
                              : prepared(BLOCK_KEYS("AND kind = ?")).with(trial.id, kind);
  return all_rows(query, [](const Query& row) { return BlockEntry{block_key_from(row), row.integer(6)}; });
}

Block StoredRows::block(const BlockEntry& entry) {
  Query& query = prepared("SELECT codec, checksum, data FROM main.stored_block WHERE id = ?").with(entry.id);
  const auto read = [&](const Query& row) {
    return Block{entry.key, row.text(0), row.integer(1), row.text(2)};
  };
  return first_row(query, read).value_or(Block{entry.key});  // a missing one fails its checksum
}

Block StoredRows::only_block(const TrialInfo& trial, std::string_view kind, std::int64_t owner) {
  Query& query = prepared(
      "SELECT kind, owner, level, first, last, items, codec, checksum, data FROM main.stored_block "
      "WHERE trial_id = ? AND kind = ? AND owner = ?");
  auto found = all_rows(query.with(trial.id, kind, owner), [](const Query& row) {
    return Block{block_key_from(row), row.text(6), row.integer(7), row.text(8)};
  });
  if (found.size() != 1) fail_block(fmt::format("its block of {} is missing", kind));
  return std::move(found.front());
}

}  // namespace perfvault

#undef TRIAL_ROWS
#undef TRIAL_ROWS_1
#undef TRIAL_ROWS_2
#undef STATISTICS_ROWS
#undef STATISTICS_ROWS_1
#undef STATISTICS_ROWS_2
#undef THREAD_ROWS
#undef EVENT_ROW
#undef UP_TO
#undef BLOCK_KEYS
