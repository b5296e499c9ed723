#include <fmt/core.h>

#include <cmath>

#include "engine/registry/spelling.hpp"
#include "reports/figures/diagnosis_figure.hpp"
#include "reports/presentation.hpp"
#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

constexpr std::size_t findings_width = 96;

void add_paragraph(TextBlock& block, std::string_view text, const std::string& indent) {
  for (const std::string& line :
       wrap_words(terminal_safe(spelled(text, Spelling::command_line)), findings_width - indent.size()))
    block.lines.push_back(indent + line);
}

/// Sentences read badly in a table, and a command must stay on one line.
TextBlocks diagnosis_text(const AnalysisResult& result, const AnalysisCall& call) {
  const auto& diagnosis = result.data_as<Diagnosis>();
  TextBlocks blocks;
  add_paragraph(blocks.emplace_back(), diagnosis.verdict, "");
  std::size_t place = 0;
  for (const Finding& finding : diagnosis.findings) {
    const std::string seconds =
        std::isnan(finding.seconds) ? "" : format_quantity(finding.seconds, "s") + ", ";
    TextBlock& block = blocks.emplace_back();
    block.lines.push_back(fmt::format("{}. {}: {}{} of {}", ++place, finding.id, seconds,
                                      format_percent(finding.share), finding.trial.label()));
    add_paragraph(block, finding.message, "   ");
    block.lines.push_back("   $ " + command_line(finding.command, call.purpose().store));
  }
  return blocks;
}

}  // namespace

Presentations present_diagnose() { return {{"diagnose", figure_from<diagnosis_figure>, diagnosis_text}}; }

}  // namespace perfvault
