#include "reports/figures/timeline_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

TextBlocks timeline_text(const AnalysisResult& result, const AnalysisCall&) {
  TextBlocks blocks{{.table = result.table}};
  add_table(blocks, "", timeline_queue_table(result.data_as<Timeline>()));
  return blocks;
}

}  // namespace

Presentations present_timeline() {
  return {{"timeline", figure_from<timeline_figure>, timeline_text},
          {"timeline_by_event", figure_from<timeline_figure>}};
}

}  // namespace perfvault
