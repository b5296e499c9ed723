// Each finding stands once: the largest on the first page, and the rest in a section of their own.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "engine/registry/spelling.hpp"
#include "reports/report/sections.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double finding_gap = 6;
constexpr double heading_room = 31;
constexpr std::size_t most_top_findings = 6;

Passage passage_of(const Finding& finding) {
  const bool timed = std::isfinite(finding.seconds);
  return {.kind = Passage::Kind::finding,
          .text = spelled(finding.message, Spelling::command_line),
          .label = timed ? format_quantity(finding.seconds, "s") : format_percent(finding.share),
          .detail = timed ? format_percent(finding.share) + " of the run" : "of the run",
          .command = command_line(finding.command)};
}

/// What is at stake, and beside it the evidence.
double draw_finding(Canvas& canvas, const Passage& finding) {
  constexpr double left = 74;
  canvas.line({0, 0}, {page_text_width, 0}, {colours::grid, 0.6});
  canvas.text({0, 5}, finding.label, {.size = 11, .colour = colours::worse, .bold = true});
  canvas.text({0, 19.5}, finding.detail, {.size = 7, .colour = colours::muted});
  double y = 6 + canvas.paragraph({left, 6}, page_text_width - left, finding.text, {.size = 9});
  y += 2 + canvas.paragraph({left, y + 2}, page_text_width - left, finding.command,
                            {.size = 7, .colour = colours::muted, .monospace = true});
  return std::max(y, 29.0);
}

void add_finding(Document& document, const Finding& finding) {
  const Passage passage = passage_of(finding);
  document.add_drawing(finding_gap, [passage](Canvas& canvas) { return draw_finding(canvas, passage); });
  document.describe(passage);
}

/// Where the report is of several experiments, groups or sides, each says which run it is about.
std::vector<Finding> findings_of(const ReportResults& results) {
  std::vector<Finding> findings = results.diagnosis.findings;
  if (results.featured.size() <= 1 && !results.comparison) return findings;
  for (Finding& finding : findings) {
    const bool is_of_group = finding.scope == Scope::study && !finding.trial.group.empty();
    finding.message =
        (is_of_group ? finding.trial.series_name() : report_name(finding.trial)) + ": " + finding.message;
  }
  if (results.group_by.empty()) return findings;
  // Groups tend to share their faults, and the first page has no room to say the same twice.
  std::set<std::string> kinds;
  std::vector<Finding> firsts, others;
  for (Finding& finding : findings)
    (kinds.insert(finding.id).second ? firsts : others).push_back(std::move(finding));
  std::ranges::move(others, std::back_inserter(firsts));
  return firsts;
}

}  // namespace

void add_top_findings(Pages& pages, double room) {
  const std::vector<Finding> findings = findings_of(pages.results);
  std::size_t& count = pages.on_first_page.findings;
  for (Canvas measuring; count < std::min(findings.size(), most_top_findings); ++count) {
    room -= finding_gap + draw_finding(measuring, passage_of(findings[count]));
    if (room < heading_room && count > 0) break;
  }
  if (count == 0) return;
  const bool overlap =
      count > 1 && std::any_of(findings.begin(), findings.begin() + static_cast<std::ptrdiff_t>(count),
                               [](const Finding& finding) { return finding.scope != Scope::run; });
  const std::string heading =
      (count < findings.size() ? fmt::format("The top {} of {} findings", count, findings.size())
                               : counted(count, "finding")) +
      (pages.results.comparison ? " in B" : "") +
      (pages.results.group_by.empty() ? ", by what is at stake" : ", the largest of each kind first") +
      (overlap ? " (they overlap)" : "");
  pages.document.add_drawing(16, [heading](Canvas& canvas) {
    return canvas.paragraph({0, 0}, page_text_width, heading,
                            {.size = 11, .colour = colours::accent, .bold = true});
  });
  pages.document.describe({Passage::Kind::heading, heading});
  for (std::size_t index = 0; index < count; ++index) add_finding(pages.document, findings[index]);
}

void add_findings(Pages& pages) {
  Document& document = pages.document;
  const std::vector<Finding> findings = findings_of(pages.results);
  const std::size_t shown = pages.on_first_page.findings;
  const bool has_more = findings.size() > shown;
  document.section(!has_more ? "Notes on the diagnosis" : shown > 0 ? "Further findings" : "Findings");
  if (!pages.results.sections.has(Section::summary)) document.paragraph(pages.results.diagnosis.verdict);
  if (has_more) {
    document.paragraph(
        "Each has the time that fixing it would save at best, the evidence, and the command that shows "
        "more.");
    document.keep_with_next();
  }
  for (std::size_t index = shown; index < findings.size(); ++index) add_finding(document, findings[index]);
  add_notes_on_runs(document, pages.results.diagnosis.notes);
}

}  // namespace perfvault
