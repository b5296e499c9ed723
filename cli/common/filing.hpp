// The names by which `record` knows labels.hpp.
#pragma once

#include "cli/common/labels.hpp"

namespace perfvault {

using Filing = TrialLabels;
inline Options filing_options() { return label_options(); }
inline TrialLabels filing_of(const Arguments& arguments) { return labels_of(arguments); }

}  // namespace perfvault
