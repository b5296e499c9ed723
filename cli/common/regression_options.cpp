#include "cli/common/regression_options.hpp"

#include <fmt/core.h>

#include <cmath>

#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

Options series_options() {
  return Options{{"event", "NAME", "follow this region, in place of the run's total"},
                 {"inclusive", "", "with --event: add what the region calls"},
                 {"order-by", "TAG", "order the runs by this tag, in place of their dates"},
                 {"group-by", "TAG", "a separate series for each value of this tag; may repeat", true},
                 {"min-change", "PERCENT", "the smallest change that counts as one (default: 2)"}} +
         metric_option() + better_option() + selection_options();
}

ChangesOptions changes_options_of(const Arguments& arguments) {
  ChangesOptions options{{analysis_options_of(arguments), arguments.text("event").value_or(""),
                          arguments.has("inclusive"), arguments.text("order-by").value_or(""),
                          arguments.texts("group-by"), higher_is_better_of(arguments)}};
  options.least_change = percent_of(arguments, "min-change").value_or(options.least_change);
  for (const char* option : {"event", "order-by"}) {
    if (arguments.text(option) == "") throw UsageError(fmt::format("--{} needs a name", option));
  }
  if (options.inclusive && options.event.empty())
    throw UsageError("--inclusive needs a region; name one with --event");
  return options;
}

Options better_option() {
  return {{"better", "WHICH", "lower or higher (default: higher for ipc and rates, otherwise lower)"}};
}

std::optional<bool> higher_is_better_of(const Arguments& arguments) {
  if (!arguments.has("better")) return std::nullopt;
  return arguments.choice("better", {"lower", "higher"}) == 1;
}

std::optional<double> percent_of(const Arguments& arguments, std::string_view option) {
  const auto text = arguments.text(option);
  if (!text) return std::nullopt;
  std::string_view digits = trim(*text);
  if (digits.ends_with('%')) digits.remove_suffix(1);
  const double percent = parse_real(trim(digits)).value_or(unknown);
  if (!std::isfinite(percent) || percent < 0)
    throw UsageError(
        fmt::format("--{} takes a percentage of 0 or more, such as 5 or 2.5%, and not '{}'", option, *text));
  return percent / 100;
}

int print_verdict(const Verdict& verdict) {
  for (const std::string& reason : verdict.reasons)
    fmt::print(stderr, "gate {}: {}\n", verdict.failed ? "failed" : "passed", terminal_safe(reason));
  return verdict.failed ? exit_status::slower : exit_status::done;
}

void print_section(std::string_view heading, Table table, const Arguments& arguments) {
  if (table.rows.empty()) return;
  table.notes.clear();
  print_result(heading.empty() ? "\n" : fmt::format("\n{}\n", heading));
  print_table(table, arguments);
}

}  // namespace perfvault
