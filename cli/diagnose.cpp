#include <fmt/core.h>

#include <cmath>

#include "cli/common/scaling_options.hpp"
#include "reports/figures/diagnosis_figure.hpp"
#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace {

constexpr std::size_t text_width = 96;

std::string paragraph(std::string_view text, std::string_view indent) {
  std::string lines;
  for (const std::string& line : wrap_words(terminal_safe(text), text_width - indent.size()))
    lines += fmt::format("{}{}\n", indent, line);
  return lines;
}

/// Sentences read badly in a table, and a command must stay on one line.
std::string as_text(const Diagnosis& diagnosis) {
  std::string text = paragraph(diagnosis.verdict, "");
  std::size_t place = 0;
  for (const Finding& finding : diagnosis.findings) {
    const std::string seconds =
        std::isnan(finding.seconds) ? "" : format_quantity(finding.seconds, "s") + ", ";
    text += fmt::format("\n{}. {}: {}{} of {}\n", ++place, finding.id, seconds, format_percent(finding.share),
                        terminal_safe(finding.trial.label()));
    text += fmt::format("{}   $ {}\n", paragraph(finding.message, "   "), terminal_safe(finding.command));
  }
  return text;
}

int run_diagnose(const Arguments& arguments) {
  const DiagnosisOptions options = diagnosis_options_of(arguments);
  const Diagnosis result =
      read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
        return diagnose(reader, trials, options);
      });
  if (arguments.has("chart")) save_chart(diagnosis_figure(result), arguments);
  if (for_people(arguments)) {
    print_result(as_text(result));
    print_notes(result.notes);
  } else {
    print_table(diagnosis_table(result), arguments);
  }
  return exit_status::done;
}

Command describe_diagnose() {
  return {
      .name = "diagnose",
      .operands = "TRIALS...",
      .most_operands = any_number,
      .summary = "What is wrong, and what mending it would save",
      .details =
          "For one trial, a scaling study or a history. Each finding has its evidence, the seconds by which "
          "the run would be shorter at best, and a command that shows more. The largest comes first, and a "
          "healthy run has none. Of several trials, the largest or else the newest is looked into.",
      .options = diagnosis_options() + metric_option() + activity_options() + selection_options() +
                 format_option() + chart_option(),
      .examples = {"perfvault diagnose gromacs/strong", "perfvault diagnose @12 --format json",
                   "perfvault diagnose ocean/nightly"},
      .run = run_diagnose};
}

const Registration diagnose_command(describe_diagnose);

}  // namespace
}  // namespace perfvault
