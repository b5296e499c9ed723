#pragma once

#include "engine/profile/thread_values.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A column a thread. Where they would be too thin, each group of neighbours shows its mean and its whole
/// range, so that no outlier is lost.
Figure threads_figure(const ThreadValues& values);
Figure histogram_figure(const ThreadValues& values, const std::vector<HistogramBin>& bins);

}  // namespace perfvault
