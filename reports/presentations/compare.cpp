#include "reports/figures/compare_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

TextBlocks compare_text(const AnalysisResult& result, const AnalysisCall& call) {
  const auto& compared = result.data_as<Comparisons>();
  if (call.has("by")) return {{.table = result.table}};
  if (compared.paired)
    return {{{"A: " + compared.selections[0], "B: " + compared.selections[1]}}, {.table = result.table}};
  TextBlocks blocks;
  for (const Comparison& comparison : compared.groups) {
    const std::string at = comparison.group.empty() ? "" : " at " + comparison.group;
    blocks.push_back({{"A: " + comparison.a.label + at, "B: " + comparison.b.label + at}});
    add_table(blocks, "", compare_totals_table(comparison));
    add_table(blocks, comparison.quantity + ", by region (exclusive)", compare_table(comparison));
    for (const Comparison& kernels : comparison.on_gpu)
      add_table(blocks, "Time on the GPU, by kernel and copy", compare_table(kernels));
    add_table(blocks, "Tags and metadata that differ", compare_metadata_table(comparison));
  }
  return blocks;
}

}  // namespace

Presentations present_compare() {
  return {{"compare", figure_from<comparisons_figure>, compare_text},
          {"compare_by_total", figure_from<comparisons_figure>},
          {"compare_by_metadata", figure_from<comparisons_figure>}};
}

}  // namespace perfvault
