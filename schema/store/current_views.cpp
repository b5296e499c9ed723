#include "schema/store/current_views.hpp"

#include <fmt/core.h>

#include <cmath>

#include "schema/rules/clocks.hpp"
#include "schema/rules/version.hpp"
#include "schema/store/derived_values.hpp"
#include "schema/store/migrations.hpp"
#include "schema/store/sqlite_api.hpp"

namespace perfvault {
namespace {

/// What one statement has worked out. Of a damaged trial, nothing is known.
class CurrentValues {
 public:
  explicit CurrentValues(sqlite3* connection) : reader_(connection) {}

  void give(sqlite3_context* context, std::string_view field, std::int64_t id, std::int64_t thread_id) {
    if (field == "function" || field == "short_name" || field == "module")
      return give_name(context, field, id);
    const TrialInfo& info = trial(TrialId{id});
    if (field == "time_metric") return give_text(context, info.time_metric);
    if (field == "runtime_s") return sqlite3_result_double(context, info.runtime_s);
    if (field == "processors") {
      if (info.processors) sqlite3_result_int64(context, *info.processors);
      return;
    }
    const std::vector<ThreadVerdict>& all = threads(info);
    const auto index =
        static_cast<std::uint64_t>(thread_id) - static_cast<std::uint64_t>(first_ids_[info.id]);
    if (index >= all.size()) return;
    give_text(context, field == "kind"   ? word(all[index].kind)
                       : field == "role" ? word(all[index].role)
                                         : all[index].reason);
  }

 private:
  static void give_text(sqlite3_context* context, std::string_view text) {
    if (!text.empty())
      sqlite3_result_text64(context, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }

  void give_name(sqlite3_context* context, std::string_view field, std::int64_t id) try {
    const Event& region = reader_.region(id);
    if (field == "module") return give_text(context, region.module);
    const std::string& name = field == "function" ? region.function : region.short_name;
    sqlite3_result_text64(context, name.c_str(), name.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } catch (const DamagedBlock&) {
    sqlite3_result_null(context);
  }

  const TrialInfo& trial(TrialId id) {
    if (const auto known = trials_.find(id); known != trials_.end()) return known->second;
    return trials_[id] = reader_.trial(id).value_or(TrialInfo{.id = id, .damage = "its row is missing"});
  }

  const std::vector<ThreadVerdict>& threads(const TrialInfo& info) {
    if (const auto known = threads_.find(info.id); known != threads_.end()) return known->second;
    std::vector<ThreadVerdict> all;
    try {
      for (Thread& thread : reader_.threads(info)) {
        first_ids_.try_emplace(info.id, thread.id);
        all.push_back(
            {static_cast<ThreadIndex>(all.size()), thread.kind, thread.role, std::move(thread.reason)});
      }
    } catch (const DamagedTrial&) {
      all.clear();
    }
    return threads_[info.id] = std::move(all);
  }

  StoreReader reader_;
  std::map<TrialId, TrialInfo> trials_;
  std::map<TrialId, std::vector<ThreadVerdict>> threads_;
  std::map<TrialId, std::int64_t> first_ids_;
};

using SharedValues = std::shared_ptr<CurrentValues>;
using ValuesInUse = std::weak_ptr<CurrentValues>;

/// perfvault_current(FIELD, ID, THREAD_ID). The statements that call it own the values, since a connection
/// cannot be closed while a reader's statements exist.
void current_value(sqlite3_context* context, int, sqlite3_value** arguments) try {
  auto& in_use = *static_cast<ValuesInUse*>(sqlite3_user_data(context));
  SharedValues values = in_use.lock();
  if (!values) in_use = values = std::make_shared<CurrentValues>(sqlite3_context_db_handle(context));
  if (sqlite3_get_auxdata(context, 0) == nullptr) {
    sqlite3_set_auxdata(context, 0, new SharedValues(values),
                        [](void* kept) { delete static_cast<SharedValues*>(kept); });
  }
  const auto* field = reinterpret_cast<const char*>(sqlite3_value_text(arguments[0]));
  values->give(context, field == nullptr ? "" : field, sqlite3_value_int64(arguments[1]),
               sqlite3_value_int64(arguments[2]));
} catch (const std::exception& error) {
  sqlite3_result_error(context, error.what(), -1);
}

std::string current(std::string_view field, std::string_view type, std::string_view ids) {
  return fmt::format("CAST(perfvault_current('{}', {}) AS {})", field, ids, type);
}

/// Few metrics ever change, so these are spelled out, and cost `profile` no call for each of its values.
struct ClockCorrections {
  std::string unit = "unit";
  std::string stored_per_unit = "stored_per_unit";
};

ClockCorrections clock_corrections(sqlite3* connection) {
  Query query(
      connection,
      "SELECT name, unit, stored_per_unit, clock, additive, sums_only, metric_id FROM main.metric JOIN "
      "(SELECT DISTINCT metric_id, stored_per_unit, clock, sums_only FROM main.stored_metric "
      "WHERE clock IN ('none', 'other', 'cpu', 'wall')) ON id = metric_id");
  std::string units, scales;
  while (query.next()) {
    const Metric stored{query.text(0),         query.text(1),
                        query.real(2),         from_word<Clock>(query.bytes(3)),
                        query.integer(4) != 0, query.integer(5) != 0};
    Metric metric = stored;
    recognise_clock(metric);
    if (metric.unit != stored.unit) units += fmt::format(" WHEN {} THEN '{}'", query.integer(6), metric.unit);
    if (metric.stored_per_unit != stored.stored_per_unit && std::isfinite(stored.stored_per_unit)) {
      scales +=
          fmt::format(" WHEN metric_id = {} AND clock = '{}' AND stored_per_unit = {} THEN {}",
                      query.integer(6), word(stored.clock), stored.stored_per_unit, metric.stored_per_unit);
    }
  }
  ClockCorrections corrections;
  if (!units.empty()) corrections.unit = "CAST(CASE id" + units + " ELSE unit END AS TEXT)";
  if (!scales.empty())
    corrections.stored_per_unit = "CAST(CASE" + scales + " ELSE stored_per_unit END AS REAL)";
  return corrections;
}

void create_views(sqlite3* connection, bool is_format_1) {
  const auto view = [&](std::string_view name, std::string_view query) {
    Query(connection, fmt::format("CREATE TEMP VIEW IF NOT EXISTS {} AS {}", name, query)).run();
  };
  view("trial",
       fmt::format(
           "SELECT id, application, experiment, name, started_at, date_source, imported_at, format, source, "
           "content_hash, ranks, threads, {} AS processors, {} AS time_metric, {} AS runtime_s, call_tree, "
           "has_trace, {} AS importer_version, {} AS rules_version FROM main.trial",
           current("processors", "INTEGER", "id, 0"), current("time_metric", "TEXT", "id, 0"),
           current("runtime_s", "REAL", "id, 0"), is_format_1 ? "1" : "importer_version", rules_version));
  view("thread", fmt::format("SELECT id, trial_id, name, rank, thread, context, {0} AS kind, device, host, "
                             "CAST({1} = 'processor' AS INTEGER) AS is_processor, {1} AS role, {2} AS reason "
                             "FROM main.thread",
                             current("kind", "TEXT", "trial_id, id"), current("role", "TEXT", "trial_id, id"),
                             current("reason", "TEXT", "trial_id, id")));
  const auto name = [](std::string_view field, std::string_view of_path) {
    return fmt::format(
        "CAST(CASE kind WHEN 'path' THEN {1} ELSE perfvault_current('{0}', id, 0) END AS TEXT) AS {0}", field,
        of_path);
  };
  view("stored_event",
       fmt::format("SELECT id, kind, name, {}, {}, file, line, activity, role, parent_id, region_id, {} "
                   "FROM main.stored_event",
                   name("function", "function"), name("short_name", "short_name"),
                   name("module", is_format_1 ? "NULL" : "module")));
  const ClockCorrections clocks = clock_corrections(connection);
  view("metric",
       fmt::format("SELECT id, name, {} AS unit, additive, description FROM main.metric", clocks.unit));
  view("stored_metric",
       fmt::format(
           "SELECT trial_id, position, metric_id, {} AS stored_per_unit, sums_only, "
           "total_sum, total_max, irregular_values, {} AS description FROM main.stored_metric",
           clocks.stored_per_unit,
           is_format_1 ? "(SELECT m.description FROM main.metric m WHERE m.id = metric_id)" : "description"));
  if (is_format_1)
    view("activity_rule", "SELECT 0 AS id, '' AS application, '' AS activity, '' AS pattern WHERE 0");
  for (const ViewDefinition& derived : derived_views()) view(derived.name, derived.query);
}

}  // namespace

void add_current_views(sqlite3* connection) {
  const auto pragma = [&](std::string_view text) {
    return first_integer(Query(connection, fmt::format("PRAGMA {}", text)).with());
  };
  try {
    if (pragma("main.application_id") != application_id) return;
  } catch (const SqliteError& error) {
    if (error.code == SQLITE_NOTADB) return;
    throw;
  }
  StoredRows rows(connection);
  if (rows.format() < 1 || rows.format() > std::ssize(migrations()) || !has_outdated_trials(rows)) return;
  if (Query(connection, "SELECT 1 FROM sqlite_temp_master WHERE name = 'stored_metric'").next()) return;

  const int result = sqlite3_create_function_v2(connection, "perfvault_current", 3, SQLITE_UTF8,
                                                new ValuesInUse, current_value, nullptr, nullptr,
                                                [](void* data) { delete static_cast<ValuesInUse*>(data); });
  if (result != SQLITE_OK) throw SqliteError(sqlite3_errmsg(connection), result);
  const std::int64_t was_query_only = pragma("query_only");
  pragma("query_only = 0");
  create_views(connection, rows.format() == 1);
  pragma(fmt::format("query_only = {}", was_query_only));
}

}  // namespace perfvault
