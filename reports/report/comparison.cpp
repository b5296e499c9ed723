// A report of two selections.
#include <fmt/core.h>

#include <algorithm>

#include "engine/regression/compare_verdict.hpp"
#include "reports/figures/compare_figure.hpp"
#include "reports/report/sections.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_groups_in_detail = 6;

void add_sides(Document& document, const Comparison& comparison) {
  document.paragraph(fmt::format("Side A is {}, and side B is {}. Every difference is B minus A.",
                                 comparison.a.label, comparison.b.label));
  document.keep_with_next();
  document.table(known_rows(without_notes(compare_totals_table(comparison))), "The two sides as a whole.");
  Table regions = known_rows(compare_table(comparison));
  // A report has no limit to lift.
  std::erase_if(regions.notes,
                [](const std::string& note) { return note.starts_with(mention("limit", "0")); });
  add_table_of_runs(document, regions,
                    fmt::format("{} by region, the largest difference first.{}", comparison.quantity,
                                comparison.additive ? " The differences add up to the total's." : ""));
  for (const Comparison& kernels : comparison.on_gpu) {
    add_table_of_runs(document, known_rows(without_notes(compare_table(kernels))),
                      "Time on the GPU by kernel and copy, the largest difference first.");
  }
  document.table(first_rows(without_notes(compare_metadata_table(comparison)), most_table_rows),
                 "The tags and metadata that differ between the sides.");
}

}  // namespace

CaptionedFigure comparison_chart(const Comparisons& compared) {
  if (compared.groups.size() == 1) {
    return {compare_figure(compared.groups.front()), "comparison",
            "Each bar is side B minus side A: the total first, then the regions that differ most."};
  }
  Comparisons pairs = compared;
  pairs.paired = true;
  return {comparisons_figure(pairs), "comparison",
          "Each bar is the change from side A to side B in one group."};
}

void add_comparison(Pages& pages) {
  if (!pages.results.comparison) return;
  const Comparisons& compared = *pages.results.comparison;
  Document& document = pages.document;
  document.section("Comparison");
  if (!pages.on_first_page.comparison) {
    document.paragraph(comparison_verdict(compared));
    comparison_chart(compared).add_to(document);
  }
  if (!compared.unpaired.empty())
    document.paragraph(fmt::format("Not compared: {}.", join(compared.unpaired, "; ")));
  if (compared.groups.size() == 1) return add_sides(document, compared.groups.front());
  document.table(first_rows(without_notes(compare_pairs_table(compared, std::nullopt)), most_table_rows),
                 "Each group's two sides.");
  const Comparison& worst = worst_group(compared);
  if (compared.groups.size() > most_groups_in_detail)
    document.note(fmt::format("Of so many groups, only {} is shown by region.", worst.group));
  for (const Comparison& comparison : compared.groups) {
    if (compared.groups.size() > most_groups_in_detail && &comparison != &worst) continue;
    document.subsection(comparison.group);
    comparison_chart({.groups = {comparison}}).add_to(document);
    add_sides(document, comparison);
  }
}

}  // namespace perfvault
