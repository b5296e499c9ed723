#include "schema/store/migrations.hpp"

#include <array>

#include "schema/store/format_2_migration.hpp"

namespace perfvault {
namespace {

// Clusters keep old SQLite clients, so this needs nothing newer than 3.8.2.
// Names that start with stored_ are read through the views and virtual tables, which are the public ones.
constexpr const char* format_1 = R"(
CREATE TABLE trial (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  application TEXT NOT NULL, experiment TEXT NOT NULL, name TEXT NOT NULL,
  started_at TEXT NOT NULL, date_source TEXT NOT NULL, imported_at TEXT NOT NULL,
  format TEXT NOT NULL, source TEXT NOT NULL, content_hash TEXT NOT NULL,
  ranks INTEGER, threads INTEGER, processors INTEGER,
  time_metric TEXT, runtime_s REAL, call_tree TEXT NOT NULL, has_trace INTEGER NOT NULL);
CREATE INDEX trial_by_content ON trial (application, experiment, content_hash);

CREATE TABLE thread (
  id INTEGER PRIMARY KEY, trial_id INTEGER NOT NULL REFERENCES trial, name TEXT NOT NULL,
  rank INTEGER NOT NULL, thread INTEGER NOT NULL, context INTEGER NOT NULL,
  kind TEXT NOT NULL, device TEXT, host TEXT, is_processor INTEGER NOT NULL);
CREATE INDEX thread_by_trial ON thread (trial_id);

CREATE TABLE stored_event (
  id INTEGER PRIMARY KEY, hash INTEGER NOT NULL, kind TEXT NOT NULL,
  name TEXT, function TEXT, short_name TEXT, file TEXT, line INTEGER, activity TEXT,
  role TEXT, parent_id INTEGER REFERENCES stored_event, region_id INTEGER REFERENCES stored_event);
CREATE INDEX event_by_hash ON stored_event (hash);
CREATE INDEX region_by_short_name ON stored_event (short_name) WHERE kind = 'region';

CREATE TABLE metric (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, unit TEXT NOT NULL, additive INTEGER NOT NULL,
  description TEXT, UNIQUE (name, unit, additive));

CREATE TABLE stored_metric (
  trial_id INTEGER NOT NULL REFERENCES trial, position INTEGER NOT NULL,
  metric_id INTEGER NOT NULL REFERENCES metric, stored_per_unit REAL NOT NULL, clock TEXT NOT NULL,
  sums_only INTEGER NOT NULL, total_sum REAL, total_max REAL, irregular_values INTEGER NOT NULL,
  PRIMARY KEY (trial_id, position)) WITHOUT ROWID;

CREATE TABLE stored_statistics (
  trial_id INTEGER NOT NULL REFERENCES trial, position INTEGER NOT NULL,
  event_id INTEGER NOT NULL REFERENCES stored_event, threads_present INTEGER, calls REAL,
  exclusive_sum REAL, exclusive_min REAL, exclusive_max REAL, exclusive_stddev REAL,
  inclusive_sum REAL, inclusive_min REAL, inclusive_max REAL, inclusive_stddev REAL,
  PRIMARY KEY (trial_id, position, event_id)) WITHOUT ROWID;

CREATE TABLE stored_key (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE);
CREATE TABLE stored_metadata (
  id INTEGER PRIMARY KEY,  -- trial id * 2^32 + position: appended fast, and needs no index
  thread_id INTEGER REFERENCES thread, threads INTEGER NOT NULL,  -- the item is on so many, from this one
  digits INTEGER NOT NULL,  -- unless 0, the value is a whole number of this length for each thread
  key_id INTEGER NOT NULL REFERENCES stored_key, value TEXT NOT NULL, number REAL);

CREATE TABLE tag (
  trial_id INTEGER NOT NULL REFERENCES trial, key TEXT NOT NULL, value TEXT NOT NULL, number REAL,
  PRIMARY KEY (trial_id, key)) WITHOUT ROWID;

CREATE TABLE import_note (
  trial_id INTEGER NOT NULL REFERENCES trial, position INTEGER NOT NULL,
  severity TEXT NOT NULL, message TEXT NOT NULL,
  PRIMARY KEY (trial_id, position)) WITHOUT ROWID;

CREATE TABLE stored_gauge (
  trial_id INTEGER NOT NULL REFERENCES trial, position INTEGER NOT NULL, name TEXT NOT NULL,
  owner TEXT NOT NULL, thread_id INTEGER REFERENCES thread, rank INTEGER NOT NULL,
  ready_tasks INTEGER NOT NULL,
  PRIMARY KEY (trial_id, position)) WITHOUT ROWID;

CREATE TABLE stored_block (
  id INTEGER PRIMARY KEY, trial_id INTEGER NOT NULL REFERENCES trial, kind TEXT NOT NULL,
  owner INTEGER NOT NULL, level INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
  items INTEGER NOT NULL, codec TEXT NOT NULL, checksum INTEGER NOT NULL, data BLOB NOT NULL);
CREATE INDEX block_by_place ON stored_block (trial_id, kind, owner, level, first, id, last, items);

CREATE VIEW event AS
SELECT e.id AS id, e.kind AS kind, coalesce(e.name, r.name) AS name,
  coalesce(e.function, r.function) AS function, coalesce(e.short_name, r.short_name) AS short_name,
  coalesce(e.file, r.file) AS file, coalesce(e.line, r.line) AS line,
  e.role AS role, e.parent_id AS parent_id, e.region_id AS region_id
FROM stored_event e LEFT JOIN stored_event r ON r.id = e.region_id AND e.name IS NULL;

CREATE VIEW metadata AS
SELECT t.id AS trial_id, h.id AS thread_id, k.key AS key,
  CAST(CASE m.digits WHEN 0 THEN m.value ELSE substr(m.value, (h.id - m.thread_id) * m.digits + 1, m.digits) END
       AS TEXT) AS value,
  CAST(CASE m.digits WHEN 0 THEN m.number
       ELSE CAST(substr(m.value, (h.id - m.thread_id) * m.digits + 1, m.digits) AS INTEGER) END AS REAL) AS number
FROM trial t CROSS JOIN stored_metadata m ON m.id >= t.id << 32 AND m.id < (t.id + 1) << 32
  CROSS JOIN stored_key k ON k.id = m.key_id
  LEFT JOIN thread h ON h.id >= m.thread_id AND h.id < m.thread_id + m.threads;

CREATE VIEW trial_metric AS
SELECT s.trial_id AS trial_id, m.id AS metric_id, m.name AS metric, m.unit AS unit, s.sums_only AS sums_only,
  s.total_sum / s.stored_per_unit AS total_sum, s.total_max / s.stored_per_unit AS total_max,
  s.irregular_values AS irregular_values
FROM stored_metric s JOIN metric m ON m.id = s.metric_id;

CREATE VIEW profile AS
SELECT s.trial_id AS trial_id, s.event_id AS event_id, e.name AS event, e.short_name AS short_name,
  m.name AS metric, m.unit AS unit, s.threads_present AS threads_present, s.calls AS calls,
  CASE WHEN m.additive THEN s.exclusive_sum / u.stored_per_unit END AS exclusive_sum,
  s.exclusive_sum / u.stored_per_unit
    / CASE WHEN m.additive AND NOT u.sums_only THEN t.threads ELSE s.threads_present END AS exclusive_mean,
  s.exclusive_min / u.stored_per_unit AS exclusive_min, s.exclusive_max / u.stored_per_unit AS exclusive_max,
  s.exclusive_stddev / u.stored_per_unit AS exclusive_stddev,
  CASE WHEN m.additive THEN s.inclusive_sum / u.stored_per_unit END AS inclusive_sum,
  s.inclusive_sum / u.stored_per_unit
    / CASE WHEN m.additive AND NOT u.sums_only THEN t.threads ELSE s.threads_present END AS inclusive_mean,
  s.inclusive_min / u.stored_per_unit AS inclusive_min, s.inclusive_max / u.stored_per_unit AS inclusive_max,
  s.inclusive_stddev / u.stored_per_unit AS inclusive_stddev
FROM trial t JOIN stored_metric u ON u.trial_id = t.id JOIN metric m ON m.id = u.metric_id
  JOIN stored_statistics s ON s.trial_id = u.trial_id AND s.position = u.position
  JOIN stored_event e ON e.id = s.event_id;
)";

constexpr const char* format_2 = R"(
ALTER TABLE trial ADD COLUMN importer_version INTEGER NOT NULL DEFAULT 1;
ALTER TABLE trial ADD COLUMN rules_version INTEGER NOT NULL DEFAULT 1;
CREATE INDEX trial_by_rules ON trial (rules_version);

ALTER TABLE thread ADD COLUMN role TEXT NOT NULL DEFAULT 'processor';
ALTER TABLE thread ADD COLUMN reason TEXT;
UPDATE thread SET role = CASE kind WHEN 'gpu' THEN 'gpu_stream' ELSE 'helper' END WHERE NOT is_processor;

ALTER TABLE stored_event ADD COLUMN module TEXT;
ALTER TABLE stored_event ADD COLUMN checksum INTEGER;

ALTER TABLE stored_metric ADD COLUMN description TEXT;
UPDATE stored_metric SET description = (SELECT m.description FROM metric m WHERE m.id = metric_id);

ALTER TABLE stored_statistics ADD COLUMN next_offset INTEGER;
ALTER TABLE stored_statistics ADD COLUMN checksum INTEGER;

CREATE TABLE stored_checksum (
  trial_id INTEGER NOT NULL REFERENCES trial, name TEXT NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY (trial_id, name)) WITHOUT ROWID;

CREATE TABLE activity_rule (
  id INTEGER PRIMARY KEY AUTOINCREMENT, application TEXT NOT NULL, activity TEXT NOT NULL,
  pattern TEXT NOT NULL, UNIQUE (application, activity, pattern));

DROP VIEW event;
CREATE VIEW event AS
SELECT e.id AS id, e.kind AS kind, coalesce(e.name, r.name) AS name,
  coalesce(e.function, r.function) AS function, coalesce(e.short_name, r.short_name) AS short_name,
  coalesce(e.file, r.file) AS file, coalesce(e.line, r.line) AS line,
  e.role AS role, e.parent_id AS parent_id, e.region_id AS region_id,
  coalesce(e.module, r.module) AS module
FROM stored_event e LEFT JOIN stored_event r ON r.id = e.region_id AND e.name IS NULL;

DROP VIEW trial_metric;
CREATE VIEW trial_metric AS
SELECT s.trial_id AS trial_id, m.id AS metric_id, m.name AS metric, m.unit AS unit, s.sums_only AS sums_only,
  s.total_sum / s.stored_per_unit AS total_sum, s.total_max / s.stored_per_unit AS total_max,
  s.irregular_values AS irregular_values, s.description AS description
FROM stored_metric s JOIN metric m ON m.id = s.metric_id;

DROP VIEW profile;
CREATE VIEW profile AS
SELECT s.trial_id AS trial_id, s.event_id AS event_id, e.name AS event, e.short_name AS short_name,
  m.name AS metric, m.unit AS unit, s.threads_present AS threads_present, s.calls AS calls,
  CASE WHEN m.additive THEN s.exclusive_sum / u.stored_per_unit END AS exclusive_sum,
  s.exclusive_sum / u.stored_per_unit
    / CASE WHEN m.additive AND NOT u.sums_only THEN t.threads
           WHEN m.additive AND t.threads IS NULL THEN t.ranks ELSE s.threads_present END AS exclusive_mean,
  s.exclusive_min / u.stored_per_unit AS exclusive_min, s.exclusive_max / u.stored_per_unit AS exclusive_max,
  s.exclusive_stddev / u.stored_per_unit AS exclusive_stddev,
  CASE WHEN m.additive THEN s.inclusive_sum / u.stored_per_unit END AS inclusive_sum,
  s.inclusive_sum / u.stored_per_unit
    / CASE WHEN m.additive AND NOT u.sums_only THEN t.threads
           WHEN m.additive AND t.threads IS NULL THEN t.ranks ELSE s.threads_present END AS inclusive_mean,
  s.inclusive_min / u.stored_per_unit AS inclusive_min, s.inclusive_max / u.stored_per_unit AS inclusive_max,
  s.inclusive_stddev / u.stored_per_unit AS inclusive_stddev
FROM trial t JOIN stored_metric u ON u.trial_id = t.id JOIN metric m ON m.id = u.metric_id
  JOIN stored_statistics s ON s.trial_id = u.trial_id AND s.position = u.position
  JOIN stored_event e ON e.id = s.event_id;
)";

/// The query of the last view of this name that the steps make.
ViewDefinition latest_view(std::string_view name) {
  const std::string start = "CREATE VIEW " + std::string(name) + " AS";
  ViewDefinition view{name};
  for (const MigrationStep& step : migrations()) {
    const std::string_view sql = step.sql;
    if (const std::size_t at = sql.rfind(start); at != std::string_view::npos)
      view.query = sql.substr(at + start.size(), sql.find(';', at) - at - start.size());
  }
  return view;
}

}  // namespace

std::span<const MigrationStep> migrations() {
  static constexpr std::array all{MigrationStep{format_1}, MigrationStep{format_2, write_format_2_checksums}};
  return all;
}

std::span<const ViewDefinition> derived_views() {
  static const std::array views{latest_view("event"), latest_view("trial_metric"), latest_view("profile")};
  return views;
}

}  // namespace perfvault
