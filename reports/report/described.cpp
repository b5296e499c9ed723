// The section of any view that has a `report_title`: its conclusion, its figure and its table.
#include "reports/presentation.hpp"
#include "reports/report/sections.hpp"

namespace perfvault {

std::optional<CaptionedFigure> described_chart(const DescribedSection& described) {
  const Presentation& presentation = presentation_of(*described.view);
  if (presentation.figure == nullptr) return std::nullopt;
  return CaptionedFigure{
      presentation.figure(described.result), described.view->name,
      presentation.caption.empty() ? described.view->report_title + "." : presentation.caption};
}

void add_described(Pages& pages, const DescribedSection& described) {
  Document& document = pages.document;
  if (!described.trial) {
    document.section(described.view->report_title);
  } else {
    document.subsection(described.view->report_title);
  }
  if (pages.on_first_page.described != &described) {
    if (!described.result.conclusion.empty()) document.paragraph(described.result.conclusion);
    if (const auto chart = described_chart(described)) chart->add_to(document);
  }
  add_table_of_runs(document, first_rows(known_rows(described.result.table), most_table_rows),
                    described.view->summary + ".");
}

}  // namespace perfvault
