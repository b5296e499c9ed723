// What the commands that read a scaling study share.
#pragma once

#include "cli/common/shared_options.hpp"
#include "engine/diagnosis/diagnosis.hpp"

namespace perfvault {

/// --weak, --baseline, --processors-from
Options scaling_options();
ScalingOptions scaling_options_of(const Arguments& arguments);

/// Those, and --strong: a diagnosis tells the kind of study by itself unless it is told.
Options diagnosis_options();
DiagnosisOptions diagnosis_options_of(const Arguments& arguments);

}  // namespace perfvault
