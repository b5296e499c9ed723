#include "engine/regression/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <set>
#include <tuple>

#include "engine/regression/kernel_changes.hpp"
#include "engine/regression/measured_history.hpp"
#include "schema/base/error.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/kernel_names.hpp"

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
  TrialId id{};
  double sum = unknown, total = unknown;
  double processors = unknown;  // that share the sum
  double in_regions = 0;        // the known exclusive values together, as they are compared
};

constexpr std::size_t most_kept_trials = 50;

/// What a side's trials have in common.
class SideSurvey {
 public:
  void add(const TrialInfo& trial) {
    if (processors_.count == 0) first_label_ = trial.label();
    experiments_.insert(trial.experiment_name());
    processors_.add(trial.processors ? static_cast<double>(*trial.processors) : unknown);
    runtime.add(trial.runtime_s);
    const std::int64_t count = trial.processors.value_or(0);
    fewest_ = std::min(fewest_, count);
    if (count >= most_) std::tie(most_, largest) = std::pair(count, trial.id);
  }

  void describe(ComparedSide& side, std::string_view name, std::vector<std::string>& notes) const {
    side.runs = static_cast<std::size_t>(processors_.count);
    side.label = side.runs == 1
                     ? first_label_
                     : fmt::format("{} of {}", counted(side.runs, "trial"),
                                   experiments_.size() == 1 ? *experiments_.begin()
                                                            : counted(experiments_.size(), "experiment"));
    side.processors = processors_.mean;
    if (!(processors_.squares > 0)) return;
    notes.push_back(
        fmt::format("Side {} mixes runs on {} to {} processors, which are taken as repeats of one run.", name,
                    fewest_, most_));
  }

  Moments runtime;
  TrialId largest{};  // of equal ones, the newest

 private:
  std::string first_label_;
  std::set<std::string> experiments_;
  Moments processors_;
  std::int64_t fewest_ = INT64_MAX, most_ = 0;
};

class Comparer {
 public:
  Comparer(StoreReader& reader, const SideIds& sides, const CompareOptions& options)
      : reader_(reader), sides_(sides), options_(options), matcher_(reader) {}

  Comparison run() {
    read_totals(0, sides_.a);
    read_totals(1, sides_.b);
    surveys_[0].describe(result_.a, "A", result_.notes);
    surveys_[1].describe(result_.b, "B", result_.notes);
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
  void read_totals(std::size_t side, const std::vector<TrialId>& ids) {
    std::string first_refusal;
    figures_[side].reserve(ids.size());
    for (const TrialId id : ids) {
      try {
        read_total(side, std::make_unique<MeasuredTrial>(reader_, sides_.info(id), options_));
      } catch (const NotAvailable& reason) {
        if (first_refusal.empty()) first_refusal = reason.what();
        notes_.add({std::string("Left out: ") + reason.what()}, result_.notes);
      }
    }
    if (figures_[side].empty()) throw NotAvailable(first_refusal);
  }

  void read_total(std::size_t side, std::unique_ptr<MeasuredTrial> trial) {
    Measure& measure = trial->measure;
    figures_[side].push_back(
        {trial->view.info().id, measure.sum(), measure.total(), processors_sharing(measure)});
    surveys_[side].add(trial->view.info());
    summed_ = summed_ || std::isnan(processors_sharing(measure));
    has_threads_ = has_threads_ || !has_wall_times_only(measure);
    notes_.add(measure.notes(), result_.notes);
    const auto is_same = [&](const auto& kind) { return is_same_metric(kind->measure, measure); };
    if (std::ranges::none_of(kinds_, is_same)) kinds_.push_back(std::move(trial));
  }

  /// Calls `visit(side, figures, measure)` for each trial, with one open at a time.
  template <class Visit>
  void for_each_trial(Visit visit) {
    for (std::size_t side = 0; side < 2; ++side) {
      for (RunFigures& run : figures_[side]) {
        MeasuredTrial trial(reader_, sides_.info(run.id), options_);
        visit(side, run, trial.measure);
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

  void keep_sample(std::size_t side, const std::vector<double>& values) {
    ComparedSide& kept = side == 0 ? result_.a : result_.b;
    const std::vector<std::size_t> sample = spread_by_value(values, most_kept_trials);
    for (std::size_t run = 0; run < values.size(); ++run) {
      const TrialId id = figures_[side][run].id;
      if (id != surveys_[side].largest && !std::ranges::binary_search(sample, run)) continue;
      kept.trials.push_back(sides_.info(id));
      kept.values.push_back(values[run]);
    }
  }

  void compare_totals() {
    const auto lacks_total = [](const RunFigures& run) { return !std::isfinite(run.total); };
    const bool by_total =
        std::ranges::none_of(figures_[0], lacks_total) && std::ranges::none_of(figures_[1], lacks_total);
    BothSides total, judged;
    for (std::size_t side = 0; side < 2; ++side) {
      std::vector<double> values;
      for (const RunFigures& run : figures_[side]) {
        const double value = result_.additive ? run.sum / divisor(run) : run.total;
        total[side].add(value);
        judged[side].add(values.emplace_back(by_total ? run.total : value));
      }
      keep_sample(side, values);
    }
    result_.total = mean_difference(total[0], total[1]);
    result_.runtime_s = mean_difference(surveys_[0].runtime, surveys_[1].runtime);
    result_.judged = mean_difference(judged[0], judged[1]);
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
    std::vector<TrialId> of_a = sides_.a;
    std::ranges::sort(of_a);
    const auto shared =
        std::ranges::count_if(sides_.b, [&](TrialId id) { return std::ranges::binary_search(of_a, id); });
    if (shared > 0)
      result_.notes.push_back(
          fmt::format("The two sides share {}.", counted(static_cast<std::size_t>(shared), "trial")));
  }

  StoreReader& reader_;
  const SideIds& sides_;
  const CompareOptions& options_;
  RegionMatcher matcher_;
  std::array<std::vector<RunFigures>, 2> figures_;
  std::array<SideSurvey, 2> surveys_;
  std::vector<std::unique_ptr<MeasuredTrial>> kinds_;  // the first trial with each metric
  TrialNotes notes_;
  bool summed_ = false, has_threads_ = false;
  Comparison result_;
};

}  // namespace

Comparison compare_repeats(StoreReader& reader, const SideIds& sides, const CompareOptions& options) {
  Comparison result = Comparer(reader, sides, options).run();
  const auto has_kernels = [&](const ComparedSide& side) {
    return has_kernel_metric(reader, side.trials.back());
  };
  if (options.metric.empty() && !options.totals_only && result.metric != gpu_time_metric &&
      has_kernels(result.a) && has_kernels(result.b)) {
    CompareOptions on_gpu = options;
    on_gpu.metric = gpu_time_metric;
    try {
      result.on_gpu.push_back(Comparer(reader, sides, on_gpu).run());
    } catch (const NotAvailable& reason) {
      result.notes.push_back(fmt::format("The kernels are left out: {}.", reason.what()));
    }
  }
  return result;
}

}  // namespace perfvault
