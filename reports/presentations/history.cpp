#include "reports/figures/history_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_history() { return {{"history", figure_from<history_figure>}}; }

}  // namespace perfvault
