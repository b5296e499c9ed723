#include "schema/store/trial_writer.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "schema/base/text.hpp"
#include "schema/rules/version.hpp"
#include "schema/store/checksums.hpp"
#include "schema/store/row_writer.hpp"
#include "schema/store/upkeep.hpp"

namespace perfvault {
namespace {

constexpr std::size_t writeback_bytes = 4U << 20;

std::optional<std::int64_t> unless_zero(std::int64_t value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

/// What the trials of one transaction share. The runs of a study have much the same events.
class WriteBatch {
 public:
  explicit WriteBatch(sqlite3* connection) : connection_(connection) {}

  Query& prepared(const std::string& sql) {
    return statements_.try_emplace(sql, connection_, sql).first->second;
  }

  /// Its events have their ids, and it outlives this.
  void remember(const Trial& trial) {
    for (const Event& event : trial.events) {
      if (stands_alone(event)) written_[event.name] = &event;
    }
  }

  /// The id of an equal region or overlay, or 0.
  std::int64_t id_of(const Event& event) const {
    const auto found = stands_alone(event) ? written_.find(event.name) : written_.end();
    const auto stored_values = [](const Event& of) {
      return std::tie(of.kind, of.function, of.short_name, of.file, of.line, of.activity, of.module);
    };
    return found != written_.end() && stored_values(*found->second) == stored_values(event)
               ? found->second->id
               : 0;
  }

 private:
  static bool stands_alone(const Event& event) {
    return event.kind != EventKind::path && event.parent == no_event && event.region == no_event;
  }

  sqlite3* connection_;
  std::unordered_map<std::string, Query> statements_;
  std::unordered_map<std::string_view, const Event*> written_;
};

/// Writes one trial's rows, inside the caller's transaction.
class TrialWriter {
 public:
  TrialWriter(Store& store, StoredRows& rows, WriteBatch& batch, PackedTrial& packed)
      : store_(store),
        rows_(rows),
        batch_(batch),
        connection_(rows.connection()),
        packed_(packed),
        trial_(packed.trial),
        id_(packed.info.id) {}

  /// Under a new id, unless one is given.
  void write(std::optional<TrialId> id) {
    write_trial_row(id);
    write_events();
    write_blocks();  // early, so that they reach the disk while the rows are added
    write_threads();
    write_metrics();
    write_metadata();
    write_notes_and_gauges();
    write_tags(connection_, id_, packed_.tags);
  }

 private:
  template <class... Values>
  std::int64_t number_from(const char* sql, const Values&... values) {
    return first_integer(rows_.prepared(sql).with(values...));
  }

  std::optional<std::int64_t> thread_id(ThreadIndex thread) const {
    return thread == whole_trial ? std::nullopt : std::optional(trial_.threads.at(thread).id);
  }

  void write_trial_row(std::optional<TrialId> id) {
    TrialInfo& info = packed_.info;
    info.rules_version = rules_version;
    rows_.prepared("INSERT INTO trial VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .with(id, info.application, info.experiment, info.name, info.started_at, info.date_source,
              info.imported_at, info.format, info.source, info.content_hash, info.ranks, info.threads,
              info.processors, unless_empty(info.time_metric), info.runtime_s, word(info.call_tree),
              info.has_trace, info.importer_version, info.rules_version)
        .run();
    id_ = TrialId{number_from("SELECT last_insert_rowid()")};
    write_checksum(rows_, id_, checksum_name::trial, checksum_of(info));
  }

  /// Adds `count` rows, many to a statement, which is twice as fast. `values_of(row, add)` calls `add` with
  /// that row's values. A NULL id becomes the highest plus 1, which SQLite appends without a search.
  template <class ValuesOf>
  void insert_rows(std::string_view table, std::size_t columns, std::size_t count, ValuesOf values_of) {
    const std::string row = "(" + join({columns, "?"}, ", ") + ")";
    std::size_t next = 0;
    for (const std::size_t rows : {std::size_t{32}, std::size_t{1}}) {
      if (next + rows > count) continue;
      // OR FAIL spares the statement a journal of its own: an error rolls the whole trial back anyway.
      Query& insert =
          batch_.prepared(fmt::format("INSERT OR FAIL INTO {} VALUES {}", table, join({rows, row}, ", ")));
      while (next + rows <= count) {
        insert.reset();
        int parameter = 0;
        const auto add = [&](const auto&... values) { (insert.bind(++parameter, values), ...); };
        for (const std::size_t end = next + rows; next < end; ++next) values_of(next, add);
        insert.run();
      }
    }
  }

  void write_threads() {
    std::int64_t last_id = number_from("SELECT max(id) FROM thread");
    insert_rows("thread", 12, trial_.threads.size(), [&](std::size_t index, auto add) {
      Thread& thread = trial_.threads[index];
      thread.id = ++last_id;
      add(std::nullopt, id_, KeptText{thread.name}, thread.rank, thread.thread, thread.context,
          KeptText{word(thread.kind)}, unless_empty(thread.device), unless_empty(thread.host),
          thread.is_processor(), KeptText{word(thread.role)}, unless_empty(thread.reason));
    });
    write_checksum(rows_, id_, checksum_name::threads, checksum_of(trial_.threads));
  }

  /// Calls `use` with the event's values of `stored_event`, from `hash` on.
  template <class Use>
  void with_columns(const Event& event, Use use) const {
    const std::int64_t parent = id_of(event.parent);
    const std::int64_t region = id_of(event.region);
    // Paths hash to near their parent's id, so that a tree's entries share pages of the index.
    const auto name_hash =
        XXH3_64bits_withSeed(event.name.data(), event.name.size(), static_cast<std::uint64_t>(region));
    const auto hash = static_cast<std::int64_t>(static_cast<std::uint64_t>(parent) << 24 | name_hash >> 40);
    const auto text = [&](const std::string& value) {
      return event.is_frame() ? std::nullopt : std::optional(KeptText{value});
    };
    const auto activity = event.activity ? std::optional(KeptText{word(*event.activity)}) : std::nullopt;
    const auto role =
        event.kind == EventKind::path ? std::optional(KeptText{word(event.role)}) : std::nullopt;
    use(hash, KeptText{word(event.kind)}, text(event.name), text(event.function), text(event.short_name),
        unless_empty(event.file), unless_zero(event.line), activity, role, unless_zero(parent),
        unless_zero(region), unless_empty(event.module), event_checksum(event, parent, region));
  }

  std::int64_t id_of(EventIndex event) const { return event == no_event ? 0 : trial_.events.at(event).id; }

  /// Finds each event in the store, and adds those that are new.
  void write_events() {
    const std::int64_t last_old_id = number_from("SELECT max(id) FROM stored_event");
    Query& find = rows_.prepared(
        "SELECT id FROM stored_event INDEXED BY event_by_hash WHERE hash = ? AND kind = ? AND name IS ? "
        "AND function IS ? AND short_name IS ? AND file IS ? AND line IS ? AND activity IS ? "
        "AND role IS ? AND parent_id IS ? AND region_id IS ? AND module IS ? AND checksum = ?");
    std::vector<const Event*> added;
    for (Event& event : trial_.events) {
      event.id = batch_.id_of(event);
      if (event.id != 0) continue;
      const bool may_exist =
          last_old_id > 0 && std::max(id_of(event.parent), id_of(event.region)) <= last_old_id;
      if (may_exist) with_columns(event, [&](const auto&... values) { find.with(values...); });
      if (may_exist && find.next()) {
        event.id = find.integer(0);
      } else {
        added.push_back(&event);
        event.id = last_old_id + std::ssize(added);
      }
    }
    find.reset();
    insert_rows("stored_event", 14, added.size(), [&](std::size_t index, auto add) {
      with_columns(*added[index], [&](const auto&... values) { add(std::nullopt, values...); });
    });
  }

  void write_metrics() {
    Query& insert_metric = rows_.prepared("INSERT INTO stored_metric VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    const std::vector<StoredMetric> metrics = stored_metrics(packed_);
    for (const StoredMetric& metric : metrics) {
      insert_metric
          .with(id_, metric.index, find_or_add_metric(rows_, metric), metric.stored_per_unit,
                word(metric.clock), metric.sums_only, metric.total_sum, metric.total_max,
                metric.irregular_values, unless_empty(metric.description))
          .run();
      write_statistics(metric.index, packed_.summaries[metric.index].regions);
    }
    write_checksum(rows_, id_, checksum_name::metrics, checksum_of(metrics));
  }

  void write_statistics(MetricIndex metric, std::vector<RegionStatistics>& regions) {
    for (auto& region : regions) region.event = trial_.events[static_cast<std::size_t>(region.event)].id;
    std::ranges::sort(regions, {}, &RegionStatistics::event);
    std::vector<std::pair<std::int64_t, std::int32_t>> chain;
    chain_statistics(rows_, id_, metric, regions,
                     [&](const RegionStatistics&, std::int64_t next_offset, std::int32_t checksum) {
                       chain.emplace_back(next_offset, checksum);
                     });
    insert_rows("stored_statistics", 15, regions.size(), [&](std::size_t index, auto add) {
      const auto& [event, present, calls, own, whole] = regions[index];
      add(id_, metric, event, present, calls, own.sum, own.min, own.max, own.stddev, whole.sum, whole.min,
          whole.max, whole.stddev, chain[index].first, chain[index].second);
    });
  }

  std::int64_t key_id(const std::string& key) {
    std::int64_t& id = key_ids_[key];
    if (id == 0 && !find_key_.with(key).next()) {
      Query(connection_, "INSERT INTO stored_key VALUES (NULL, ?)").with(key).run();
      find_key_.with(key).next();
    }
    return id != 0 ? id : id = find_key_.integer(0);
  }

  void write_metadata() {
    const std::int64_t first_id = number(id_) << 32;
    const bool is_last = number_from("SELECT max(id) FROM stored_metadata") < first_id;
    insert_rows("stored_metadata", 7, packed_.metadata.size(), [&](std::size_t index, auto add) {
      const MetadataRun& run = packed_.metadata[index];
      // The rows after the first follow on by themselves, unless an earlier trial is being replaced.
      add(index > 0 && is_last ? std::nullopt : std::optional(first_id + static_cast<std::int64_t>(index)),
          thread_id(run.first_thread), run.threads, run.digits, key_id(run.key), KeptText{run.value},
          run.number);
    });
    write_metadata_checksums(rows_, id_, packed_.metadata);
  }

  void write_notes_and_gauges() {
    Query& insert_note = rows_.prepared("INSERT INTO import_note VALUES (?, ?, ?, ?)");
    std::size_t position = 0;
    for (const Note& note : trial_.notes)
      insert_note.with(id_, position++, word(note.severity), note.message).run();

    Query& insert_gauge = rows_.prepared("INSERT INTO stored_gauge VALUES (?, ?, ?, ?, ?, ?, ?)");
    position = 0;
    for (const Gauge& gauge : trial_.gauges) {
      insert_gauge
          .with(id_, position++, gauge.name, gauge.owner, thread_id(gauge.thread), gauge.rank,
                gauge.ready_tasks)
          .run();
    }
    write_checksum(rows_, id_, checksum_name::notes, checksum_of(trial_.notes));
    write_checksum(rows_, id_, checksum_name::gauges, checksum_of(trial_.gauges));
  }

  void write_blocks() {
    Query& insert = rows_.prepared("INSERT INTO stored_block VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    std::size_t unflushed = 0;
    std::map<std::string, Checksum> keys_by_kind;
    const auto write_block = [&](const Block& block) {
      const BlockKey& key = block.key;
      keys_by_kind[key.kind].add(key);
      insert
          .with(id_, key.kind, key.owner, key.level, key.first, key.last, key.items, block.codec,
                block.checksum, Blob{block.data})
          .run();
      if ((unflushed += block.data.size()) < writeback_bytes) return;
      store_.start_writeback();
      unflushed = 0;
    };
    write_block(events_block(trial_.events));
    trial_.blocks->for_each(write_block);
    for (const auto& [kind, keys] : keys_by_kind)
      write_checksum(rows_, id_, std::string(checksum_name::blocks) + kind, keys.value());
  }

  Store& store_;
  StoredRows& rows_;
  WriteBatch& batch_;
  sqlite3* connection_;
  PackedTrial& packed_;
  Trial& trial_;
  TrialId& id_;
  Query find_key_{connection_, "SELECT id FROM stored_key WHERE key = ?"};
  std::unordered_map<std::string_view, std::int64_t> key_ids_;
};

/// How a user labelled the trial is worth more than what a second import would guess.
void keep_labels(PackedTrial& packed, const TrialInfo& old, Tags old_tags) {
  packed.info.name = old.name;
  if (old.date_source == "given" && packed.info.date_source != "given") {
    packed.info.started_at = old.started_at;
    packed.info.date_source = old.date_source;
  }
  packed.tags.merge(old_tags);
}

Stored write_in_batch(Store& store, StoreReader& reader, WriteBatch& batch, PackedTrial& packed,
                      SameContent policy) {
  check_trial_names(packed.info);
  const auto same =
      policy == SameContent::add ? std::vector<TrialInfo>() : trials_with_content(reader, packed.info);
  if (same.empty()) {
    TrialWriter(store, reader.rows(), batch, packed).write(std::nullopt);
    return {packed.info};
  }
  const auto old = std::ranges::find_if(
      same, [&](const TrialInfo& trial) { return trial.importer_version < packed.info.importer_version; });
  if (old == same.end()) return {same.front(), false};
  if (policy == SameContent::skip) return {.info = *old, .is_new = false, .is_outdated = true};
  return replace_trial(store, reader, packed, *old);
}

}  // namespace

std::vector<TrialInfo> trials_with_content(StoreReader& store, const TrialInfo& info) {
  return store.trials("application = ? AND experiment = ? AND content_hash = ? AND content_hash != ''",
                      {info.application, info.experiment, info.content_hash});
}

std::optional<TrialInfo> find_same_content(StoreReader& store, const TrialInfo& info) {
  const auto same = trials_with_content(store, info);
  return same.empty() ? std::nullopt : std::optional(same.front());
}

Stored write_trial(Store& store, StoreReader& reader, PackedTrial& packed, SameContent policy) {
  WriteBatch batch(reader.connection());
  return write_in_batch(store, reader, batch, packed, policy);
}

Stored replace_trial(Store& store, StoreReader& reader, PackedTrial& packed, const TrialInfo& old) {
  keep_labels(packed, old, reader.tags(old));
  remove_own_rows(reader, old.id);
  reader.forget();
  WriteBatch batch(reader.connection());
  TrialWriter(store, reader.rows(), batch, packed).write(old.id);
  return {.info = packed.info, .is_replaced = true};
}

std::vector<Stored> add_trials(Store& store, std::span<PackedTrial> trials, SameContent policy) {
  return store.write([&](StoreReader& reader) {
    std::vector<Stored> stored;
    WriteBatch batch(reader.connection());
    for (PackedTrial& packed : trials) {
      stored.push_back(write_in_batch(store, reader, batch, packed, policy));
      if (stored.back().is_new && stored.size() < trials.size()) batch.remember(packed.trial);
    }
    if (std::ranges::any_of(stored, &Stored::is_replaced)) remove_unused_rows(reader);
    return stored;
  });
}

Stored add_trial(Store& store, PackedTrial& packed, SameContent policy) {
  return add_trials(store, std::span(&packed, 1), policy).front();
}

void write_tags(sqlite3* connection, TrialId trial, const Tags& tags) {
  Query insert(connection, "INSERT OR REPLACE INTO tag VALUES (?, ?, ?, ?)");
  for (const auto& [key, value] : tags) insert.with(trial, key, value, number_in(value)).run();
}

void check_trial_names(const TrialInfo& info) {
  if (info.application.empty() || info.experiment.empty() || info.name.empty()) {
    throw UsageError("an application, experiment or trial name cannot be empty");
  }
  for (const std::string* name : {&info.application, &info.experiment}) {
    if (name->find('/') == std::string::npos) continue;
    throw UsageError(
        fmt::format("'{}' holds a '/', which parts application, experiment and name; use '-'", *name));
  }
  if (info.application.starts_with('@')) {
    throw UsageError(
        fmt::format("the application '{}' starts with '@', which marks a trial's id", info.application));
  }
}

}  // namespace perfvault
