#include "reports/figures/imbalance_figures.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_imbalance() {
  return {{"imbalance", figure_from<imbalance_figure>},
          {"imbalance_by_event", figure_from<region_imbalance_figure>}};
}

}  // namespace perfvault
