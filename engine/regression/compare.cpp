#include "engine/regression/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "engine/regression/measured_history.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using BothSides = std::array<Moments, 2>;

/// Over the trials that have the region.
struct RegionMoments {
  BothSides exclusive, inclusive, calls;
  double weight = 0;  // for a metric that does not add up: its shares of the runs
};

/// What is kept of a trial, so that many take little memory.
struct RunFigures {
  double sum = unknown, total = unknown;
  double processors = unknown;  // that share the sum
  double in_regions = 0;        // the known exclusive values together, as they are compared
};

void describe_side(ComparedSide& side, std::string_view name, std::vector<std::string>& notes) {
  const TrialInfo& first = side.trials[0];
  std::set<std::string> experiments{first.experiment_name()};
  std::vector<double> processors;
  for (const TrialInfo& info : side.trials) {
    if (info.application != first.application || info.experiment != first.experiment)
      experiments.insert(info.experiment_name());
    processors.push_back(info.processors ? static_cast<double>(*info.processors) : unknown);
  }
  side.label = side.trials.size() == 1
                   ? first.label()
                   : fmt::format("{} of {}", counted(side.trials.size(), "trial"),
                                 experiments.size() == 1 ? *experiments.begin()
                                                         : counted(experiments.size(), "experiment"));
  const Statistics counts = statistics(processors);
  side.processors = counts.mean;
  if (counts.min < counts.max) {
    notes.push_back(
        fmt::format("Side {} mixes runs on {} to {} processors, which are taken as repeats of one run.", name,
                    counts.min, counts.max));
  }
}

class Comparer {
 public:
  Comparer(StoreReader& reader, const CompareOptions& options)
      : reader_(reader), options_(options), matcher_(reader) {}

  Comparison run(std::vector<TrialInfo> a, std::vector<TrialInfo> b) {
    read_totals(0, std::move(a));
    read_totals(1, std::move(b));
    describe_side(result_.a, "A", result_.notes);
    describe_side(result_.b, "B", result_.notes);
    choose_quantity();
    compare_totals();
    if (!options_.totals_only) {
      compare_regions();
      result_.metadata = metadata_that_differ(reader_, result_.a.trials, result_.b.trials);
    }
    note_unlike_sides();
    return std::move(result_);
  }

 private:
  ComparedSide& side_at(std::size_t side) { return side == 0 ? result_.a : result_.b; }

  void read_totals(std::size_t side, std::vector<TrialInfo> trials) {
    if (trials.empty()) throw NotAvailable("a comparison needs a trial on each side");
    std::vector<TrialId> read;
    for_each_available(reader_, trials, result_.notes, [&](TrialView& view) {
      auto trial = std::make_unique<MeasuredTrial>(reader_, view.info(), options_);
      Measure& measure = trial->measure;
      figures_[side].push_back({measure.sum(), measure.total(), processors_sharing(measure)});
      read.push_back(view.info().id);
      summed_ = summed_ || std::isnan(processors_sharing(measure));
      has_threads_ = has_threads_ || !has_wall_times_only(measure);
      notes_.add(measure.notes(), result_.notes);
      const auto is_same = [&](const auto& kind) { return is_same_metric(kind->measure, measure); };
      if (std::ranges::none_of(kinds_, is_same)) kinds_.push_back(std::move(trial));
    });
    std::ranges::sort(read);
    std::erase_if(trials,
                  [&](const TrialInfo& trial) { return !std::ranges::binary_search(read, trial.id); });
    side_at(side).trials = std::move(trials);
  }

  /// Calls `visit(side, figures, measure)` for each trial, with one open at a time.
  template <class Visit>
  void for_each_trial(Visit visit) {
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t run = 0; run < figures_[side].size(); ++run) {
        MeasuredTrial trial(reader_, side_at(side).trials[run], options_);
        visit(side, figures_[side][run], trial.measure);
      }
    }
  }

  void choose_quantity() {
    const Measure& first = kinds_[0]->measure;
    for (const auto& kind : kinds_) expect_comparable(first, kind->measure, result_.notes);
    notes_.close(result_.notes);
    result_.metric = first.name();
    result_.unit = first.unit();
    result_.additive = first.additive();
    const auto better = options_.higher_is_better ? options_.higher_is_better : is_higher_better(first);
    result_.higher_is_better = better.value_or(false);
    result_.direction_known = better.has_value();
    const bool is_time = first.unit() == "s" && first.additive();
    const bool is_run_time = is_time && (options_.metric.empty() || options_.metric == "time");
    result_.quantity = (is_run_time ? "Time" : first.name()) + (!is_time || !has_threads_ ? ""
                                                                : summed_ ? " summed over threads"
                                                                          : " per processor");
    result_.judged_quantity = is_run_time ? "Run time" : first.name();
    if (summed_) result_.notes.emplace_back("A trial has sums only, so times are sums over all threads.");
    if (!first.additive())
      result_.notes.push_back(
          fmt::format("'{}' does not add up, so neither do its differences. Regions are ranked by change "
                      "times share of the run.",
                      first.name()));
  }

  double divisor(const RunFigures& run) const { return summed_ ? 1 : run.processors; }

  void compare_totals() {
    const auto lacks_total = [](const RunFigures& run) { return !std::isfinite(run.total); };
    const bool by_total =
        std::ranges::none_of(figures_[0], lacks_total) && std::ranges::none_of(figures_[1], lacks_total);
    BothSides total, runtime;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const RunFigures& run : figures_[side]) {
        const double value = result_.additive ? run.sum / divisor(run) : run.total;
        total[side].add(value);
        side_at(side).values.push_back(by_total ? run.total : value);
      }
      for (const TrialInfo& trial : side_at(side).trials) runtime[side].add(trial.runtime_s);
    }
    result_.total = mean_difference(total[0], total[1]);
    result_.runtime_s = mean_difference(runtime[0], runtime[1]);
    result_.judged = mean_difference(result_.a.values, result_.b.values);
    if (!by_total) result_.judged_quantity = result_.quantity;
  }

  std::map<std::size_t, RegionMoments> read_regions() {
    std::map<std::size_t, RegionMoments> regions;
    for_each_trial([&](std::size_t side, RunFigures& run, Measure& measure) {
      for (const MatchedRegion& one : matcher_.profile(measure)) {
        RegionMoments& region = regions[one.function];
        region.exclusive[side].add(one.exclusive / divisor(run));
        region.inclusive[side].add(one.inclusive / divisor(run));
        region.calls[side].add(one.calls);
        if (std::isfinite(one.exclusive)) run.in_regions += one.exclusive / divisor(run);
      }
      if (result_.additive) return;
      Measure time(measure.trial(), "");
      for (const MatchedRegion& one : matcher_.profile(time)) {
        if (regions.contains(one.function)) regions[one.function].weight += one.exclusive / time.sum();
      }
    });
    return regions;
  }

  RegionComparison compare_region(const RegionMoments& region) const {
    const auto with_zeros = [&](const BothSides& sides) {
      const auto size = [&](std::size_t side) {
        return result_.additive ? static_cast<double>(figures_[side].size()) : 0;
      };
      return BothSides{sides[0].padded(size(0)), sides[1].padded(size(1))};
    };
    const auto mean = [](const Moments& values) { return values.count > 0 ? values.mean : unknown; };
    const BothSides exclusive = with_zeros(region.exclusive), inclusive = with_zeros(region.inclusive),
                    calls = with_zeros(region.calls);
    return {std::nullopt,
            "",
            region.exclusive[0].count == 0   ? Presence::added
            : region.exclusive[1].count == 0 ? Presence::vanished
                                             : Presence::both,
            mean_difference(exclusive[0], exclusive[1]),
            mean(inclusive[0]),
            mean(inclusive[1]),
            mean(calls[0]),
            mean(calls[1])};
  }

  /// Where exclusive values are unknown, the inclusive ones still give an order.
  double rank(const RegionComparison& row, double weight) const {
    const double exclusive = row.exclusive.difference();
    const double size = !result_.additive       ? weight * row.exclusive.change()
                        : std::isnan(exclusive) ? row.inclusive_b - row.inclusive_a
                                                : exclusive;
    return std::isnan(size) ? -1 : std::abs(size);
  }

  /// Regions vary together, so the spread of the rest is that of each trial's regions less the shown ones.
  MeanDifference compare_rest(const std::vector<std::size_t>& shown, double mean_a, double mean_b) {
    BothSides rest;
    for_each_trial([&](std::size_t side, RunFigures& run, Measure& measure) {
      double value = run.in_regions;
      for (std::size_t at = 0; figures_[side].size() > 1 && at < shown.size(); ++at) {
        const auto region = matcher_.find(measure, shown[at]);
        if (region && std::isfinite(region->exclusive)) value -= region->exclusive / divisor(run);
      }
      rest[side].add(value);
    });
    rest[0].mean = mean_a;
    rest[1].mean = mean_b;
    return mean_difference(rest[0], rest[1]);
  }

  void compare_regions() {
    struct Ranked {
      double rank, weight;
      std::size_t function;
      RegionComparison row;
    };
    const std::map<std::size_t, RegionMoments> regions = read_regions();
    std::vector<std::size_t> functions;
    functions.reserve(regions.size());
    for (const auto& region : regions) functions.push_back(region.first);
    const auto labels = matcher_.labels(functions);

    std::vector<Ranked> ranked;
    for (const auto& [function, moments] : regions) {
      RegionComparison row = compare_region(moments);
      row.label = labels[ranked.size()];
      ranked.push_back({rank(row, moments.weight), moments.weight, function, std::move(row)});
    }
    std::ranges::sort(ranked, [](const Ranked& a, const Ranked& b) {
      return std::tie(b.rank, b.weight, a.row.label) < std::tie(a.rank, a.weight, b.row.label);
    });

    std::vector<std::size_t> shown;
    std::array<std::size_t, 3> left_out{};
    double rest_a = 0, rest_b = 0;
    for (Ranked& one : ranked) {
      if (options_.limit == 0 || shown.size() < options_.limit) {
        result_.regions.emplace_back(std::move(one.row)).region = matcher_.region(one.function);
        shown.push_back(one.function);
        continue;
      }
      ++left_out[static_cast<std::size_t>(one.row.presence)];
      rest_a += one.row.exclusive.a;
      rest_b += one.row.exclusive.b;
    }
    if (shown.size() == ranked.size()) return;
    const std::string others = counted(ranked.size() - shown.size(), "other region");
    if (result_.additive)
      result_.regions.push_back(
          {.label = "<" + others + ">", .exclusive = compare_rest(shown, rest_a, rest_b)});
    const std::string unmatched = fmt::format(", {} of them new and {} vanished", left_out[1], left_out[2]);
    result_.notes.push_back(fmt::format("{} shows the {}{}.", mention("limit", "0"), others,
                                        left_out[1] + left_out[2] > 0 ? unmatched : ""));
  }

  void note_unlike_sides() {
    if (std::abs(result_.a.processors - result_.b.processors) > 0)
      result_.notes.push_back(fmt::format("A ran on {:g} processors, and B on {:g}.", result_.a.processors,
                                          result_.b.processors));
    std::set<TrialId> of_a;
    for (const TrialInfo& trial : result_.a.trials) of_a.insert(trial.id);
    const auto shared = std::ranges::count_if(
        result_.b.trials, [&](const TrialInfo& trial) { return of_a.contains(trial.id); });
    if (shared > 0)
      result_.notes.push_back(
          fmt::format("The two sides share {}.", counted(static_cast<std::size_t>(shared), "trial")));
  }

  StoreReader& reader_;
  const CompareOptions& options_;
  RegionMatcher matcher_;
  std::array<std::vector<RunFigures>, 2> figures_;
  std::vector<std::unique_ptr<MeasuredTrial>> kinds_;  // the first trial with each metric
  TrialNotes notes_;
  bool summed_ = false, has_threads_ = false;
  Comparison result_;
};

}  // namespace

Comparison compare_repeats(StoreReader& reader, std::vector<TrialInfo> a, std::vector<TrialInfo> b,
                           const CompareOptions& options) {
  return Comparer(reader, options).run(std::move(a), std::move(b));
}

}  // namespace perfvault
