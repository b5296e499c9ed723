#include "reports/figures/pop_figure.hpp"
#include "reports/figures/scaling_figures.hpp"
#include "reports/figures/scaling_loss_figure.hpp"
#include "reports/figures/scaling_models_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

TextBlocks pop_text(const AnalysisResult& result, const AnalysisCall&) {
  TextBlocks blocks;
  for (const PopSeries& series : result.data_as<Pop>().series)
    add_table(blocks, "", pop_hierarchy_table(series));
  return blocks;
}

}  // namespace

Presentations present_scaling() {
  return {{"scaling", figure_from<scaling_figure>},
          {"scaling_loss", figure_from<scaling_loss_figure>},
          {"scaling_pop", figure_from<pop_figure>, pop_text},
          {"scaling_models", figure_from<scaling_models_figure>}};
}

}  // namespace perfvault
