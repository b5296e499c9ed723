#include "schema/packed_trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "schema/error.hpp"
#include "schema/limits.hpp"
#include "schema/text.hpp"
#include "schema/trace_blocks.hpp"

namespace perfvault {
namespace {

void make_valid(std::string& text) {
  const bool plain =
      std::all_of(text.begin(), text.end(), [](char letter) { return letter > 0 && letter < 127; });
  if (!plain) text = valid_utf8(text);
}

void make_texts_valid(Trial& trial) {
  for (auto& thread : trial.threads) {
    for (auto* text : {&thread.name, &thread.host, &thread.device}) make_valid(*text);
  }
  for (auto& entry : trial.metadata) {
    for (auto* text : {&entry.key, &entry.value}) make_valid(*text);
  }
  for (auto& gauge : trial.gauges) {
    for (auto* text : {&gauge.name, &gauge.owner}) make_valid(*text);
  }
  for (auto& values : trial.metrics) make_valid(values.metric.name);
  for (auto& counter : trial.counters) make_valid(counter.name);
  for (auto& note : trial.notes) make_valid(note.message);
}

void put_in_order(Trial& trial) {
  for (auto& entry : trial.calls) sort_and_merge(entry.second);
  std::set<std::string> names;
  for (auto& values : trial.metrics) {
    for (auto& entry : values.cells) sort_and_merge(entry.second);
    // Rows name their metric, so two of one name would be summed together.
    const std::string name = values.metric.name;
    for (int copy = 2; !names.insert(values.metric.name).second;
         copy = static_cast<int>(names.size()) + copy) {
      values.metric.name = fmt::format("{} #{}", name, copy);
    }
  }
  const auto of_trial = [](const Metadata& entry) { return entry.thread == whole_trial; };
  if (!std::is_partitioned(trial.metadata.begin(), trial.metadata.end(), of_trial)) {
    std::stable_partition(trial.metadata.begin(), trial.metadata.end(), of_trial);
  }
}

/// A thread measured something if it has a total, or, in a trial without values a thread, a trace.
void describe_threads(PackedTrial& packed) {
  std::vector<Thread>& threads = packed.trial.threads;
  std::vector<bool> measured(threads.size());
  bool has_thread_values = false;
  for (std::size_t metric = 0; metric < packed.summaries.size(); ++metric) {
    const Metric& about = packed.trial.metrics[metric].metric;
    if (about.sums_only || !about.additive) continue;
    has_thread_values = true;
    for (std::size_t thread = 0; thread < threads.size(); ++thread) {
      if (packed.summaries[metric].thread_totals[thread] != 0) measured[thread] = true;
    }
  }
  for (const BlockKey& key : packed.trial.blocks->keys()) {
    if (key.kind != trace_kinds.index) continue;
    packed.info.has_trace = true;
    if (!has_thread_values) measured.at(static_cast<std::size_t>(key.owner)) = true;
  }
  if (threads.empty()) return;

  std::set<std::int64_t> ranks;
  std::int64_t processors = 0;
  for (std::size_t thread = 0; thread < threads.size(); ++thread) {
    ranks.insert(ranks.end(), threads[thread].rank);
    threads[thread].processor = measured[thread] && threads[thread].kind != ThreadKind::gpu;
    processors += threads[thread].processor;
  }
  packed.info.ranks = static_cast<std::int64_t>(ranks.size());
  packed.info.threads = static_cast<std::int64_t>(threads.size());
  packed.info.processors = processors;
}

void choose_time_metric(PackedTrial& packed) {
  Clock best = Clock::other;  // time on a GPU is no measure of how long the run took
  for (std::size_t index = 0; index < packed.summaries.size(); ++index) {
    const Metric& metric = packed.trial.metrics[index].metric;
    if (metric.clock <= best || metric.unit != "s") continue;
    best = metric.clock;
    packed.info.time_metric = metric.name;
    packed.info.runtime_s = packed.summaries[index].total_max / metric.stored_per_unit;
  }
}

Trial read_without_values(StoreReader& reader, const TrialInfo& info,
                          const std::vector<StoredMetric>& metrics) {
  Trial trial{.format = info.format,
              .content_hash = info.content_hash,
              .call_tree = info.call_tree,
              .threads = reader.threads(info),
              .events = reader.events(info),
              .gauges = reader.gauges(info),
              .metadata = reader.metadata(info),
              .notes = reader.notes(info)};
  for (const Metric& metric : metrics) trial.metrics.push_back({metric});
  return trial;
}

}  // namespace

PackedTrial pack(Trial trial) {
  limits::threads.check(trial.threads.size());
  limits::metrics.check(trial.metrics.size());
  make_texts_valid(trial);
  put_in_order(trial);
  write_profile_blocks(trial);

  PackedTrial packed{
      .info = {.format = trial.format, .content_hash = trial.content_hash, .call_tree = trial.call_tree}};
  for (auto& values : trial.metrics) {
    const auto index = static_cast<MetricIndex>(packed.summaries.size());
    const MetricSummary& summary = packed.summaries.emplace_back(summarise(trial, values));
    trial.blocks->add(totals_block(index, summary.thread_totals));
    values.cells.clear();
    if (summary.irregular_values == 0) continue;
    trial.notes.push_back(
        {Severity::warning, irregular_values_note(values.metric.name, summary.irregular_values)});
  }
  trial.calls.clear();
  trial.counters.clear();
  packed.trial = std::move(trial);
  describe_threads(packed);
  choose_time_metric(packed);
  return packed;
}

PackedTrial read_packed(StoreReader& reader, const TrialInfo& info) {
  const auto metrics = reader.metrics(info);
  PackedTrial packed{info, reader.tags(info), read_without_values(reader, info, metrics)};
  std::map<std::int64_t, std::int64_t> event_indexes;
  for (const Event& event : packed.trial.events) event_indexes.emplace(event.id, event_indexes.size());

  naming_damage(info, [&] {
    for (const StoredMetric& metric : metrics) {
      packed.summaries.push_back({{},
                                  metric.total_sum,
                                  metric.total_max,
                                  metric.irregular_values,
                                  reader.region_statistics(info, metric.index)});
      for (RegionStatistics& region : packed.summaries.back().regions) {
        if (!event_indexes.contains(region.event)) fail_block("its statistics name an event that it lacks");
        region.event = event_indexes[region.event];
      }
    }
    for (const BlockEntry& entry : reader.find_blocks(info, {})) {
      Block block = reader.block(entry);
      verify_checksum(block);
      if (entry.key.kind != events_kind)
        packed.trial.blocks->add(std::move(block));  // ids differ between stores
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
  std::int64_t owner = 0;
  for (auto& values : trial.metrics) read_cells(owner++, values.cells);
  trial.counters = reader.counters(info);
  return trial;
}

}  // namespace perfvault
