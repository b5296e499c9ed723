#include "importers/hpctoolkit/profile.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "importers/common/derive_regions.hpp"
#include "importers/hpctoolkit/names.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {
namespace {

constexpr std::size_t threads_per_batch = 128;

Note note_empty_metrics(std::vector<std::string> names) {
  constexpr std::size_t most_named = 8;
  const std::size_t count = names.size();
  if (count > most_named) {
    names.resize(most_named);
    names.push_back(fmt::format("and {} more", count - most_named));
  }
  return {Severity::info, fmt::format("Left out {} with no value anywhere: {}.", counted(count, "metric"),
                                      join(names, ", "))};
}

}  // namespace

void ThreadCosts::add(MetricIndex metric, std::span<const Reading> readings, double rounding) {
  struct Subtree {
    Node node;
    double cost;
  };
  std::vector<Subtree> finished;  // those whose ancestors are still to come
  for (std::size_t index = readings.size(); index-- > 0;) {
    const Reading& reading = readings[index];
    double cost = reading.own;
    for (; !finished.empty() && tree_->contains(reading.node, finished.back().node); finished.pop_back()) {
      cost += finished.back().cost;
    }
    if (reading.own != 0) own_.push_back({metric, reading.node, reading.own});
    const double missing = reading.inclusive - cost;
    const double noise = rounding * std::abs(reading.inclusive);
    if (missing > noise) {
      pruned_.push_back({metric, reading.node, missing});
      cost = reading.inclusive;
    } else if (missing < -noise) {
      ++shortfalls_;
    }
    finished.push_back({reading.node, cost});
  }
}

MetricIndex Profile::add_metric(Metric metric) {
  limits::metrics.check(metrics_.size() + 1);
  metrics_.push_back({std::move(metric)});
  return static_cast<MetricIndex>(metrics_.size() - 1);
}

void Profile::add(MetricIndex metric, EventIndex path, ThreadIndex thread, double value) {
  metrics_[metric].total += value;
  Column& column = metrics_[metric].columns[path];
  if (column.size() > 0 && column.threads.back() == thread) {
    column.exclusive.back() += value;
  } else {
    column.add(thread, value, 0);
  }
}

void Profile::add_threads(std::size_t count, const std::function<void(std::size_t, ThreadCosts&)>& read) {
  for (std::size_t first = 0; first < count; first += threads_per_batch) {
    std::vector<ThreadCosts> batch(std::min(threads_per_batch, count - first), ThreadCosts(tree_));
    parallel_for(batch.size(), [&](std::size_t index) { read(first + index, batch[index]); });
    for (const ThreadCosts& costs : batch) {
      for (const auto& cost : costs.own_) add(cost.metric, tree_.path(cost.node), costs.thread, cost.value);
      for (const auto& cost : costs.pruned_)
        add(cost.metric, tree_.pruned(cost.node), costs.thread, cost.value);
      pruned_ += costs.pruned_.size();
      shortfalls_ += costs.shortfalls_;
    }
  }
}

void Profile::note_repairs(Trial& trial) const {
  if (pruned_ > 0) {
    trial.notes.push_back({Severity::info,
                           "hpcprof pruned the call tree: the cost of what it removed is kept as <pruned>, "
                           "under the context that held it."});
  }
  if (shortfalls_ > 0) {
    trial.notes.push_back(
        {Severity::warning, fmt::format("The source has {} below the sum of the parts; the parts were kept.",
                                        counted(shortfalls_, "inclusive value"))});
  }
}

void Profile::release(Trial& trial) {
  const std::vector<EventIndex> numbers = tree_.release(trial.events);
  trial.call_tree = CallTree::complete;
  std::stable_sort(metrics_.begin(), metrics_.end(), [](const Values& one, const Values& other) {
    return comes_first(one.metric, other.metric);
  });
  std::vector<std::string> empty;
  for (Values& values : metrics_) {
    if (values.columns.empty()) {
      empty.push_back(values.metric.name);
      continue;
    }
    MetricValues& kept = trial.metrics.emplace_back(MetricValues{std::move(values.metric), {}});
    for (auto& [path, column] : values.columns) kept.cells.emplace(numbers[path], std::move(column));
  }
  if (!empty.empty()) trial.notes.push_back(note_empty_metrics(std::move(empty)));
  note_repairs(trial);
  metrics_.clear();
}

void complete_profile(Trial& trial) {
  trial.importer_version = 2;
  // HPCToolkit accumulates every metric along the tree, even one whose sum over threads means nothing.
  std::vector<bool> additive;
  for (MetricValues& values : trial.metrics) {
    additive.push_back(std::exchange(values.metric.additive, true));
    derive_inclusive_paths(trial, values.cells);
  }
  derive_regions(trial);
  for (std::size_t index = 0; index < additive.size(); ++index) {
    trial.metrics[index].metric.additive = additive[index];
  }
  if (trial.metrics.empty()) {
    trial.notes.push_back({Severity::warning, "The database holds a call tree, but no measured values."});
  }
}

}  // namespace perfvault::hpctoolkit
