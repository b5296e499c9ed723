#include "reports/figures/message_figures.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_waits() {
  return {{"waits", figure_from<waits_figure>, concluded_text,
           "The time in MPI calls before the partner had arrived."},
          {"waits_by_event", figure_from<waits_figure>, concluded_text},
          {"waits_by_thread", figure_from<waits_figure>, concluded_text},
          {"waits_by_cause", figure_from<waits_figure>, concluded_text,
           "Each wait is charged to the rank at the start of its chain of waits, and to the region that it "
           "ran meanwhile."}};
}

}  // namespace perfvault
