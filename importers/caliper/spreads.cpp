#include "importers/caliper/spreads.hpp"

#include <algorithm>
#include <cmath>

#include "schema/limits.hpp"

namespace perfvault::caliper {
namespace {

/// The statistics over ranks that stand beside one sum.
class Beside {
 public:
  Beside(const Records& records, const Series& sum) : sum_(sum) {
    const std::string& name = sum.attribute.name;
    if (!name.starts_with("sum#") && !name.starts_with("avg.sum#")) return;
    const std::string_view rest = std::string_view(name).substr(name.find('#'));
    for (const Series& series : records.series()) {
      const std::string_view other = series.attribute.name;
      if (series.attribute.role != Role::over_ranks || !other.ends_with(rest)) continue;
      by_step_.emplace(other.substr(0, other.size() - rest.size()), &series);
    }
  }

  /// Unknown where several records share the place, since their extremes may be of different ranks.
  double operator()(std::string_view step, const Place& place) const {
    const auto series = by_step_.find(step);
    if (series == by_step_.end()) return unknown;
    const auto found = series->second->tallies.find(place);
    return found != series->second->tallies.end() && found->second.records == 1 ? found->second.sum : unknown;
  }

  /// A mean is over the ranks that have the path. Six decimals or six digits must be enough to tell them.
  std::optional<std::int64_t> ranks(const Place& place) const {
    double count = (*this)("avg.count", place);
    if (const double mean = (*this)("avg", place); std::isnan(count) && mean > 0) {
      const double ratio = sum_.tallies.at(place).sum / mean;
      if (ratio * std::max(1e-6 / mean, 1e-5) < 0.5) count = std::round(ratio);
    }
    if (!(count >= 1 && count <= static_cast<double>(limits::threads.most))) return std::nullopt;
    return static_cast<std::int64_t>(count);
  }

 private:
  const Series& sum_;
  std::map<std::string_view, const Series*> by_step_;
};

RankSpread::Range only(double value) { return {value, value, value}; }

/// Maxima of several paths do not add up, so only a region with one path has a spread.
void spread_to_regions(const Trial& trial, MetricValues& values) {
  std::map<EventIndex, std::vector<EventIndex>> paths_of;
  std::vector<bool> has_children(trial.events.size());
  for (const auto& entry : values.cells) {
    const Event& event = trial.events[entry.first];
    if (event.kind != EventKind::path) continue;
    paths_of[event.region].push_back(entry.first);
    if (event.parent != no_event) has_children[event.parent] = true;
  }
  for (auto& [path, spread] : values.spreads) {
    if (!has_children[path] && !std::isnan(spread.inclusive.max)) spread.exclusive = spread.inclusive;
  }
  for (const auto& [region, paths] : paths_of) {
    const auto spread = values.spreads.find(paths.front());
    if (paths.size() == 1 && spread != values.spreads.end()) values.spreads.emplace(region, spread->second);
  }
}

}  // namespace

std::optional<std::int64_t> ranks_in_means(const Records& records) {
  std::optional<std::int64_t> most;
  for (const Series& series : records.series()) {
    if (series.attribute.role != Role::time || series.tallies.empty()) continue;
    const Beside beside(records, series);
    for (const auto& entry : series.tallies) most = std::max(most, beside.ranks(entry.first));
    if (most) break;
  }
  return most;
}

void add_spreads(const Trial& trial, MetricValues& values, const Records& records,
                 std::span<const Series* const> sums, const std::function<double(const Series&)>& scale_of,
                 const std::function<EventIndex(const Place&)>& event_of) {
  if (trial.ranks == 1) {
    for (const auto& [event, column] : values.cells)
      values.spreads[event] = {1, only(column.exclusive[0]), only(column.inclusive[0])};
    return;
  }
  for (const Series* sum : sums) {
    const Beside beside(records, *sum);
    const double scale = scale_of(*sum);
    std::map<PathIndex, std::size_t> places;
    for (const auto& entry : sum->tallies) ++places[entry.first.path];
    for (const auto& [place, tally] : sum->tallies) {
      const RankSpread::Range range{beside("min", place) * scale, beside("avg", place) * scale,
                                    beside("max", place) * scale};
      if (places[place.path] > 1 || place.gpu_work != no_name || std::isnan(range.max)) continue;
      RankSpread& spread = values.spreads[event_of(place)];
      (sum->attribute.is_inclusive ? spread.inclusive : spread.exclusive) = range;
      if (!spread.ranks) spread.ranks = beside.ranks(place);
    }
  }
  spread_to_regions(trial, values);
}

void set_run_time(Trial& trial, MetricValues& time) {
  double total = 0, top_sum = 0, top_max = unknown, any_max = unknown;
  for (const auto& [event, column] : time.cells) {
    if (trial.events[event].kind != EventKind::path || trial.events[event].parent != no_event) continue;
    const auto spread = time.spreads.find(event);
    const double max = spread != time.spreads.end() ? spread->second.inclusive.max : unknown;
    total += column.inclusive[0];
    any_max = std::fmax(any_max, max);
    if (column.inclusive[0] > top_sum) {
      top_sum = column.inclusive[0];
      top_max = max;
    }
  }
  constexpr double nearly_all = 0.99;
  if (trial.ranks == 1) {
    time.total_max = total;
  } else if (top_sum >= nearly_all * total && top_max > 0) {
    time.total_max = top_max;
  } else if (trial.ranks) {
    time.total_max = std::fmax(any_max, total / static_cast<double>(*trial.ranks));
    trial.notes.push_back({Severity::info,
                           "No one region gives the slowest rank's time, so the run time is a lower bound: "
                           "the ranks' mean, or a top region's maximum if that is more."});
  }
}

}  // namespace perfvault::caliper
