#include "importers/tau/profile_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "importers/tau/checks.hpp"
#include "importers/tau/names.hpp"
#include "importers/tau/ppk_origin.hpp"
#include "importers/tau/run_metadata.hpp"
#include "importers/tau/sample_summaries.hpp"
#include "importers/tau/throttling.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::tau {
namespace {

constexpr Limit group_bytes{4096, "bytes in one timer's groups"};

void merge(Counter::Cell& into, const Counter::Cell& cell) {
  if (cell.samples <= 0) return;
  if (into.samples <= 0) {
    into = cell;
    return;
  }
  const auto weight = [](const Counter::Cell& part) { return static_cast<double>(part.samples); };
  into.mean = (into.mean * weight(into) + cell.mean * weight(cell)) / (weight(into) + weight(cell));
  into.samples += std::min(cell.samples, INT64_MAX - into.samples);
  into.min = std::min(into.min, cell.min);
  into.max = std::max(into.max, cell.max);
  into.sum_squares += cell.sum_squares;
}

/// Tools that convert other profiles to TAU's formats write 0 where they know no count.
bool counts_no_calls(const Cells& calls) {
  const auto zero = [](double value) { return value == 0; };
  return std::ranges::all_of(calls, [&](const auto& entry) {
    const Column& column = unfolded(entry.second);
    return std::ranges::all_of(column.exclusive, zero) && std::ranges::all_of(column.inclusive, zero);
  });
}

void name_threads(std::vector<Thread>& threads) {
  const bool threaded = std::ranges::any_of(threads, [](const Thread& thread) { return thread.thread != 0; });
  for (Thread& thread : threads) {
    thread.name = fmt::format("rank {}", thread.rank);
    if (thread.context != 0) thread.name += fmt::format(" context {}", thread.context);
    if (threaded) thread.name += fmt::format(" thread {}", thread.thread);
  }
}

void turn_into_sums(Trial& trial) {
  unfold(trial);
  const auto disown = [](Cells& cells) {
    for (auto& entry : cells) std::ranges::fill(entry.second.threads, whole_trial);
  };
  disown(trial.calls);
  for (MetricValues& values : trial.metrics) {
    disown(values.cells);
    values.metric.sums_only = true;
  }
  std::erase_if(trial.metadata, [](const Metadata& item) { return item.thread != whole_trial; });
  trial.threads.clear();
}

}  // namespace

std::string dotted(ThreadId id) { return fmt::format("{}.{}.{}", id.node, id.context, id.thread); }

ProfileBuilder::ProfileBuilder(std::string format) {
  trial_.format = std::move(format);
  trial_.importer_version = 2;
}

MetricIndex ProfileBuilder::metric(std::string_view name) {
  const auto [entry, added] =
      metrics_.try_emplace(clean_name(name), static_cast<MetricIndex>(metrics_.size()));
  if (added) {
    limits::metrics.check(metrics_.size());
    trial_.metrics.push_back({.metric = describe_metric(entry->first)});
    values_.emplace_back();
  }
  return entry->second;
}

EventIndex ProfileBuilder::timer(std::string_view raw_name, std::string_view groups) {
  const std::string name = clean_name(raw_name);
  const std::vector<std::string_view> chain = split_chain(name);
  limits::nesting.check(chain.size());
  const bool overlay = is_overlay(name, groups);
  if (overlay || chain.size() == 1) {
    const EventIndex event = flat_timer(name, overlay ? EventKind::overlay : EventKind::region);
    add_groups(event, groups);
    return event;
  }
  EventIndex path = no_event;
  for (const std::string_view part : chain) path = catalog_.frame(path, flat_timer(part, EventKind::region));
  return path;
}

EventIndex ProfileBuilder::flat_timer(std::string_view name, EventKind kind) {
  if (kind == EventKind::overlay) return catalog_.add(describe_timer(name, kind));
  // Chains repeat their regions' names many times, and taking a name apart costs more than finding it.
  const auto [entry, added] = regions_.try_emplace(std::string(name));
  if (added) entry->second = catalog_.add(describe_timer(name, kind));
  return entry->second;
}

/// A timer's groups differ between ranks: it is in TAU_DISABLE only where it was throttled.
void ProfileBuilder::add_groups(EventIndex index, std::string_view groups) {
  Event& event = trial_.events[index];
  if (event.groups == groups) return;
  const std::string valid = valid_utf8(groups);
  for (const std::string_view group : split_groups(valid)) {
    if (has_group(event.groups, group)) continue;
    if (!event.groups.empty()) event.groups += group_separator;
    event.groups += group;
    group_bytes.check(event.groups.size());
    if (!group.starts_with("perfvault")) continue;  // the others say nothing more
    for (const Activity activity :
         {Activity::working, Activity::communication, Activity::idle, Activity::overhead}) {
      if (group == activity_group(activity)) event.activity = activity;
    }
    if (group.starts_with(module_group)) event.module = group.substr(module_group.size());
    if (group.starts_with(file_group)) event.file = group.substr(file_group.size());
  }
}

std::uint32_t ProfileBuilder::counter(std::string_view name) {
  const auto [entry, added] =
      counters_.try_emplace(clean_name(name), static_cast<std::uint32_t>(counters_.size()));
  if (added) {
    limits::events.check(counters_.size());
    trial_.counters.push_back({.name = entry->first});
  }
  return entry->second;
}

ThreadIndex ProfileBuilder::thread(ThreadId id) {
  // Threads nearly always come in rising order.
  const auto entry = threads_.try_emplace(threads_.end(), id, static_cast<ThreadIndex>(threads_.size()));
  if (entry->second == trial_.threads.size()) {
    limits::threads.check(threads_.size());
    trial_.threads.push_back({.rank = id.node, .thread = id.thread, .context = id.context});
  }
  return entry->second;
}

void ProfileBuilder::add_counter_cell(std::uint32_t counter, const Counter::Cell& cell) {
  std::vector<Counter::Cell>& cells = trial_.counters[counter].cells;
  if (!cells.empty() && cells.back().thread == cell.thread) {
    merge(cells.back(), cell);
  } else {
    cells.push_back(cell);
  }
}

void ProfileBuilder::add_metadata(Metadata item) { trial_.metadata.push_back(std::move(item)); }

void ProfileBuilder::add_note(Severity severity, std::string message) {
  trial_.notes.push_back({severity, std::move(message)});
}

void ProfileBuilder::sort_threads() {
  std::vector<Thread>& threads = trial_.threads;
  const auto key = [](const Thread& thread) {
    return std::tuple(thread.rank, thread.thread, thread.context);
  };
  if (std::ranges::is_sorted(threads, {}, key)) return;

  std::ranges::sort(threads, {}, key);
  std::vector<ThreadIndex> moved_to(threads.size());
  for (ThreadIndex i = 0; i < threads.size(); ++i) {
    moved_to[threads_.at({threads[i].rank, threads[i].context, threads[i].thread})] = i;
  }
  const auto renumber = [&](Cells& cells) {
    for (auto& entry : cells) {
      unfold(entry.second);
      for (ThreadIndex& thread : entry.second.threads) thread = moved_to[thread];
      sort_and_merge(entry.second);
    }
  };
  renumber(trial_.calls);
  for (MetricValues& values : trial_.metrics) renumber(values.cells);
  for (Counter& counter : trial_.counters) {
    for (Counter::Cell& cell : counter.cells) cell.thread = moved_to[cell.thread];
  }
  for (Metadata& item : trial_.metadata) {
    if (item.thread != whole_trial) item.thread = moved_to[item.thread];
  }
}

CallTree ProfileBuilder::call_tree() const {
  CallTree tree = CallTree::none;
  for (const Event& event : trial_.events) {
    if (event.kind != EventKind::path || event.parent == no_event) continue;
    if (!has_group(named(trial_.events, event.parent).groups, "TAU_PHASE")) return CallTree::chains;
    tree = CallTree::phases;
  }
  return tree;
}

Trial ProfileBuilder::finish(std::string content_hash, const ImportOptions& options) {
  if (trial_.threads.empty())
    throw Error("the profile has no threads; the run may have ended before TAU saved it");
  trial_.calls = calls_.finish();
  for (std::size_t metric = 0; metric < values_.size(); ++metric)
    trial_.metrics[metric].cells = values_[metric].finish();
  if (!options.is_for_packing) unfold(trial_);
  trial_.content_hash = std::move(content_hash);
  if (counts_no_calls(trial_.calls)) trial_.calls.clear();
  sort_threads();
  join_throttled_timers(trial_);
  trial_.call_tree = call_tree();
  add_sample_summaries(trial_);
  name_threads(trial_.threads);
  for (Counter& counter : trial_.counters)
    std::ranges::stable_sort(counter.cells, {}, &Counter::Cell::thread);
  if (share_metadata_) tau::share_metadata(trial_);
  apply_metadata(trial_);
  restore_origin(trial_);
  if (holds_sums_) {
    turn_into_sums(trial_);
  } else {
    check_profile(trial_);
  }
  note_throttled_timers(trial_);
  return std::move(trial_);
}

}  // namespace perfvault::tau
