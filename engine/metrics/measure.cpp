#include "engine/metrics/measure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/focus/focused_profile.hpp"
#include "engine/metrics/metric_expression.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

const StoredMetric* find_plain(TrialView& trial, std::string_view name) {
  if (name.empty() || name == "time") return find_time(trial);
  for (const StoredMetric& metric : trial.metrics()) {
    if (metric.name == name) return &metric;
  }
  for (const StoredMetric& metric : trial.metrics()) {
    if (lower_case(metric.name) == lower_case(name)) return &metric;
  }
  return lower_case(name) == "time" ? find_time(trial) : nullptr;
}

/// Cycles are the nearest thing to time, and nearer than the little of a run that a GPU's clock sees.
const StoredMetric* find_default(TrialView& trial) {
  if (const auto* time = find_time(trial)) return time;
  if (const auto* cycles = find_counter(trial, HardwareCount::cycles)) return cycles;
  for (const StoredMetric& metric : trial.metrics()) {
    if (metric.clock != Clock::none) return &metric;
  }
  return trial.metrics().empty() ? nullptr : &trial.metrics().front();
}

void to_unit(std::vector<double>& values, const Metric& metric) {
  if (metric.stored_per_unit == 1) return;
  for (double& value : values) value /= metric.stored_per_unit;
}

double sum_of(const StoredMetric& metric) {
  return (metric.additive ? metric.total_sum : metric.total_max) / metric.stored_per_unit;
}

std::unique_ptr<MetricExpression> expression_of(TrialView& trial, std::string_view metric) {
  try {
    return std::make_unique<MetricExpression>(trial, metric);
  } catch (const NotAvailable&) {
    if (!trial.focus().has_window()) throw;
    throw NotAvailable(
        fmt::format("a trace records time and no other metric, so a window has no '{}'; leave out {}", metric,
                    mention("metric")));
  }
}

bool is_time(const StoredMetric* metric) { return metric->unit == "s"; }
double absent_value(const StoredMetric* metric) { return metric->additive ? 0 : unknown; }

}  // namespace

Measure::Measure(TrialView& trial, std::string_view metric) : trial_(trial) {
  FocusedProfile* focused = trial.focused();
  metric = trim(metric);
  if (const StoredMetric* plain = metric.empty() ? find_default(trial) : find_plain(trial, metric)) {
    inputs_ = {plain};
    name_ = plain->name;
    unit_ = plain->unit;
    additive_ = plain->additive;
    if (metric.empty() && plain != find_time(trial)) {
      notes_.push_back(
          fmt::format("The metric is {}, as no wall or CPU time was measured; {} chooses another.", name_,
                      mention("metric")));
    }
  } else {
    expression_ = expression_of(trial, metric.empty() ? "time" : metric);
    inputs_ = expression_->inputs();
    name_ = metric;
    unit_ = expression_->unit();
    additive_ = expression_->additive();
    if (unit_ == "FLOP/s" && inputs_[0]->name != "PAPI_FP_OPS") {
      notes_.push_back(fmt::format("FLOP/s rest on {}, which may miss some operations.", inputs_[0]->name));
    }
  }
  for (const StoredMetric* input : inputs_) {
    trial.fill_totals(*input);
    if (focused != nullptr) {
      add_notes(notes_, focused->summary(*input).notes);
      knows_callees_ = knows_callees_ && focused->summary(*input).knows_callees;
    }
    sums_only_ = sums_only_ || input->sums_only;
    if (input->additive && input->irregular_values == 0 && std::isnan(input->total_sum)) {
      notes_.push_back(fmt::format("{} has no exclusive values of {}, and so no totals.",
                                   trial.info().label(), input->name));
    }
    if (input->irregular_values == 0) continue;
    notes_.push_back(fmt::format("In {}, {}", trial.info().label(),
                                 irregular_values_note(input->name, input->irregular_values)));
  }
}

Measure::~Measure() = default;

void Measure::require_additive(std::string_view analysis) const {
  if (additive_) return;
  throw NotAvailable(
      fmt::format("{} is not available for '{}', which does not add up; choose a time or a count with {}",
                  analysis, name_, mention("metric")));
}

void Measure::require_threads(std::string_view analysis) const {
  if (!sums_only_) return;
  throw NotAvailable(fmt::format("{} is not available for {}: it has sums only, and no values by thread",
                                 analysis, trial_.info().label()));
}

void Measure::require_callees(std::string_view analysis) const {
  if (knows_callees_) return;
  throw NotAvailable(fmt::format(
      "{} is not available {}: {} has no call paths there, so nothing says how much of that time was "
      "communication or waiting; {} gives each thread's total",
      analysis, trial_.focus().phrase(), trial_.info().label(), mention_command("threads")));
}

double Measure::combine(std::span<const double> values) {
  return expression_ ? expression_->evaluate(values) : values[0];
}

double Measure::sum() {
  std::vector<double> sums;
  for (const StoredMetric* input : inputs_) sums.push_back(sum_of(*input));
  return combine(sums);
}

double Measure::total() {
  if (expression_ && additive_ && std::all_of(inputs_.begin(), inputs_.end(), is_time)) {
    return sums_only_ ? unknown : statistics(thread_totals()).max;
  }
  std::vector<double> figures;
  for (const StoredMetric* input : inputs_) {
    const bool of_the_run = is_time(input) && (!expression_ || expression_->uses_tag());
    figures.push_back(of_the_run ? input->total_max / input->stored_per_unit : sum_of(*input));
  }
  return combine(figures);
}

std::vector<double> Measure::thread_totals() {
  if (sums_only_) return {sum()};
  std::vector<std::vector<double>> totals;
  for (const StoredMetric* input : inputs_) {
    to_unit(totals.emplace_back(trial_.thread_totals(*input)), *input);
  }
  std::vector<double> values(inputs_.size());
  for (std::size_t thread = 0; expression_ && thread < totals[0].size(); ++thread) {
    for (std::size_t input = 0; input < values.size(); ++input) values[input] = totals[input][thread];
    totals[0][thread] = combine(values);
  }
  return std::move(totals[0]);
}

void Measure::scan(EventKind kind, const ColumnVisitor& visit, const std::vector<EventIndex>* wanted) {
  if (expression_) return scan_expression(kind, visit, wanted);
  Column scaled;
  const auto visit_scaled = [&](EventIndex event, const Column& column) {
    scaled = column;
    to_unit(scaled.exclusive, *inputs_[0]);
    to_unit(scaled.inclusive, *inputs_[0]);
    visit(event, scaled);
  };
  trial_.scan(*inputs_[0], kind, visit_scaled, wanted);
}

void Measure::scan_expression(EventKind kind, const ColumnVisitor& visit,
                              const std::vector<EventIndex>* wanted) {
  std::map<EventIndex, std::vector<Column>> columns;
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const auto keep = [&](EventIndex event, const Column& stored) {
      Column& column = columns.try_emplace(event, inputs_.size()).first->second[input] = stored;
      to_unit(column.exclusive, *inputs_[input]);
      to_unit(column.inclusive, *inputs_[input]);
      if (!sums_only_) return;
      std::fill(column.threads.begin(), column.threads.end(), whole_trial);
      sort_and_merge(column);
    };
    trial_.scan(*inputs_[input], kind, keep, wanted);
  }

  std::vector<double> exclusive(inputs_.size()), inclusive(inputs_.size());
  for (const auto& [event, parts] : columns) {
    std::vector<ThreadIndex> threads;
    for (const Column& part : parts) threads.insert(threads.end(), part.threads.begin(), part.threads.end());
    std::sort(threads.begin(), threads.end());
    threads.erase(std::unique(threads.begin(), threads.end()), threads.end());

    Column result;
    std::vector<std::size_t> next(parts.size());
    for (const ThreadIndex thread : threads) {
      for (std::size_t input = 0; input < parts.size(); ++input) {
        std::size_t& cell = next[input];
        const bool present = cell < parts[input].size() && parts[input].threads[cell] == thread;
        exclusive[input] = present ? parts[input].exclusive[cell] : absent_value(inputs_[input]);
        inclusive[input] = present ? parts[input].inclusive[cell++] : absent_value(inputs_[input]);
      }
      result.add(thread, combine(exclusive), combine(inclusive));
    }
    visit(event, result);
  }
}

Column Measure::column(EventIndex event) {
  Column found;
  const std::vector<EventIndex> wanted{event};
  scan(
      trial_.events().at(event).kind, [&](EventIndex, const Column& column) { found = column; }, &wanted);
  return found;
}

RegionSummary Measure::summary_of(const RegionStatistics& stored, const StoredMetric& metric) const {
  const TrialInfo& info = trial_.info();
  const auto population = metric.additive && !metric.sums_only ? info.threads
                          : metric.additive && !info.threads   ? info.ranks
                                                               : stored.threads_present;
  const auto in_unit = [&](Statistics values) {
    for (double* value : {&values.sum, &values.min, &values.max, &values.stddev})
      *value /= metric.stored_per_unit;
    values.mean = population ? values.sum / static_cast<double>(*population) : unknown;
    if (!metric.additive) values.sum = unknown;
    return values;
  };
  const auto one_figure = [&](const Statistics& values) {
    return (metric.additive || metric.sums_only ? values.sum : values.max) / metric.stored_per_unit;
  };
  return {nullptr,
          stored.threads_present,
          stored.calls,
          one_figure(stored.exclusive),
          one_figure(stored.inclusive),
          in_unit(stored.exclusive),
          in_unit(stored.inclusive)};
}

std::vector<RegionSummary> Measure::regions() {
  std::map<std::int64_t, RegionSummary> by_id;
  for (const StoredMetric* input : inputs_) {
    for (const auto& stored : trial_.region_statistics(*input)) {
      if (by_id.contains(stored.event)) continue;
      by_id[stored.event] =
          expression_ ? *regions_together(std::span(&stored.event, 1)) : summary_of(stored, *input);
    }
  }
  if (expression_ && additive_ && !sums_only_) {
    scan(EventKind::region, [&](EventIndex event, const Column& column) {
      RegionSummary& summary = by_id[trial_.events()[event].id];
      summary.threads_present = static_cast<std::int64_t>(column.size());
      summary.exclusive_statistics = statistics(column.exclusive, trial_.info().thread_count());
      summary.inclusive_statistics = statistics(column.inclusive, trial_.info().thread_count());
    });
  }
  std::vector<RegionSummary> summaries;
  naming_damage(trial_.info(), [&] {
    for (const auto& [id, summary] : by_id) summaries.emplace_back(summary).region = &trial_.region(id);
  });
  return summaries;
}

std::optional<RegionSummary> Measure::regions_together(std::span<const std::int64_t> event_ids) {
  std::optional<RegionSummary> together;
  std::vector<double> exclusive, inclusive;
  for (const StoredMetric* input : inputs_) {
    RegionSummary sum{.calls = 0, .exclusive = absent_value(input), .inclusive = absent_value(input)};
    const auto add = [&](double& to, double value) {
      to = input->additive ? to + value : std::fmax(to, value);
    };
    for (const std::int64_t id : event_ids) {
      const auto stored = trial_.region_statistics(*input, id);
      if (!stored) continue;
      const RegionSummary one = summary_of(*stored, *input);
      sum.threads_present = std::max(sum.threads_present, one.threads_present);
      sum.calls += one.calls;
      add(sum.exclusive, one.exclusive);
      add(sum.inclusive, one.inclusive);
      if (!together || together->threads_present <= sum.threads_present) together = sum;
    }
    exclusive.push_back(sum.exclusive);
    inclusive.push_back(sum.inclusive);
  }
  if (together) {
    together->exclusive = combine(exclusive);
    together->inclusive = combine(inclusive);
  }
  return together;
}

std::vector<TrialInfo> focus_trials(StoreReader& reader, std::vector<TrialInfo> trials,
                                    const std::shared_ptr<Focus>& focus) {
  if (!focus) return trials;
  for (TrialInfo& trial : trials) {
    trial = with_focus(std::move(trial), focus);
    try {
      TrialView view(reader, trial);
      trial.runtime_s = Measure(view, "time").total();
    } catch (const NotAvailable&) {
      continue;  // the analysis meets the same, and says so
    }
  }
  return trials;
}

}  // namespace perfvault
