#include "reports/figures/message_figures.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_replay() {
  return {{.view = "replay",
           .figure = figure_from<replay_figure>,
           .text = concluded_text,
           .caption = "A faster network removes only the transfer. Serialisation is ranks waiting for each "
                      "other in turn."}};
}

}  // namespace perfvault
