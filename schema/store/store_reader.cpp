#include "schema/store/store_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/base/cancellation.hpp"
#include "schema/rules/clocks.hpp"
#include "schema/rules/region_names.hpp"
#include "schema/rules/version.hpp"
#include "schema/store/checksums.hpp"
#include "schema/store/derived_values.hpp"
#include "schema/store/verified_rows.hpp"

namespace perfvault {
namespace {

bool is_outdated(const TrialInfo& trial) { return trial.rules_version != rules_version; }

/// Runs `read` unless the trial is known to be damaged, and names the trial if it turns out to be.
template <class Read>
auto of_sound_trial(const TrialInfo& trial, Read read) {
  if (!trial.damage.empty()) throw DamagedTrial(trial, trial.damage);
  try {
    return read();
  } catch (const DamagedBlock& damage) {
    throw DamagedTrial(trial, damage.what());
  }
}

void mark_damaged(TrialInfo& trial, std::string reason) {
  trial.damage = std::move(reason);
  trial.ranks = trial.threads = trial.processors = std::nullopt;
  trial.time_metric.clear();
  trial.runtime_s = unknown;
}

}  // namespace

struct StoreReader::State {
  explicit State(StoreReader& owner) : reader(owner), rows(owner.connection()) {}

  VerifiedRows& verified() {
    reader.throw_if_cancelled();
    if (!of_format) of_format = (rows.format() == 1 ? format_1_rows : format_2_rows)(rows, reader.options());
    return *of_format;
  }

  /// Trials share their regions, so one outdated trial may have named any of them.
  bool has_outdated_names() {
    if (!outdated_names) outdated_names = has_outdated_trials(rows);
    return *outdated_names;
  }

  const std::vector<ThreadVerdict>& verdicts_on(const TrialInfo& trial) {
    if (const auto known = verdicts.find(trial.id); known != verdicts.end()) return known->second;
    return verdicts.emplace(trial.id, judge_threads(reader, trial, verified().threads(trial))).first->second;
  }

  void verify_and_update(TrialInfo& trial) {
    try {
      of_sound_trial(trial, [&] {
        verified().verify(trial);
        if (!is_outdated(trial)) return;
        set_time_metric(trial, reader.metrics(trial));
        if (has_only_processors(trial)) return;
        const auto is_processor = [](const ThreadVerdict& one) { return one.role == ThreadRole::processor; };
        const auto& judged = verdicts_on(trial);
        trial.processors =
            trial.threads.value_or(0) - std::ssize(judged) + std::ranges::count_if(judged, is_processor);
      });
    } catch (const DamagedTrial& error) {
      mark_damaged(trial, error.reason);
    }
  }

  StoreReader& reader;
  StoredRows rows;
  std::unique_ptr<VerifiedRows> of_format;
  std::optional<bool> outdated_names;
  std::unordered_map<std::int64_t, Event> renamed_regions;
  std::map<TrialId, std::vector<ThreadVerdict>> verdicts;  // of outdated trials
  bool skipped_damaged_regions = false;
};

StoreReader::StoreReader(sqlite3* connection, ReadOptions options)
    : connection_(connection), options_(options), state_(std::make_unique<State>(*this)) {}
StoreReader::~StoreReader() = default;

StoredRows& StoreReader::rows() { return state_->rows; }
void StoreReader::forget() { state_ = std::make_unique<State>(*this); }

void StoreReader::throw_if_cancelled() const {
  if (options_.cancellation != nullptr) options_.cancellation->throw_if_requested();
}

std::vector<TrialInfo> StoreReader::trials(const std::string& condition,
                                           const std::vector<std::string>& parameters) {
  std::vector<TrialInfo> found = rows().trials(condition, parameters);
  for (TrialInfo& trial : found) state_->verify_and_update(trial);
  const auto older = [](const TrialInfo& a, const TrialInfo& b) {
    return std::tie(a.started_at, a.id) < std::tie(b.started_at, b.id);
  };
  if (!std::is_sorted(found.begin(), found.end(), older)) std::sort(found.begin(), found.end(), older);
  return found;
}

std::optional<TrialInfo> StoreReader::trial(TrialId id) {
  std::optional<TrialInfo> found = rows().trial(id);
  if (found) state_->verify_and_update(*found);
  return found;
}

std::vector<Thread> StoreReader::threads(const TrialInfo& trial) {
  return of_sound_trial(trial, [&] {
    std::vector<Thread> threads = state_->verified().threads(trial);
    if (is_outdated(trial) &&
        !(has_only_processors(trial) && std::ranges::all_of(threads, &Thread::is_processor))) {
      apply_verdicts(threads, state_->verdicts_on(trial));
    }
    return threads;
  });
}

const Event& StoreReader::region(std::int64_t id) {
  const StoredEvent& stored = rows().event(id);
  if (!stored.is_sound && !options_.accept_damaged_names) fail_changed("events");
  if (stored.event.kind == EventKind::path || !state_->has_outdated_names()) return stored.event;
  const auto [renamed, is_new] = state_->renamed_regions.try_emplace(id, stored.event);
  if (is_new) refresh_names(renamed->second);
  return renamed->second;
}

std::vector<const Event*> StoreReader::regions(EventKind kind) {
  std::vector<const Event*> found;
  // Spelled out, so that the index of regions applies.
  const std::string sql = fmt::format("SELECT id FROM main.stored_event WHERE kind = '{}'", word(kind));
  for (Query query(connection_, sql); query.next();) {
    try {
      found.push_back(&region(query.integer(0)));
    } catch (const DamagedBlock&) {
      state_->skipped_damaged_regions = true;
    }
  }
  return found;
}

EventList StoreReader::event_list(const TrialInfo& trial) { return rows().event_list(trial); }

std::vector<Event> StoreReader::events(const TrialInfo& trial) {
  return of_sound_trial(trial, [&] {
    std::vector<Event> events = state_->verified().events(trial);
    if (!state_->has_outdated_names()) return events;
    for (Event& event : events) {
      if (event.kind == EventKind::path) continue;
      const Event& renamed = region(event.id);
      event.function = renamed.function;
      event.short_name = renamed.short_name;
      event.module = renamed.module;
    }
    return events;
  });
}

std::vector<StoredMetric> StoreReader::metrics(const TrialInfo& trial) {
  auto metrics = of_sound_trial(trial, [&] { return state_->verified().metrics(trial); });
  if (is_outdated(trial)) std::ranges::for_each(metrics, recognise_clock);
  return metrics;
}

Tags StoreReader::tags(const TrialInfo& trial) {
  Tags tags;
  Query& query = rows().prepared("SELECT key, value FROM main.tag WHERE trial_id = ?").with(trial.id);
  while (query.next()) tags.emplace(query.text(0), query.text(1));
  return tags;
}

std::vector<MetadataRun> StoreReader::metadata_runs(const TrialInfo& trial, bool with_threads) {
  return of_sound_trial(trial, [&] { return state_->verified().metadata_runs(trial, with_threads); });
}

std::vector<Metadata> StoreReader::metadata(const TrialInfo& trial, bool with_threads) {
  return split_runs(metadata_runs(trial, with_threads));
}

std::vector<Note> StoreReader::notes(const TrialInfo& trial) {
  return of_sound_trial(trial, [&] { return state_->verified().notes(trial); });
}

std::vector<Gauge> StoreReader::gauges(const TrialInfo& trial) {
  return of_sound_trial(trial, [&] { return state_->verified().gauges(trial); });
}

std::vector<Counter> StoreReader::counters(const TrialInfo& trial) {
  return of_sound_trial(trial, [&] {
    std::vector<Counter> counters;
    for (const BlockEntry& entry : find_blocks(trial, {counters_kind}))
      std::ranges::move(read_counters(block(entry), trial.thread_count()), std::back_inserter(counters));
    return counters;
  });
}

std::vector<RegionStatistics> StoreReader::region_statistics(const TrialInfo& trial, MetricIndex metric) {
  return of_sound_trial(trial, [&] { return state_->verified().statistics(trial, metric); });
}

std::optional<RegionStatistics> StoreReader::region_statistics(const TrialInfo& trial, MetricIndex metric,
                                                               std::int64_t event_id) {
  return of_sound_trial(trial, [&] {
    // The caller chose the id by name, and a damaged name of this trial's may be the one that it meant.
    if (state_->skipped_damaged_regions) {
      for (const RegionStatistics& other : state_->verified().statistics(trial, metric)) region(other.event);
    }
    return state_->verified().statistics(trial, metric, event_id);
  });
}

std::vector<double> StoreReader::thread_totals(const TrialInfo& trial, const StoredMetric& metric) {
  return of_sound_trial(trial, [&] {
    std::vector<double> totals = read_totals(only_block(trial, thread_totals_kind, metric.index));
    if (totals.size() != (metric.sums_only ? 1 : trial.thread_count()))
      fail_block("its totals do not fit its threads");
    return totals;
  });
}

RankSpreads StoreReader::spreads(const TrialInfo& trial, MetricIndex metric) {
  return of_sound_trial(trial, [&] {
    RankSpreads spreads;
    for (const BlockEntry& entry : find_blocks(trial, {spreads_kind, metric})) {
      if (std::cmp_greater_equal(entry.key.last, event_count(trial))) fail_block("it holds unknown events");
      spreads.merge(read_spreads(block(entry)));
    }
    return spreads;
  });
}

std::size_t StoreReader::event_count(const TrialInfo& trial) {
  const auto list = find_blocks(trial, {events_kind});
  return list.empty() ? 0 : static_cast<std::size_t>(list.front().key.items);
}

void StoreReader::scan(const TrialInfo& trial, std::int64_t owner, EventKind kind, const ColumnVisitor& visit,
                       const std::vector<EventIndex>* wanted) {
  const auto wants_any = [&](std::int64_t first, std::int64_t last) {
    if (wanted == nullptr) return true;
    const auto next = std::lower_bound(wanted->begin(), wanted->end(), first);
    return next != wanted->end() && *next <= last;
  };
  const std::size_t events = event_count(trial);
  naming_damage(trial, [&] {
    for (const BlockEntry& entry : find_blocks(trial, {word(kind), owner})) {
      if (!wants_any(entry.key.first, entry.key.last)) continue;
      if (std::cmp_greater_equal(entry.key.last, events)) fail_block("it holds unknown events");
      read_columns(block(entry), trial.thread_count(), [&](EventIndex event, const Column& column) {
        if (wants_any(event, event)) visit(event, column);
      });
    }
  });
}

std::vector<BlockEntry> StoreReader::find_blocks(const TrialInfo& trial, const BlockSearch& search) {
  return of_sound_trial(trial, [&] {
    std::vector<BlockEntry> found;
    std::span<const BlockEntry> listed = state_->verified().blocks(trial, search);
    if (search.owner && !search.kind.empty()) {
      const auto owner_of = [](const BlockEntry& entry) { return entry.key.owner; };
      listed = {std::ranges::lower_bound(listed, *search.owner, {}, owner_of),
                std::ranges::upper_bound(listed, *search.owner, {}, owner_of)};
    }
    for (const BlockEntry& entry : listed) {
      const BlockKey& key = entry.key;
      if (key.owner == search.owner.value_or(key.owner) && key.level == search.level.value_or(key.level) &&
          key.last >= search.from && key.first <= search.to) {
        found.push_back(entry);
      }
    }
    return found;
  });
}

Block StoreReader::block(const BlockEntry& entry) {
  throw_if_cancelled();
  return rows().block(entry);
}

Block StoreReader::only_block(const TrialInfo& trial, std::string_view kind, std::int64_t owner) {
  return rows().only_block(trial, kind, owner);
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
