#include "engine/balance/imbalance.hpp"

#include "engine/analyses/study_parameters.hpp"
#include "engine/balance/region_imbalance.hpp"

namespace perfvault {
namespace {

Parameter category_parameter() {
  std::vector<std::string> choices(category_names.begin(), category_names.end());
  choices.emplace_back("all");
  return {.name = "category",
          .type = ParameterType::choice,
          .placeholder = "NAME",
          .help = "Computation, 'Kernel Computation', MPI, 'Kernel MPI' or all",
          .default_value = "Kernel Computation",
          .choices = choices};
}

AnalysisResult run_imbalance(AnalysisScope& scope, const AnalysisCall& call) {
  std::optional<Category> only;
  if (const std::size_t choice = call.choice("category").value(); choice < category_names.size())
    only = static_cast<Category>(choice);
  Imbalance result = imbalance(scope.reader(), grouped_trials(scope), scope.options());
  return {imbalance_table(result, only), std::move(result)};
}

AnalysisResult run_imbalance_by_event(AnalysisScope& scope, const AnalysisCall& call) {
  const RegionImbalanceOptions options{scope.options(), call.has("inclusive"), call.count("limit").value()};
  RegionImbalance result = region_imbalance(scope.reader(), grouped_trials(scope), options);
  return {region_imbalance_table(result), std::move(result)};
}

}  // namespace

Analysis describe_imbalance() {
  const std::string by_event = mention("by", "event");
  return {
      .name = "imbalance",
      .summary = "How evenly the threads are loaded",
      .details =
          "It takes the fraction of each thread's time that goes to computation or to MPI, and gives "
          "statistics over the threads. The Kernel categories leave out MPI_Init and MPI_Finalize. Load "
          "balance is the mean divided by the maximum, so 100% is perfectly even.\nWith " +
          by_event +
          ", it ranks the regions by their maximum minus their mean, which is the most that balancing a "
          "region could save.",
      .parameters =
          Parameters{category_parameter(),
                     choice_parameter("by", "WHAT", "give a row for each trial, or for each event (region)",
                                      {"trial", "event"}),
                     flag_parameter("inclusive", "with " + by_event + ": count what a region calls too"),
                     limit_parameter(RegionImbalanceOptions{}.limit)} +
          group_parameters() + metric_parameters() + focus_parameters() + rule_parameters() +
          trials_parameters(),
      .views = {{.name = "imbalance",
                 .summary = "A row for each trial and category",
                 .fields = [] { return imbalance_table({}).fields; },
                 .run = run_imbalance,
                 .refuses = {{"inclusive"}, {"limit"}},
                 .positional = {"metric", "category"}},
                {.name = "imbalance_by_event",
                 .summary = "A row for each trial and region",
                 .fields = [] { return region_imbalance_table({}).fields; },
                 .run = run_imbalance_by_event,
                 .chosen_by = {{"by", "event"}},
                 .refuses = {{"category"}},
                 .positional = {"metric", "limit"}}},
      .examples = {{{"trials", "gromacs/strong"}, {"category", "all"}, {"chart", "imbalance.svg"}},
                   {{"trials", "gromacs/strong/256"}, {"by", "event"}, {"limit", "10"}}}};
}

}  // namespace perfvault
