#include "reports/figures/timeline_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_critical_path() {
  return {{.view = "critical_path",
           .figure = figure_from<timeline_figure>,
           .text = concluded_text,
           .caption = "The line is the critical path. Only time on it can shorten the run."},
          {"critical_path_by_thread", figure_from<timeline_figure>, concluded_text}};
}

}  // namespace perfvault
