#pragma once

#include "engine/regression/compare.hpp"

namespace perfvault {

/// The group in which B does worst, or else differs most.
const Comparison& worst_group(const Comparisons& compared);

/// How B differs from A, and whether that may be noise, in a few sentences.
std::string comparison_verdict(const Comparisons& compared);

}  // namespace perfvault
