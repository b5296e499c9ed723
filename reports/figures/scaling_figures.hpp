#pragma once

#include "engine/scaling/scaling.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// Run time, speedup against the ideal, efficiency, Karp-Flatt and POP's three factors, against processor
/// count and with a series for each experiment. A weak study has no speedup and no Karp-Flatt.
Figure scaling_figure(const Scaling& result);

/// Speedup (for a weak study, run time) and efficiency alone.
Figure scaling_summary_figure(const Scaling& result);

/// Whether `scaling_figure` has all three of POP's factors. It leaves out those that were not measured.
bool shows_pop_factors(const Scaling& result);

}  // namespace perfvault
