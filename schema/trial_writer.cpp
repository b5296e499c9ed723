#include "schema/trial_writer.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "schema/query.hpp"
#include "schema/text.hpp"

namespace perfvault {
namespace {

std::optional<std::string_view> unless_empty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional<std::string_view>(text);
}

std::optional<std::int64_t> unless_zero(std::int64_t value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

double number_in(std::string_view text) {
  const double value = parse_real(trim(text)).value_or(unknown);
  return std::isfinite(value) ? value : unknown;
}

/// Writes one trial's rows, inside the caller's transaction.
class TrialWriter {
 public:
  TrialWriter(sqlite3* connection, PackedTrial& packed)
      : connection_(connection), packed_(packed), trial_(packed.trial), id_(packed.info.id) {}

  void write() {
    write_trial_row();
    write_threads();
    write_events();
    write_metrics();
    write_metadata();
    write_notes_and_gauges();
    write_tags(connection_, id_, packed_.tags);
    write_blocks();
  }

 private:
  template <class... Values>
  std::int64_t number_from(const char* sql, const Values&... values) {
    Query query(connection_, sql);
    return query.with(values...).next() ? query.integer(0) : 0;
  }

  std::optional<std::int64_t> thread_id(ThreadIndex thread) const {
    return thread == whole_trial ? std::nullopt : std::optional(trial_.threads.at(thread).id);
  }

  void write_trial_row() {
    const TrialInfo& info = packed_.info;
    Query(connection_, "INSERT INTO trial VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .with(info.application, info.experiment, info.name, info.started_at, info.date_source,
              info.imported_at, info.format, info.source, info.content_hash, info.ranks, info.threads,
              info.processors, unless_empty(info.time_metric), info.runtime_s, word(info.call_tree),
              info.has_trace)
        .run();
    id_ = TrialId{number_from("SELECT last_insert_rowid()")};
  }

  void write_threads() {
    std::int64_t last_id = number_from("SELECT max(id) FROM thread");
    Query insert(connection_, "INSERT INTO thread VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (Thread& thread : trial_.threads) {
      thread.id = ++last_id;
      insert
          .with(thread.id, id_, thread.name, thread.rank, thread.thread, thread.context, word(thread.kind),
                unless_empty(thread.device), unless_empty(thread.host), thread.processor)
          .run();
    }
  }

  /// Finds each event in the store, or adds it.
  void write_events() {
    const std::int64_t last_old_id = number_from("SELECT max(id) FROM stored_event");
    std::int64_t last_id = last_old_id;
    Query find(
        connection_,
        "SELECT id FROM stored_event INDEXED BY event_by_hash WHERE hash = ?2 AND kind = ?3 AND name IS ?4 "
        "AND function IS ?5 AND short_name IS ?6 AND file IS ?7 AND line IS ?8 AND activity IS ?9 "
        "AND role IS ?10 AND parent_id IS ?11 AND region_id IS ?12");
    Query insert(connection_, "INSERT INTO stored_event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (Event& event : trial_.events) {
      const std::int64_t parent = event.parent == no_event ? 0 : trial_.events.at(event.parent).id;
      const std::int64_t region = event.region == no_event ? 0 : trial_.events.at(event.region).id;
      const bool may_exist = last_old_id > 0 && std::max(parent, region) <= last_old_id;
      if (may_exist && bind_event(find, event, 0, parent, region).next()) {
        event.id = find.integer(0);
        find.reset();
      } else {
        event.id = ++last_id;
        bind_event(insert, event, event.id, parent, region).run();
      }
    }
  }

  static Query& bind_event(Query& query, const Event& event, std::int64_t id, std::int64_t parent,
                           std::int64_t region) {
    // Paths hash to near their parent's id, so that a tree's entries share pages of the index.
    const auto name_hash =
        XXH3_64bits_withSeed(event.name.data(), event.name.size(), static_cast<std::uint64_t>(region));
    const auto hash = static_cast<std::int64_t>(static_cast<std::uint64_t>(parent) << 24 | name_hash >> 40);
    const auto text = [&](const std::string& value) {
      return event.is_frame() ? std::nullopt : std::optional<std::string_view>(value);
    };
    const auto activity = event.activity ? std::optional(word(*event.activity)) : std::nullopt;
    const auto role = event.kind == EventKind::path ? std::optional(word(event.role)) : std::nullopt;
    return query.with(id, hash, word(event.kind), text(event.name), text(event.function),
                      text(event.short_name), unless_empty(event.file), unless_zero(event.line), activity,
                      role, unless_zero(parent), unless_zero(region));
  }

  std::int64_t metric_id(const Metric& metric) {
    const auto description = unless_empty(metric.description);
    Query(connection_, "INSERT OR IGNORE INTO metric VALUES (NULL, ?, ?, ?, ?)")
        .with(metric.name, metric.unit, metric.additive, description)
        .run();
    const std::int64_t id = number_from("SELECT id FROM metric WHERE name = ? AND unit = ? AND additive = ?",
                                        metric.name, metric.unit, metric.additive);
    if (description) {
      Query(connection_, "UPDATE metric SET description = ? WHERE id = ? AND description IS NULL")
          .with(description, id)
          .run();
    }
    return id;
  }

  void write_metrics() {
    Query insert_metric(connection_, "INSERT INTO stored_metric VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)");
    Query insert_region(connection_,
                        "INSERT INTO stored_statistics VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    for (std::size_t position = 0; position < trial_.metrics.size(); ++position) {
      const Metric& metric = trial_.metrics[position].metric;
      MetricSummary& summary = packed_.summaries[position];
      insert_metric
          .with(id_, position, metric_id(metric), metric.stored_per_unit, word(metric.clock),
                metric.sums_only, summary.total_sum, summary.total_max, summary.irregular_values)
          .run();
      for (auto& region : summary.regions)
        region.event = trial_.events[static_cast<std::size_t>(region.event)].id;
      // Rows that arrive in key order fill their pages.
      std::sort(summary.regions.begin(), summary.regions.end(),
                [](auto& a, auto& b) { return a.event < b.event; });
      for (const auto& [event, present, calls, exclusive, inclusive] : summary.regions) {
        insert_region
            .with(id_, position, event, present, calls, exclusive.sum, exclusive.min, exclusive.max,
                  exclusive.stddev, inclusive.sum, inclusive.min, inclusive.max, inclusive.stddev)
            .run();
      }
    }
  }

  std::int64_t key_id(const std::string& key) {
    std::int64_t& id = key_ids_[key];
    if (id == 0 && !find_key_.with(key).next()) {
      Query(connection_, "INSERT INTO stored_key VALUES (NULL, ?)").with(key).run();
      find_key_.with(key).next();
    }
    return id != 0 ? id : id = find_key_.integer(0);
  }

  /// A large run has items by the hundred thousand, so they go in many rows to a statement.
  void write_metadata() {
    std::size_t next = 0;
    for (const std::size_t rows : {std::size_t{32}, std::size_t{1}}) {
      Query insert(connection_,
                   "INSERT OR FAIL INTO stored_metadata VALUES " + join({rows, "(?, ?, ?, ?, ?)"}, ", "));
      while (next + rows <= trial_.metadata.size()) {
        insert.reset();
        for (int parameter = 0; parameter < static_cast<int>(5 * rows); ++next) {
          const Metadata& entry = trial_.metadata[next];
          insert.bind(++parameter, (number(id_) << 32) + static_cast<std::int64_t>(next));
          insert.bind(++parameter, thread_id(entry.thread));
          insert.bind(++parameter, key_id(entry.key));
          insert.bind(++parameter, KeptText{entry.value});
          insert.bind(++parameter, number_in(entry.value));
        }
        insert.run();
      }
    }
  }

  void write_notes_and_gauges() {
    Query insert_note(connection_, "INSERT INTO import_note VALUES (?, ?, ?, ?)");
    std::size_t position = 0;
    for (const Note& note : trial_.notes)
      insert_note.with(id_, position++, word(note.severity), note.message).run();

    Query insert_gauge(connection_, "INSERT INTO stored_gauge VALUES (?, ?, ?, ?, ?, ?, ?)");
    position = 0;
    for (const Gauge& gauge : trial_.gauges) {
      insert_gauge
          .with(id_, position++, gauge.name, gauge.owner, thread_id(gauge.thread), gauge.rank,
                gauge.ready_tasks)
          .run();
    }
  }

  void write_blocks() {
    Query insert(connection_, "INSERT INTO stored_block VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)");
    const auto write_block = [&](const Block& block) {
      const BlockKey& key = block.key;
      insert
          .with(id_, key.kind, key.owner, key.level, key.first, key.last, key.items, block.codec,
                block.checksum, Blob{block.data})
          .run();
    };
    write_block(events_block(trial_.events));
    trial_.blocks->for_each(write_block);
  }

  sqlite3* connection_;
  PackedTrial& packed_;
  Trial& trial_;
  TrialId& id_;
  Query find_key_{connection_, "SELECT id FROM stored_key WHERE key = ?"};
  std::unordered_map<std::string_view, std::int64_t> key_ids_;
};

}  // namespace

std::optional<TrialInfo> find_same_content(StoreReader& store, const TrialInfo& info) {
  const auto same =
      store.trials("application = ? AND experiment = ? AND content_hash = ? AND content_hash != ''",
                   {info.application, info.experiment, info.content_hash});
  return same.empty() ? std::nullopt : std::optional(same.front());
}

Stored add_trial(Store& store, PackedTrial packed) {
  const TrialInfo& info = packed.info;
  check_trial_names(info);
  return store.write([&](StoreReader& reader) {
    if (const auto same = find_same_content(reader, info)) return Stored{*same, false};
    TrialWriter(reader.connection(), packed).write();
    return Stored{info};
  });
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
