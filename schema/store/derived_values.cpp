#include "schema/store/derived_values.hpp"

#include <algorithm>

#include "schema/rules/clocks.hpp"
#include "schema/rules/thread_roles.hpp"
#include "schema/rules/version.hpp"
#include "schema/store/checksums.hpp"
#include "schema/store/row_writer.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

void store_thread_roles(StoredRows& rows, const TrialInfo& trial, const std::vector<Thread>& threads) {
  Query& update = rows.prepared(
      "UPDATE main.thread SET kind = ?2, is_processor = ?3, role = ?4, reason = ?5 "
      "WHERE id = ?1 AND (kind != ?2 OR role != ?4 OR reason IS NOT ?5)");
  for (const Thread& thread : threads) {
    update
        .with(thread.id, word(thread.kind), thread.is_processor(), word(thread.role),
              unless_empty(thread.reason))
        .run();
  }
  write_checksum(rows, trial.id, checksum_name::threads, checksum_of(threads));
}

void store_clocks(StoredRows& rows, const TrialInfo& trial, const std::vector<StoredMetric>& metrics) {
  if (checksum_of(metrics) == checksum_of(rows.metrics(trial))) return;
  for (const StoredMetric& metric : metrics) {
    const std::int64_t id = find_or_add_metric(rows, metric);
    rows.prepared(
            "UPDATE main.stored_metric SET metric_id = ?, stored_per_unit = ?, clock = ? "
            "WHERE trial_id = ? AND position = ?")
        .with(id, metric.stored_per_unit, word(metric.clock), trial.id, metric.index)
        .run();
  }
  write_checksum(rows, trial.id, checksum_name::metrics, checksum_of(metrics));
}

void store_figures(StoredRows& rows, TrialInfo trial) {
  trial.rules_version = rules_version;
  rows.prepared(
          "UPDATE main.trial SET processors = ?, time_metric = ?, runtime_s = ?, rules_version = ? WHERE id "
          "= ?")
      .with(trial.processors, unless_empty(trial.time_metric), trial.runtime_s, trial.rules_version, trial.id)
      .run();
  write_checksum(rows, trial.id, checksum_name::trial, checksum_of(trial));
}

void store_names(StoreReader& reader, EventKind kind) {
  Query update(
      reader.connection(),
      "UPDATE main.stored_event SET function = ?, short_name = ?, module = ?, checksum = ? WHERE id = ?");
  for (const Event* named : reader.regions(kind)) {
    const StoredEvent& stored = reader.rows().event(named->id);
    const std::int32_t checksum = event_checksum(*named, stored.parent_id, stored.region_id);
    if (checksum != event_checksum(stored.event, stored.parent_id, stored.region_id))
      update.with(named->function, named->short_name, unless_empty(named->module), checksum, named->id).run();
  }
}

}  // namespace

bool has_outdated_trials(StoredRows& rows) {
  if (rows.format() == 1) return true;
  // Two ranges, which the index serves.
  Query query(rows.connection(), "SELECT 1 FROM main.trial WHERE rules_version < ?1 OR rules_version > ?1");
  return query.with(rules_version).next();
}

void set_time_metric(TrialInfo& trial, std::span<const StoredMetric> metrics) {
  const auto time = time_metric_among(std::vector<Metric>(metrics.begin(), metrics.end()));
  trial.time_metric = time ? metrics[*time].name : "";
  trial.runtime_s = time ? metrics[*time].total_max / metrics[*time].stored_per_unit : unknown;
}

std::vector<bool> measured_threads(std::size_t threads, std::span<const StoredMetric> metrics,
                                   const std::function<std::vector<double>(const StoredMetric&)>& totals_of,
                                   std::span<const ThreadIndex> traced) {
  std::vector<bool> measured(threads);
  bool has_thread_values = false;
  for (const StoredMetric& metric : metrics) {
    if (metric.sums_only || !metric.additive) continue;
    has_thread_values = true;
    const std::vector<double> totals = totals_of(metric);
    for (std::size_t thread = 0; thread < threads; ++thread) {
      if (totals[thread] != 0) measured[thread] = true;
    }
  }
  if (!has_thread_values) {
    for (const ThreadIndex thread : traced) measured.at(thread) = true;
  }
  return measured;
}

std::vector<ThreadVerdict> judge_threads(StoreReader& reader, const TrialInfo& info,
                                         std::vector<Thread> stored) {
  const std::vector<StoredMetric> metrics = reader.metrics(info);
  std::vector<ThreadIndex> traced;
  if (info.has_trace) {
    for (const BlockEntry& entry : reader.find_blocks(info, {trace_kinds.index}))
      traced.push_back(static_cast<ThreadIndex>(entry.key.owner));
  }
  const std::vector<bool> measured = measured_threads(
      stored.size(), metrics, [&](const StoredMetric& metric) { return reader.thread_totals(info, metric); },
      traced);

  Trial trial{.format = info.format, .call_tree = info.call_tree, .threads = stored};
  apply_verdicts(trial.threads, {});
  const auto telling = metric_for_roles(std::vector<Metric>(metrics.begin(), metrics.end()));
  if (telling) trial.metrics.push_back({metrics[*telling]});
  if (has_several_threads_in_a_rank(trial.threads)) {
    mark_gpu_threads(trial.threads, reader.metadata(info));
    trial.events = reader.events(info);
    for (MetricValues& values : trial.metrics) {
      for (const EventKind kind : {EventKind::region, EventKind::path}) {
        reader.scan(info, metrics[*telling].index, kind,
                    [&](EventIndex event, const Column& column) { values.cells.emplace(event, column); });
      }
    }
  }
  assign_roles(trial, measured, trial.metrics.empty() ? nullptr : &trial.metrics.front());

  std::vector<ThreadVerdict> verdicts;
  for (ThreadIndex index = 0; index < stored.size(); ++index) {
    Thread& thread = trial.threads[index];
    if (!thread.is_processor() || !thread.reason.empty() || thread.kind != stored[index].kind)
      verdicts.push_back({index, thread.kind, thread.role, std::move(thread.reason)});
  }
  return verdicts;
}

void apply_verdicts(std::vector<Thread>& threads, std::span<const ThreadVerdict> verdicts) {
  for (Thread& thread : threads) {
    thread.role = ThreadRole::processor;
    thread.reason.clear();
  }
  for (const ThreadVerdict& verdict : verdicts) {
    Thread& thread = threads[verdict.thread];
    thread.kind = verdict.kind;
    thread.role = verdict.role;
    thread.reason = verdict.reason;
  }
}

void store_derived_values(StoreReader& reader) {
  if (!has_outdated_trials(reader.rows())) return;
  for (const TrialInfo& trial : reader.trials("rules_version != " + std::to_string(rules_version))) {
    try {
      const std::vector<StoredMetric> metrics = reader.metrics(trial);
      if (!has_only_processors(trial) ||
          reader.rows().trial(trial.id).value_or(trial).processors != trial.processors)
        store_thread_roles(reader.rows(), trial, reader.threads(trial));
      store_clocks(reader.rows(), trial, metrics);
      store_figures(reader.rows(), trial);
    } catch (const DamagedTrial&) {
      continue;  // it stays as it is, for `check` to name
    }
  }
  store_names(reader, EventKind::region);
  store_names(reader, EventKind::overlay);
  remove_unused_metrics(reader.rows());
  reader.forget();
}

}  // namespace perfvault
