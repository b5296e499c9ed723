#include "engine/sql/lake/trial_export.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>

#include "engine/balance/rank_sums.hpp"
#include "engine/event_names.hpp"
#include "engine/experiments/unlike_runs.hpp"
#include "engine/parameters.hpp"
#include "engine/regression/matched_regions.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/version.hpp"
#include "schema/trial.hpp"

namespace perfvault {
namespace {

constexpr std::array<std::string_view, 9> lake_table_names{
    "trial", "thread", "activity", "profile", "measurement", "metadata", "tag", "note", "problem"};
constexpr std::size_t most_cells_in_a_slice = 1U << 16;

Cell text_cell(std::string_view text) { return text.empty() ? Cell() : Cell(text); }
Cell count_cell(std::optional<std::int64_t> count) { return count ? Cell(*count) : Cell(); }
Cell flag_cell(bool flag) { return std::int64_t{flag ? 1 : 0}; }
Cell thread_cell(ThreadIndex thread) { return thread == whole_trial ? Cell() : Cell(std::int64_t{thread}); }

std::int64_t region_key(const Event& region) {
  const std::string key = match_key(region);
  return std::bit_cast<std::int64_t>(XXH3_64bits(key.data(), key.size()));
}

}  // namespace

LakeChunks::LakeChunks() {
  for (const std::string_view name : lake_table_names) chunks_.push_back({name});
}

std::optional<ColumnChunk> LakeChunks::take(std::size_t least_bytes) {
  for (ColumnChunk& chunk : chunks_) {
    if (chunk.rows > 0 && chunk.bytes() >= least_bytes) return std::exchange(chunk, ColumnChunk{chunk.table});
  }
  return std::nullopt;
}

TrialExport::TrialExport(StoreReader& reader, const TrialInfo& info, std::string key, LakeChunks& chunks)
    : trial_(reader, info), key_(std::move(key)), chunks_(chunks) {
  plan_slices();
  if (!info.time_metric.empty()) time_.emplace(trial_, "time");
  classify_regions();
}

/// Once for all tables, since matching the rules is a large part of the work.
void TrialExport::classify_regions() {
  if (time_ && time_->additive() && !time_->sums_only()) by_thread_.emplace(thread_activities(*time_, {}));
  const std::vector<Event>& events = trial_.events();
  const auto alone = by_thread_ ? std::vector<Activity>() : event_activities(trial_, {});
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind == EventKind::region)
      activities_[events[event].id] = by_thread_ ? by_thread_->of(event).activity : alone[event];
  }
}

void TrialExport::plan_slices() {
  const std::size_t most_regions = most_cells_in_a_slice / (trial_.info().thread_count() + 1) + 1;
  const std::vector<Event>& events = trial_.events();
  for (const StoredMetric& metric : trial_.metrics()) {
    slices_.push_back({&metric});
    for (EventIndex event = 0; event < events.size(); ++event) {
      if (events[event].kind != EventKind::region) continue;
      if (slices_.back().regions.size() == most_regions) slices_.push_back({&metric});
      slices_.back().regions.push_back(event);
    }
  }
}

bool TrialExport::step() {
  if (slices_.empty()) {
    add_threads();
    add_activities();
    add_labels();
    add_trial();
    return false;
  }
  const StoredMetric* metric = slices_.front().metric;
  add_measurements(slices_.front());
  slices_.pop_front();
  if (slices_.empty() || slices_.front().metric != metric) add_profile(*metric);
  return true;
}

/// Values stay as they were measured, which packs far better than their quotients would.
void TrialExport::add_measurements(const Slice& slice) {
  Cells calls;
  const auto keep_calls = [&](EventIndex event, const Column& column) { calls.emplace(event, column); };
  trial_.scan_calls(EventKind::region, keep_calls, &slice.regions);

  const StoredMetric& metric = *slice.metric;
  const std::vector<Thread>& threads = trial_.threads();
  const auto add = [&](EventIndex event, const Column& values) {
    const Event& region = trial_.events()[event];
    const Column& counts = calls[event];
    double& on_processors = processor_sums_[region.id];
    for (std::size_t cell = 0, count = 0; cell < values.size(); ++cell) {
      const ThreadIndex thread = values.threads[cell];
      while (count < counts.size() && counts.threads[count] < thread) ++count;
      const bool is_counted = count < counts.size() && counts.threads[count] == thread;
      const bool is_leaf = values.inclusive[cell] == values.exclusive[cell];
      chunks_[LakeTable::measurement].add({{"trial_key", key_},
                                           {"thread_index", thread_cell(thread)},
                                           {"event", region.name},
                                           {"metric", metric.name},
                                           {"unit", metric.unit},
                                           {"calls", is_counted ? counts.exclusive[count] : unknown},
                                           {"stored_per_unit", metric.stored_per_unit},
                                           {"stored_exclusive", values.exclusive[cell]},
                                           {"stored_inclusive", is_leaf ? unknown : values.inclusive[cell]},
                                           {"is_leaf", flag_cell(is_leaf)}});
      if (thread == whole_trial || threads[thread].is_processor()) on_processors += values.exclusive[cell];
    }
  };
  trial_.reader().scan(trial_.info(), metric.index, EventKind::region, add, &slice.regions);
}

void TrialExport::add_profile(const StoredMetric& metric) {
  Measure measure(trial_, metric.name);
  // The name `time` may stand for another metric than the one that has it.
  const auto regions = measure.name() == metric.name ? measure.regions() : std::vector<RegionSummary>();
  for (const RegionSummary& summary : regions) {
    const Event& region = *summary.region;
    const Statistics &exclusive = summary.exclusive_statistics, &inclusive = summary.inclusive_statistics;
    chunks_[LakeTable::profile].add(
        {{"trial_key", key_},
         {"event", region.name},
         {"short_name", region.short_name},
         {"module", text_cell(region.module)},
         {"region_key", region_key(region)},
         {"activity", word(activities_.at(region.id))},
         {"metric", metric.name},
         {"unit", metric.unit},
         {"threads_present", count_cell(summary.threads_present)},
         {"calls", summary.calls},
         {"processor_sum", metric.additive ? processor_sums_[region.id] / metric.stored_per_unit : unknown},
         {"exclusive_sum", exclusive.sum},
         {"exclusive_mean", exclusive.mean},
         {"exclusive_min", exclusive.min},
         {"exclusive_max", exclusive.max},
         {"exclusive_stddev", exclusive.stddev},
         {"inclusive_sum", inclusive.sum},
         {"inclusive_mean", inclusive.mean},
         {"inclusive_min", inclusive.min},
         {"inclusive_max", inclusive.max},
         {"inclusive_stddev", inclusive.stddev}});
  }
  processor_sums_.clear();
}

void TrialExport::add_threads() {
  ThreadIndex index = 0;
  for (const Thread& thread : trial_.threads()) {
    chunks_[LakeTable::thread].add({{"trial_key", key_},
                                    {"thread_index", thread_cell(index++)},
                                    {"rank", thread.rank},
                                    {"thread", thread.thread},
                                    {"context", thread.context},
                                    {"kind", word(thread.kind)},
                                    {"device", text_cell(thread.device)},
                                    {"host", text_cell(thread.host)},
                                    {"role", word(thread.role)},
                                    {"reason", text_cell(thread.reason)}});
  }
}

void TrialExport::add_activities() {
  if (!time_ || !time_->additive()) return;
  std::vector<ThreadActivity> rows;
  std::vector<std::string> notes;
  std::optional<BlindSpot> blind_spot;
  if (has_ranks_without_threads(trial_.info())) {
    time_detail_ = "ranks";
    rows = activity_by_thread(*time_, ActivityRules{});
    blind_spot = mean_rank(*time_, {}, notes).blind_spot;
  } else if (!by_thread_) {
    time_detail_ = "run";
  } else {
    std::vector<ThreadIndex> used;
    try {
      used = balance_threads(*time_, {}, "balance", notes);
    } catch (const NotAvailable&) {
      return;  // no processor has a time
    }
    time_detail_ = "threads";
    const std::vector<ThreadActivity> all = activity_by_thread(*time_, *by_thread_);
    for (const ThreadIndex thread : used) rows.push_back(all[thread]);
    blind_spot = find_blind_spot(trial_, *by_thread_, used);
  }
  if (blind_spot) blind_spot_ = blind_spot->reason;
  for (const ThreadActivity& row : rows) {
    chunks_[LakeTable::activity].add({{"trial_key", key_},
                                      {"thread_index", thread_cell(row.thread)},
                                      {"total_s", row.total},
                                      {"working_s", row[Activity::working]},
                                      {"communication_s", row[Activity::communication]},
                                      {"startup_s", row.startup},
                                      {"idle_s", row[Activity::idle]},
                                      {"overhead_s", row[Activity::overhead]}});
  }
}

void TrialExport::add_labels() {
  for (const auto& [key, value] : trial_.tags())
    chunks_[LakeTable::tag].add(
        {{"trial_key", key_}, {"key", key}, {"value", value}, {"number", number_in(value)}});

  const auto add_item = [&](const std::string& key, std::string_view value, ThreadIndex first,
                            std::uint32_t threads) {
    chunks_[LakeTable::metadata].add(
        {{"trial_key", key_},
         {"thread_index", thread_cell(first)},
         {"threads", first == whole_trial ? Cell() : Cell(std::int64_t{threads})},
         {"key", key},
         {"value", value},
         {"number", number_in(value)},
         {"is_incidental", flag_cell(is_incidental(key, value))}});
  };
  const std::vector<MetadataRun> runs = trial_.reader().metadata_runs(trial_.info());
  for (const MetadataRun& run : runs) {
    if (run.first_thread != whole_trial && is_incidental(run.key, run.value)) continue;
    if (run.digits == 0) {
      add_item(run.key, run.value, run.first_thread, run.threads);
    } else {
      for (const Metadata& item : split_runs({run})) add_item(item.key, item.value, item.thread, 1);
    }
  }
  setting_ = setting_of(trial_.tags(), runs);

  for (const Note& note : trial_.reader().notes(trial_.info()))
    chunks_[LakeTable::note].add(
        {{"trial_key", key_}, {"severity", word(note.severity)}, {"message", note.message}});
}

void TrialExport::add_trial() {
  const TrialInfo& info = trial_.info();
  chunks_[LakeTable::trial].add({{"trial_key", key_},
                                 {"experiment", info.experiment},
                                 {"name", info.name},
                                 {"started_at", info.started_at},
                                 {"date_source", info.date_source},
                                 {"imported_at", info.imported_at},
                                 {"store_id", number(info.id)},
                                 {"format", info.format},
                                 {"source", info.source},
                                 {"content_hash", info.content_hash},
                                 {"ranks", count_cell(info.ranks)},
                                 {"threads", count_cell(info.threads)},
                                 {"processors", count_cell(info.processors)},
                                 {"time_metric", text_cell(info.time_metric)},
                                 {"runtime_s", info.runtime_s},
                                 {"time_sum_s", time_ ? time_->sum() : unknown},
                                 {"time_divisor", time_ ? processors_sharing(*time_) : unknown},
                                 {"time_detail", text_cell(time_detail_)},
                                 {"blind_spot", text_cell(blind_spot_)},
                                 {"setting", setting_},
                                 {"has_trace", flag_cell(info.has_trace)},
                                 {"importer_version", info.importer_version},
                                 {"rules_version", std::int64_t{rules_version}}});
}

}  // namespace perfvault
