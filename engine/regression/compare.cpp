#include "engine/regression/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "engine/regression/measured_history.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

using Side = std::vector<std::unique_ptr<MeasuredTrial>>;
using Samples = std::array<std::vector<double>, 2>;  // a value a trial, for each side

struct RegionSamples {
  Samples exclusive, inclusive, calls;
  double weight = 0;  // for a metric that does not add up: its shares of the runs
};

MeanDifference difference_of(const Samples& samples) { return mean_difference(samples[0], samples[1]); }

ComparedSide describe_side(const Side& side, std::string_view name, std::vector<std::string>& notes) {
  ComparedSide described;
  std::set<std::string> experiments;
  std::vector<double> processors;
  for (const auto& trial : side) {
    const TrialInfo& info = described.trials.emplace_back(trial->view.info());
    experiments.insert(info.experiment_name());
    processors.push_back(info.processors ? static_cast<double>(*info.processors) : unknown);
  }
  described.label = side.size() == 1
                        ? described.trials[0].label()
                        : fmt::format("{} of {}", counted(side.size(), "trial"),
                                      experiments.size() == 1 ? *experiments.begin()
                                                              : counted(experiments.size(), "experiment"));
  const Statistics counts = statistics(processors);
  described.processors = counts.mean;
  if (counts.min < counts.max) {
    notes.push_back(
        fmt::format("Side {} mixes runs on {} to {} processors, which are taken as repeats of one run.", name,
                    counts.min, counts.max));
  }
  return described;
}

class Comparer {
 public:
  Comparer(StoreReader& reader, const CompareOptions& options)
      : reader_(reader), options_(options), matcher_(reader) {}

  Comparison run(const std::vector<TrialInfo>& a, const std::vector<TrialInfo>& b) {
    sides_ = {open(a), open(b)};
    result_.a = describe_side(sides_[0], "A", result_.notes);
    result_.b = describe_side(sides_[1], "B", result_.notes);
    choose_quantity();
    compare_totals();
    compare_regions();
    result_.circumstances = differing_circumstances(reader_, result_.a.trials, result_.b.trials);
    note_unlike_sides();
    return std::move(result_);
  }

 private:
  Side open(const std::vector<TrialInfo>& trials) {
    if (trials.empty()) throw NotAvailable("a comparison needs a trial on each side");
    Side side;
    for_each_available(reader_, trials, result_.notes, [&](TrialView& trial) {
      side.push_back(std::make_unique<MeasuredTrial>(reader_, trial.info(), options_.metric));
      add_notes(result_.notes, side.back()->measure.notes());
    });
    return side;
  }

  template <class Read>
  Samples sample(Read read) {
    Samples samples;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const auto& trial : sides_[side]) samples[side].push_back(read(trial->measure));
    }
    return samples;
  }

  void expect_comparable(const Measure& first, const Measure& other) {
    if (!are_comparable(first, other)) {
      throw NotAvailable(
          fmt::format("{} has {} ({}) and {} has {} ({}), which cannot be compared; choose a metric that "
                      "both have with --metric",
                      first.trial().info().label(), first.name(), first.unit(), other.trial().info().label(),
                      other.name(), other.unit()));
    }
    if (lower_case(first.name()) != lower_case(other.name()))
      add_notes(result_.notes,
                {fmt::format("Time is {} in some trials and {} in others.", first.name(), other.name())});
  }

  void choose_quantity() {
    const Measure& first = sides_[0][0]->measure;
    for (const Side& side : sides_) {
      for (const auto& trial : side) {
        expect_comparable(first, trial->measure);
        summed_ = summed_ || std::isnan(processors_sharing(trial->measure));
      }
    }
    result_.metric = first.name();
    result_.unit = first.unit();
    result_.additive = first.additive();
    result_.higher_is_better = options_.higher_is_better.value_or(is_higher_better(first));
    const bool is_time = first.unit() == "s" && first.additive();
    const bool is_run_time = is_time && (options_.metric.empty() || options_.metric == "time");
    result_.quantity = (is_run_time ? "Time" : first.name()) + (!is_time  ? ""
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

  double divisor(const Measure& measure) const { return summed_ ? 1 : processors_sharing(measure); }

  void compare_totals() {
    result_.total = difference_of(sample([&](Measure& measure) {
      return measure.additive() ? measure.sum() / divisor(measure) : measure.total();
    }));
    result_.runtime_s =
        difference_of(sample([](Measure& measure) { return measure.trial().info().runtime_s; }));
    result_.judged = difference_of(sample([](Measure& measure) { return measure.total(); }));
    if (!std::isnan(result_.judged.difference())) return;
    result_.judged = result_.total;
    result_.judged_quantity = result_.quantity;
  }

  std::map<std::size_t, RegionSamples> sample_regions() {
    std::map<std::size_t, RegionSamples> regions;
    for (std::size_t side = 0; side < 2; ++side) {
      for (std::size_t run = 0; run < sides_[side].size(); ++run) {
        Measure& measure = sides_[side][run]->measure;
        const auto put = [&](Samples& samples, double value) {
          if (result_.additive) samples[side].resize(run);
          samples[side].push_back(value);
        };
        for (const MatchedRegion& one : matcher_.profile(measure)) {
          RegionSamples& region = regions[one.function];
          put(region.exclusive, one.exclusive / divisor(measure));
          put(region.inclusive, one.inclusive / divisor(measure));
          put(region.calls, one.calls);
        }
        if (result_.additive) continue;
        Measure time(measure.trial(), "");
        for (const MatchedRegion& one : matcher_.profile(time)) {
          if (regions.contains(one.function)) regions[one.function].weight += one.exclusive / time.sum();
        }
      }
    }
    return regions;
  }

  RegionComparison compare_region(RegionSamples& samples) const {
    const Presence presence = samples.exclusive[0].empty()   ? Presence::added
                              : samples.exclusive[1].empty() ? Presence::vanished
                                                             : Presence::both;
    for (Samples* values : {&samples.exclusive, &samples.inclusive, &samples.calls}) {
      for (std::size_t side = 0; result_.additive && side < 2; ++side)
        (*values)[side].resize(sides_[side].size());
    }
    const auto mean = [](const std::vector<double>& values) { return statistics(values).mean; };
    return {std::nullopt,
            "",
            presence,
            difference_of(samples.exclusive),
            mean(samples.inclusive[0]),
            mean(samples.inclusive[1]),
            mean(samples.calls[0]),
            mean(samples.calls[1])};
  }

  /// Where exclusive values are unknown, the inclusive ones still give an order.
  double rank(const RegionComparison& row, double weight) const {
    const double exclusive = row.exclusive.difference();
    const double size = !result_.additive       ? weight * row.exclusive.change()
                        : std::isnan(exclusive) ? row.inclusive_b - row.inclusive_a
                                                : exclusive;
    return std::isnan(size) ? -1 : std::abs(size);
  }

  void compare_regions() {
    struct Ranked {
      double rank;
      RegionComparison row;
      const RegionSamples* samples;
    };
    std::map<std::size_t, RegionSamples> regions = sample_regions();
    std::vector<std::size_t> functions;
    functions.reserve(regions.size());
    for (const auto& region : regions) functions.push_back(region.first);
    const auto labels = matcher_.labels(functions);

    std::vector<Ranked> ranked;
    for (auto& [function, samples] : regions) {
      RegionComparison row = compare_region(samples);
      row.region = matcher_.region(function);
      row.label = labels[ranked.size()];
      ranked.push_back({rank(row, samples.weight), std::move(row), &samples});
    }
    std::ranges::sort(ranked, [](const Ranked& a, const Ranked& b) {
      return std::tie(b.rank, b.samples->weight, a.row.label) <
             std::tie(a.rank, a.samples->weight, b.row.label);
    });

    const std::size_t shown = options_.limit == 0 ? ranked.size() : std::min(options_.limit, ranked.size());
    Samples rest{std::vector<double>(sides_[0].size()), std::vector<double>(sides_[1].size())};
    std::array<std::size_t, 3> left_out{};
    for (Ranked& one : ranked) {
      if (result_.regions.size() < shown) {
        result_.regions.push_back(std::move(one.row));
        continue;
      }
      ++left_out[static_cast<std::size_t>(one.row.presence)];
      for (std::size_t side = 0; result_.additive && side < 2; ++side)
        std::ranges::transform(rest[side], one.samples->exclusive[side], rest[side].begin(), std::plus{});
    }
    if (shown == ranked.size()) return;
    const std::string others = counted(ranked.size() - shown, "other region");
    if (result_.additive)
      result_.regions.push_back({.label = "<" + others + ">", .exclusive = difference_of(rest)});
    const std::string unmatched = fmt::format(", {} of them new and {} vanished", left_out[1], left_out[2]);
    result_.notes.push_back(
        fmt::format("--limit 0 shows the {}{}.", others, left_out[1] + left_out[2] > 0 ? unmatched : ""));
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
  std::array<Side, 2> sides_;
  bool summed_ = false;
  Comparison result_;
};

}  // namespace

Comparison compare(StoreReader& reader, const std::vector<TrialInfo>& a, const std::vector<TrialInfo>& b,
                   const CompareOptions& options) {
  return Comparer(reader, options).run(a, b);
}

Verdict judge_comparison(const Comparison& comparison, double limit) {
  const MeanDifference& judged = comparison.judged;
  if (std::isnan(judged.difference()))
    throw NotAvailable(fmt::format("--fail-above has nothing to judge: a trial's total of {} is unknown",
                                   comparison.metric));
  const double worsening = judged.change() * (comparison.higher_is_better ? -1 : 1);
  const bool over = is_over(worsening, limit);
  const bool noise = judged.p_value / 2 > 0.05;  // false without repeats, where it is unknown
  const std::string_view conclusion = !over   ? "within the limit of"
                                      : noise ? "within the noise of the repeats, though over the limit of"
                                              : "over the limit of";
  return {over && !noise,
          {fmt::format("{}{} in B is {}, {} in A ({}): {} {:g}%.", comparison.judged_quantity,
                       comparison.higher_is_better ? " (higher is better)" : "",
                       with_unit(judged.b, comparison.unit), worse_or_better(worsening),
                       with_unit(judged.a, comparison.unit), conclusion, limit * 100)}};
}

}  // namespace perfvault
