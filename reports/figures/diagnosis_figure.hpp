#pragma once

#include "engine/diagnosis/diagnosis.hpp"
#include "reports/chart/figure.hpp"

namespace perfvault {

/// A bar for each finding: its seconds, or its share of the run where some have no seconds.
Figure diagnosis_figure(const Diagnosis& diagnosis);

}  // namespace perfvault
