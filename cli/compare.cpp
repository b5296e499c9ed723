#include <fmt/core.h>

#include "cli/common/regression_options.hpp"
#include "reports/figures/compare_figure.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t differences_for_people = 20;

/// --a-tag, --b-last and so on.
Options side_options() {
  Options options;
  for (const char* side : {"a", "b"}) {
    for (Option option : selection_options()) {
      option.help = fmt::format("--{} for side {} alone", option.name, *side == 'a' ? 'A' : 'B');
      option.name = fmt::format("{}-{}", side, option.name);
      options.push_back(option);
    }
  }
  return options;
}

/// A side's tags add to the common ones, and its other filters replace them.
Selection side_selection(const Arguments& arguments, std::string_view side, const std::string& pattern) {
  Arguments own = arguments;
  for (const Option& option : selection_options()) {
    const auto values = arguments.texts(fmt::format("{}-{}", side, option.name));
    if (values.empty()) continue;
    std::vector<std::string>& common = own.given[option.name];
    if (!option.repeats) common.clear();
    common.insert(common.end(), values.begin(), values.end());
  }
  return selection_of(own, {pattern});
}

void print_for_people(const Comparison& comparison, const Arguments& arguments) {
  print_result(
      fmt::format("A: {}\nB: {}\n", terminal_safe(comparison.a.label), terminal_safe(comparison.b.label)));
  print_section("", compare_totals_table(comparison), arguments);
  print_section(terminal_safe(comparison.quantity) + ", by region (exclusive)", compare_table(comparison),
                arguments);
  print_section("Tags and metadata that differ", compare_metadata_table(comparison), arguments);
  print_notes(comparison.notes);
}

int run_compare(const Arguments& arguments) {
  const CompareOptions options{
      analysis_options_of(arguments),
      arguments.count("limit").value_or(for_people(arguments) ? differences_for_people : 0),
      higher_is_better_of(arguments)};
  const auto limit = percent_of(arguments, "fail-above");
  const auto table =
      std::array{compare_table, compare_totals_table,
                 compare_metadata_table}[arguments.choice("by", {"event", "total", "metadata"})];
  const Selection a = side_selection(arguments, "a", arguments.operands[0]);
  const Selection b = side_selection(arguments, "b", arguments.operands[1]);
  const Comparison comparison = read_store(arguments, [&](StoreReader& reader) {
    const std::vector<TrialInfo> trials_a = select_trials(reader, a);
    return compare(reader, trials_a, select_trials(reader, b), options);
  });
  if (arguments.has("chart")) save_chart(compare_figure(comparison), arguments);
  if (for_people(arguments) && !arguments.has("by")) {
    print_for_people(comparison, arguments);
  } else {
    print_table(table(comparison), arguments);
  }
  return limit ? print_verdict(judge_comparison(comparison, *limit)) : exit_status::done;
}

Command describe_compare() {
  return {
      .name = "compare",
      .operands = "TRIALS TRIALS",
      .least_operands = 2,
      .most_operands = 2,
      .summary = "What differs between two runs, or two sets of repeats",
      .details =
          "The first selection is A, the baseline, and the second is B; a difference is B less A. Times "
          "are exclusive, and means per processor, so that the regions' differences add up to the "
          "total's. With repeats, each has a 95% confidence interval.\n"
          "--fail-above judges the run time, and passes what repeats show to be noise.",
      .options =
          Options{{"fail-above", "PERCENT", "exit with status 3 if B is worse by more than this"},
                  {"by", "WHAT", "a row for each event (default), total or item of metadata that differs"},
                  {"limit", "N",
                   "add up all but the N largest differences; 0 for none (default: 20 in a table, else 0)",
                   false, 'n'}} +
          metric_option() + better_option() + selection_options() + side_options() + format_option() +
          chart_option(),
      .examples = {"perfvault compare @12 @15 --chart difference.svg",
                   "perfvault compare ocean/ci ocean/ci --a-tag commit=4f2a9c1 --b-tag commit=9be03d7 "
                   "--fail-above 5"},
      .run = run_compare};
}

const Registration compare_command(describe_compare);

}  // namespace
}  // namespace perfvault
