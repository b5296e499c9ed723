#include "reports/figures/threads_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

Figure draw_histogram(const AnalysisResult& result) {
  const auto& [values, bins] = result.data_as<std::pair<ThreadValues, std::vector<HistogramBin>>>();
  return histogram_figure(values, bins);
}

}  // namespace

Presentations present_threads() {
  return {{"threads", figure_from<threads_figure>}, {"threads_histogram", draw_histogram}};
}

}  // namespace perfvault
