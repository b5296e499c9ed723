// What a report shows of a single trial.
#include <algorithm>
#include <cmath>

#include "engine/processors.hpp"
#include "engine/report_parts.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double least_imbalance_share = 0.005;
constexpr double least_context_share = 0.0005;
/// With less under its roots, a call tree would only repeat the top regions.
constexpr double least_called_share = 0.1;

void omit_small_regions(Top& profile) {
  if (profile.rows.empty() || profile.rows.front().share < least_region_share) return;
  std::erase_if(profile.rows, [](const TopRow& row) { return std::abs(row.share) < least_region_share; });
}

void omit_even_regions(TrialRegionImbalance& trial, double sum) {
  const double least = std::fmax(0.0, least_imbalance_share * sum / static_cast<double>(trial.threads));
  std::erase_if(trial.regions, [&](const UnevenRegion& region) { return !(region.imbalance() > least); });
}

/// Where rows include their callees, a chain of callers would repeat one imbalance.
void omit_mere_callers(TrialRegionImbalance& trial) {
  constexpr double nearly_all = 0.9;
  const std::vector<UnevenRegion> all = trial.regions;
  std::erase_if(trial.regions, [&](const UnevenRegion& caller) {
    return caller.is_inclusive && std::ranges::any_of(all, [&](const UnevenRegion& callee) {
             return callee.path.starts_with(caller.path + " => ") &&
                    callee.imbalance() >= nearly_all * caller.imbalance();
           });
  });
  trial.regions.resize(std::min(trial.regions.size(), shared_regions));
}

/// Leaves out the ratios, and then the regions, that have no value at all.
void omit_unknown_ratios(CounterProfile& profile) {
  std::erase_if(profile.ratios, [](const CounterProfile::Ratio& ratio) {
    return std::ranges::none_of(ratio.values, [](double value) { return std::isfinite(value); });
  });
  for (std::size_t row = profile.regions.size(); row-- > 0;) {
    const auto is_known = [&](const CounterProfile::Ratio& ratio) {
      return std::isfinite(ratio.values[row]);
    };
    if (std::ranges::any_of(profile.ratios, is_known)) continue;
    const auto at = static_cast<std::ptrdiff_t>(row);
    profile.regions.erase(profile.regions.begin() + at);
    profile.shares.erase(profile.shares.begin() + at);
    for (CounterProfile::Ratio& ratio : profile.ratios) ratio.values.erase(ratio.values.begin() + at);
  }
}

class FeaturedGatherer : ReportPart {
 public:
  explicit FeaturedGatherer(const ReportPart& part) : ReportPart(part) {}

  FeaturedTrial details_of(const TrialInfo& info) {
    TrialView trial(reader_, info);
    FeaturedTrial details{info};
    if (shows(Section::trials)) details.facts = whole_run_facts(info);
    if (!options_.focus.empty()) warn_of_focus(trial);
    if (info.has_trace) gather_trace(trial, details);
    gather_top(trial, details);
    if (!details.top) return details;
    if (shows(Section::tree) && info.call_tree != CallTree::none) gather_tree(trial, details);
    // A task runtime gives work to whoever is free, so an uneven task is no fault.
    if (info.processors > 1 && !details.task_timeline) gather_balance(trial, *details.top, details);
    if (!shows(Section::counters)) return details;
    CounterProfile counters =
        attempt("Counters", [&] { return counter_profile(trial, *details.top); }).value_or(CounterProfile());
    omit_unknown_ratios(counters);
    if (!counters.ratios.empty()) details.counters = std::move(counters);
    return details;
  }

 private:
  std::vector<Fact> whole_run_facts(TrialInfo info) {
    info.focus.reset();
    TrialView whole(reader_, std::move(info));
    return facts_of(whole);
  }

  /// What can and cannot be known in it. That there is one, the title says.
  void warn_of_focus(TrialView& trial) {
    const Measure measure(trial, options_.metric);
    for (const std::string& note : measure.notes()) {
      if (!note.starts_with("Only the time ")) add_notes(results_.warnings, {note});
    }
  }

  /// PAPI 6 does not record how regions nest, so it has inclusive values alone.
  void gather_top(TrialView& trial, FeaturedTrial& details) {
    for (const TopOrder order : {TopOrder::usual, TopOrder::inclusive}) {
      auto profile = attempt("Regions", [&] { return top(trial, {options_, order, top_regions, true}); });
      if (!profile) return;
      std::erase_if(profile->rows, [&](const TopRow& row) {
        return !std::isfinite(order == TopOrder::usual ? row.values.exclusive : row.values.inclusive);
      });
      if (profile->rows.empty()) continue;
      omit_small_regions(*profile);
      details.top = std::move(profile);
      details.top_order = order;
      return;
    }
  }

  void gather_tree(TrialView& trial, FeaturedTrial& details) {
    // Helper threads that sleep throughout would often be the hot path.
    const bool processors_only = !Measure(trial, options_.metric).sums_only();
    const auto tree = attempt("Call tree", [&] {
      return top_down(trial, {options_, Detail::frames, processors_only});
    });
    if (!tree) return;
    CostTree shown = pruned(*tree, least_context_share);
    double called = 0;
    for (const CostNode& node : shown.nodes) called += node.depth == 1 ? node.inclusive : 0;
    if (!(called > least_called_share * shown.total)) return;
    details.hot_path = hot_path(*tree);
    details.tree = std::move(shown);
  }

  void gather_balance(TrialView& trial, const Top& profile, FeaturedTrial& details) {
    const auto options = balance_options(trial.info());
    if (!options) return;
    details.uneven_regions = attempt("", [&] {
      return region_imbalance(reader_, {trial.info()}, {*options, false, 3 * shared_regions});
    });
    if (!details.uneven_regions) return;
    omit_mere_callers(details.uneven_regions->trials.front());
    omit_even_regions(details.uneven_regions->trials.front(), profile.sum);
    std::vector<std::string>& notes = details.uneven_regions->notes;
    Measure measure(trial, options_.metric);
    auto activity =
        attempt("", [&] { return processor_activity(measure, options_.rules, "imbalance", notes); });
    if (activity && !std::isnan(unless_blindly_perfect(efficiencies_of(activity->processors).parallel,
                                                       activity->has_blind_spot)))
      details.processors = std::move(activity->processors);
    if (shows(Section::groups) && trial.info().ranks > 1)
      details.groups = attempt("", [&] { return rank_groups(trial, *options); });
    if (details.groups && details.groups->groups.empty()) details.groups.reset();
  }

  void gather_trace(TrialView& trial, FeaturedTrial& details) {
    TimelineOptions options{.rules = options_.rules, .picture = needs(Section::timeline)};
    details.timeline = attempt("Timeline", [&] { return timeline(trial, options); });
    if (!details.timeline || !details.timeline->of_workers()) return;
    options.colouring = Colouring::task;
    details.task_timeline = timeline(trial, options);
    details.tasks_by_device = attempt("", [&] {
      return top_by_device(trial, {options_, TopOrder::usual, top_regions});
    });
  }
};

}  // namespace

FeaturedTrial gather_featured(const ReportPart& part, const TrialInfo& trial) {
  return FeaturedGatherer(part).details_of(trial);
}

}  // namespace perfvault
