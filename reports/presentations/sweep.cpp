#include "reports/figures/sweep_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

TextBlocks sweep_text(const AnalysisResult& result, const AnalysisCall&) {
  return {{.table = result.table}, {sweep_conclusion(result.data_as<Sweep>())}};
}

}  // namespace

Presentations present_sweep() {
  return {{.view = "sweep",
           .figure = figure_from<sweep_figure>,
           .text = sweep_text,
           .caption = "Each value is the median of a setting's runs. A setting that is within the noise of "
                      "the best may well be as good."}};
}

}  // namespace perfvault
