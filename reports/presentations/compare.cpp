#include "reports/figures/compare_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

TextBlocks compare_text(const AnalysisResult& result, const AnalysisCall& call) {
  if (call.has("by")) return {{.table = result.table}};
  const auto& comparison = result.data_as<Comparison>();
  TextBlocks blocks{{{"A: " + comparison.a.label, "B: " + comparison.b.label}}};
  add_table(blocks, "", compare_totals_table(comparison));
  add_table(blocks, comparison.quantity + ", by region (exclusive)", result.table);
  add_table(blocks, "Tags and metadata that differ", compare_metadata_table(comparison));
  return blocks;
}

}  // namespace

Presentations present_compare() {
  return {{"compare", figure_from<compare_figure>, compare_text},
          {"compare_by_total", figure_from<compare_figure>},
          {"compare_by_metadata", figure_from<compare_figure>}};
}

}  // namespace perfvault
