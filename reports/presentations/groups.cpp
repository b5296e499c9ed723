#include "reports/figures/rank_groups_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_groups() { return {{"groups", figure_from<rank_groups_figure>}}; }

}  // namespace perfvault
