#include "reports/figures/flame_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {

Presentations present_tree() { return {{"tree", figure_from<flame_figure>}}; }

}  // namespace perfvault
