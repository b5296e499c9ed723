#include "schema/store/packed_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/folded_cells.hpp"
#include "schema/limits.hpp"
#include "schema/rules/clocks.hpp"
#include "schema/rules/region_names.hpp"
#include "schema/rules/thread_roles.hpp"
#include "schema/store/derived_values.hpp"
#include "schema/store/verified_rows.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

void make_texts_valid(Trial& trial) {
  for (auto& thread : trial.threads) {
    for (auto* text : {&thread.name, &thread.host, &thread.device}) make_valid_utf8(*text);
  }
  for (auto& event : trial.events) make_valid_utf8(event.module);
  for (auto& gauge : trial.gauges) {
    for (auto* text : {&gauge.name, &gauge.owner}) make_valid_utf8(*text);
  }
  for (auto& values : trial.metrics) make_valid_utf8(values.metric.name);
  for (auto& counter : trial.counters) make_valid_utf8(counter.name);
  for (auto& note : trial.notes) make_valid_utf8(note.message);
}

/// Rows name their metric, so two of one name would be summed together.
void number_repeated_metrics(Trial& trial) {
  std::map<std::string, int> uses;
  for (auto& values : trial.metrics) {
    const std::string name = values.metric.name;
    while (uses[values.metric.name]++ > 0) values.metric.name = fmt::format("{} #{}", name, uses[name]++);
  }
}

void pack_values(PackedTrial& packed) {
  Trial& trial = packed.trial;
  std::vector<Column*> columns;
  for (auto& entry : trial.calls) columns.push_back(&entry.second);
  for (auto& values : trial.metrics) {
    for (auto& entry : values.cells) columns.push_back(&entry.second);
  }
  parallel_for(columns.size(), [&](std::size_t column) { sort_and_merge(*columns[column]); });

  packed.summaries.resize(trial.metrics.size());
  side_by_side(
      [&] {
        parallel_for(trial.metrics.size(), [&](std::size_t metric) {
          packed.summaries[metric] = summarise(trial, trial.metrics[metric]);
          trial.blocks->add(
              totals_block(static_cast<MetricIndex>(metric), packed.summaries[metric].thread_totals));
        });
      },
      [&] { write_profile_blocks(trial); });
}

void drop_values(Trial& trial) {
  for (auto& values : trial.metrics) {
    values.cells.clear();
    values.spreads.clear();
  }
  trial.calls.clear();
  trial.counters.clear();
}

void note_irregular_values(PackedTrial& packed) {
  for (std::size_t metric = 0; metric < packed.summaries.size(); ++metric) {
    const std::int64_t count = packed.summaries[metric].irregular_values;
    if (count == 0) continue;
    packed.trial.notes.push_back(
        {Severity::warning, irregular_values_note(packed.trial.metrics[metric].metric.name, count)});
  }
}

void describe_threads(PackedTrial& packed) {
  Trial& trial = packed.trial;
  std::vector<ThreadIndex> traced;
  for (const BlockKey& key : trial.blocks->keys()) {
    if (key.kind == trace_kinds.index) traced.push_back(static_cast<ThreadIndex>(key.owner));
  }
  packed.info.has_trace = !traced.empty();
  if (trial.threads.empty()) {
    packed.info.ranks = packed.info.processors = trial.ranks;
    return;
  }

  const auto totals_of = [&](const StoredMetric& metric) {
    return packed.summaries[metric.index].thread_totals;
  };
  const std::vector<StoredMetric> metrics = stored_metrics(packed);
  const auto telling = metric_for_roles(std::vector<Metric>(metrics.begin(), metrics.end()));
  // Only the search for helper threads looks at cells.
  if (telling && has_several_threads_in_a_rank(trial.threads)) unfold(trial.metrics[*telling].cells);
  assign_roles(trial, measured_threads(trial.threads.size(), metrics, totals_of, traced),
               telling ? &trial.metrics[*telling] : nullptr);
  std::set<std::int64_t> ranks;
  for (const Thread& thread : trial.threads) ranks.insert(ranks.end(), thread.rank);
  packed.info.ranks = std::ssize(ranks);
  packed.info.threads = std::ssize(trial.threads);
  packed.info.processors = std::ranges::count_if(trial.threads, &Thread::is_processor);
}

Trial read_without_values(StoreReader& reader, const TrialInfo& info,
                          const std::vector<StoredMetric>& metrics) {
  Trial trial{.format = info.format,
              .content_hash = info.content_hash,
              .call_tree = info.call_tree,
              .threads = reader.threads(info),
              .events = reader.events(info),
              .gauges = reader.gauges(info),
              .notes = reader.notes(info)};
  trial.importer_version = info.importer_version;
  if (!info.threads) trial.ranks = info.ranks;
  for (const StoredMetric& metric : metrics) trial.metrics.push_back({metric, {}, metric.total_max});
  return trial;
}

}  // namespace

PackedTrial pack(Trial trial) {
  limits::threads.check(trial.threads.size());
  limits::metrics.check(trial.metrics.size());
  make_texts_valid(trial);
  number_repeated_metrics(trial);
  for (auto& values : trial.metrics) recognise_clock(values.metric);
  // Stored names follow the rules whatever their source, so that a later refresh treats all trials alike.
  for (Event& event : trial.events) {
    if (event.short_name == event.function) refresh_names(event);
  }
  mark_gpu_threads(trial.threads, trial.metadata);

  PackedTrial packed{.info = {.format = trial.format,
                              .content_hash = trial.content_hash,
                              .call_tree = trial.call_tree,
                              .importer_version = trial.importer_version}};
  packed.trial = std::move(trial);
  side_by_side([&] { packed.metadata = join_runs(std::move(packed.trial.metadata)); },
               [&] { pack_values(packed); });
  note_irregular_values(packed);
  set_time_metric(packed.info, stored_metrics(packed));
  describe_threads(packed);
  drop_values(packed.trial);
  return packed;
}

std::vector<StoredMetric> stored_metrics(const PackedTrial& packed) {
  std::vector<StoredMetric> metrics;
  for (MetricIndex index = 0; index < packed.summaries.size(); ++index) {
    const MetricSummary& summary = packed.summaries[index];
    metrics.push_back({packed.trial.metrics[index].metric, index, summary.total_sum, summary.total_max,
                       summary.irregular_values});
  }
  return metrics;
}

PackedTrial read_verified_rows(StoreReader& store, const TrialInfo& info) {
  ReadOptions thorough = store.options();
  thorough.verify_everything = true;
  StoreReader reader(store.connection(), thorough);
  const auto metrics = reader.metrics(info);
  PackedTrial packed{
      info, reader.tags(info), read_without_values(reader, info, metrics), {}, reader.metadata_runs(info)};
  std::unordered_map<std::int64_t, std::int64_t> event_indexes;
  std::int64_t index = 0;
  for (const Event& event : packed.trial.events) event_indexes.emplace(event.id, index++);

  naming_damage(info, [&] {
    for (const StoredMetric& metric : metrics) {
      std::vector<RegionStatistics> regions = reader.region_statistics(info, metric.index);
      for (RegionStatistics& region : regions) {
        if (!event_indexes.contains(region.event)) fail_block("its statistics name an event that it lacks");
        region.event = event_indexes[region.event];
      }
      std::ranges::sort(regions, {}, &RegionStatistics::event);
      packed.summaries.push_back(
          {{}, metric.total_sum, metric.total_max, metric.irregular_values, std::move(regions)});
    }
  });
  return packed;
}

PackedTrial read_packed(StoreReader& reader, const TrialInfo& info) {
  PackedTrial packed = read_verified_rows(reader, info);
  naming_damage(info, [&] {
    for (const BlockEntry& entry : reader.find_blocks(info, {})) {
      Block block = reader.block(entry);
      verify_checksum(block);
      // The writer makes these anew: ids differ between stores.
      if (entry.key.kind != events_kind && entry.key.kind != row_checksums_kind)
        packed.trial.blocks->add(std::move(block));
    }
  });
  return packed;
}

Trial read_trial(StoreReader& reader, const TrialInfo& info) {
  Trial trial = read_without_values(reader, info, reader.metrics(info));
  const auto read_cells = [&](std::int64_t owner, Cells& cells) {
    for (const EventKind kind : {EventKind::region, EventKind::path, EventKind::overlay}) {
      reader.scan(info, owner, kind,
                  [&](EventIndex event, const Column& column) { cells.emplace(event, column); });
    }
  };
  read_cells(calls_owner, trial.calls);
  for (MetricIndex metric = 0; metric < trial.metrics.size(); ++metric) {
    read_cells(metric, trial.metrics[metric].cells);
    trial.metrics[metric].spreads = reader.spreads(info, metric);
  }
  trial.counters = reader.counters(info);
  trial.metadata = reader.metadata(info);
  return trial;
}

}  // namespace perfvault
