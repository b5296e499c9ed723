#include "engine/profile/thread_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/tree/calling_context.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// A recursion may enter the focus's region below the context's outermost call.
std::vector<EventIndex> heads_in_focus(TrialView& trial, const CallingContext& context) {
  if (!trial.focus().within || trial.info().call_tree != CallTree::complete ||
      context.kind != EventKind::path)
    return context.heads;
  const std::vector<Event>& events = trial.events();
  std::vector<bool> is_covered(events.size());
  std::vector<EventIndex> heads;
  for (EventIndex path = 0; path < events.size(); ++path) {
    is_covered[path] = events[path].parent != no_event && is_covered[events[path].parent];
    if (is_covered[path] || !trial.includes(path) || !std::ranges::binary_search(context.parts, path))
      continue;
    is_covered[path] = true;
    heads.push_back(path);
  }
  return heads;
}

std::vector<ThreadValue> read_rows(Measure& measure, const CallingContext& context) {
  TrialView& trial = measure.trial();
  std::vector<ThreadValue> rows;
  for (const Thread& thread : trial.threads()) rows.push_back({thread});
  const std::vector<EventIndex> heads = heads_in_focus(trial, context);
  const auto add_values = [&](EventIndex event, const Column& column) {
    const bool is_head = std::ranges::binary_search(heads, event);
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      ThreadValue& row = rows.at(column.threads[cell]);
      row.present = true;
      row.exclusive += column.exclusive[cell];
      if (is_head) row.inclusive += column.inclusive[cell];
    }
  };
  measure.scan(context.kind, add_values, &context.parts);

  std::vector<double> calls;
  const auto add_calls = [&](EventIndex, const Column& column) {
    calls.resize(rows.size());
    for (std::size_t cell = 0; cell < column.size(); ++cell) {
      if (column.threads[cell] < calls.size()) calls[column.threads[cell]] += column.exclusive[cell];
    }
  };
  trial.scan_calls(context.kind, add_calls, &context.entries);
  for (std::size_t thread = 0; thread < rows.size(); ++thread) {
    if (!calls.empty()) rows[thread].calls = calls[thread];
    if (!rows[thread].present && !measure.additive())
      rows[thread].exclusive = rows[thread].inclusive = unknown;
  }
  return rows;
}

CostKind usual_cost(const std::vector<ThreadValue>& rows, EventKind kind) {
  const auto has_own = [](const ThreadValue& row) { return std::abs(row.exclusive) > 0; };
  const bool exclusive = kind != EventKind::path && std::any_of(rows.begin(), rows.end(), has_own);
  return exclusive ? CostKind::exclusive : CostKind::inclusive;
}

void summarise(ThreadValues& values) {
  std::vector<double> finite;
  std::size_t present = 0;
  for (ThreadValue& row : values.rows) {
    row.value = values.cost == CostKind::exclusive ? row.exclusive : row.inclusive;
    if (std::isfinite(row.value)) finite.push_back(row.value);
    if (row.present) ++present;
  }
  values.statistics = statistics(finite);
  if (present < values.rows.size()) {
    values.notes.push_back(
        fmt::format("It has no value on {}.", counted(values.rows.size() - present, "thread")));
  }
  if (finite.size() < values.rows.size()) {
    values.notes.push_back(fmt::format("The mean and the chart leave out {} without a finite value.",
                                       counted(values.rows.size() - finite.size(), "thread")));
  }
}

std::string_view cost_word(CostKind cost) { return cost == CostKind::exclusive ? "exclusive" : "inclusive"; }

std::vector<Field> event_fields(const std::vector<Field>& more) {
  std::vector<Field> fields{for_programs("event_id", Style::id), for_programs("event"),
                            for_programs("metric"), for_programs("unit"), for_programs("cost")};
  fields.insert(fields.end(), more.begin(), more.end());
  return trial_fields(Audience::programs, fields);
}

std::vector<Value> event_row(const ThreadValues& values, const std::vector<Value>& more) {
  std::vector<Value> row = trial_row(values.trial, {values.event_id, values.event, values.metric, values.unit,
                                                    std::string(cost_word(values.cost))});
  row.insert(row.end(), more.begin(), more.end());
  return row;
}

Field quantity_field(const ThreadValues& values, std::string key, std::string heading) {
  return {std::move(key), std::move(heading), values.unit.empty() ? Style::number : Style::quantity,
          Audience::all, values.unit};
}

/// Up to 20 columns for a fraction of 1, and at least a sliver for anything above 0.
std::string bar(double fraction) {
  if (!(fraction > 0 && fraction <= 1)) return {};
  std::string text;
  for (long column = std::lround(20 * fraction); column > 0; --column) text += "█";
  return text.empty() ? "▏" : text;
}

}  // namespace

ThreadValues thread_values(TrialView& trial, std::string_view event, const ThreadValuesOptions& options) {
  Measure measure(trial, options.metric);
  measure.require_threads("a value for each thread");
  const CallingContext context = find_context(trial.events(), trial.info().call_tree, event, options.detail);
  if (context.parts.size() > 1) measure.require_additive("the value of a context with several parts");

  ThreadValues values{trial.info(),   context.name,  context.label, trial.events()[context.event].id,
                      measure.name(), measure.unit()};
  values.notes = measure.notes();
  if (context.matches > 1 && trial.info().call_tree == CallTree::complete) {
    values.notes.push_back(
        fmt::format("This is the sum of {} that end in these names.", counted(context.matches, "context")));
  }
  values.rows = read_rows(measure, context);
  if (options.processors_only)
    std::erase_if(values.rows, [](const ThreadValue& row) { return !row.thread.is_processor(); });
  values.cost = options.cost.value_or(usual_cost(values.rows, context.kind));
  summarise(values);
  values.sorted = options.sorted;
  if (options.sorted) {
    std::stable_sort(values.rows.begin(), values.rows.end(),
                     [](const ThreadValue& one, const ThreadValue& other) {
                       return std::fmax(one.value, -HUGE_VAL) > std::fmax(other.value, -HUGE_VAL);
                     });
  }
  return values;
}

Table thread_values_table(const ThreadValues& values, std::size_t limit) {
  const auto shown_if_any = [&](auto test) { return shown_if(std::ranges::any_of(values.rows, test)); };
  const auto has_calls = [](const ThreadValue& row) { return !std::isnan(row.calls); };
  const auto on_another_host = [&](const ThreadValue& row) {
    return row.thread.host != values.rows.front().thread.host;
  };
  Table table{event_fields({for_programs("thread_id", Style::id),
                            {"thread", "Thread", Style::name},
                            for_programs("rank", Style::id),
                            for_programs("kind"),
                            {"host", "Host", Style::name, shown_if_any(on_another_host)},
                            quantity_field(values, "exclusive", "Exclusive"),
                            quantity_field(values, "inclusive", "Inclusive"),
                            {"calls", "Calls", Style::count, shown_if_any(has_calls)},
                            for_programs("value", Style::number),
                            {"from_mean", "From mean", Style::change},
                            {"bar", values.cost == CostKind::exclusive ? "Exclusive" : "Inclusive",
                             Style::text, Audience::people}}),
              {},
              values.notes};
  for (const ThreadValue& row : values.rows) {
    if (limit > 0 && table.rows.size() == limit) break;
    const Thread& thread = row.thread;
    table.rows.push_back(
        event_row(values, {thread.id, thread.name, thread.rank, std::string(word(thread.kind)),
                           text_or_null(thread.host), row.exclusive, row.inclusive, row.calls, row.value,
                           row.value / values.statistics.mean - 1, bar(row.value / values.statistics.max)}));
  }
  return table;
}

std::vector<HistogramBin> histogram(const ThreadValues& values, std::size_t bins) {
  const double low = values.statistics.min;
  const double high = values.statistics.max;
  if (!std::isfinite(high - low)) return {};
  if (bins == 0)
    bins = std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(values.rows.size())), 5, 30);
  std::vector<HistogramBin> found(high > low ? bins : 1);
  const auto edge = [&](std::size_t index) {
    return std::lerp(low, high, static_cast<double>(index) / static_cast<double>(found.size()));
  };
  for (std::size_t index = 0; index < found.size(); ++index) found[index] = {edge(index), edge(index + 1)};
  for (const ThreadValue& row : values.rows) {
    if (!std::isfinite(row.value)) continue;
    const auto bin = std::partition_point(found.begin(), found.end() - 1,
                                          [&](const HistogramBin& one) { return one.high <= row.value; });
    bin->ranks.push_back(row.thread.rank);
  }
  for (HistogramBin& bin : found) std::sort(bin.ranks.begin(), bin.ranks.end());
  return found;
}

Table histogram_table(const ThreadValues& values, const std::vector<HistogramBin>& bins) {
  Table table{
      event_fields({quantity_field(values, "low",
                                   values.cost == CostKind::exclusive ? "Exclusive from" : "Inclusive from"),
                    quantity_field(values, "high", "To"),
                    {"threads", "Threads", Style::count},
                    {"bar", "Distribution", Style::text, Audience::people},
                    {"ranks", "Ranks", Style::name, Audience::people}}),
      {},
      values.notes};
  std::size_t fullest = 0;
  for (const HistogramBin& bin : bins) fullest = std::max(fullest, bin.ranks.size());
  for (const HistogramBin& bin : bins) {
    std::vector<std::int64_t> ranks = bin.ranks;
    ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
    table.rows.push_back(event_row(
        values,
        {bin.low, bin.high, count_value(bin.ranks.size()),
         bar(static_cast<double>(bin.ranks.size()) / static_cast<double>(fullest)), ranges(ranks, 4)}));
  }
  return table;
}

}  // namespace perfvault
