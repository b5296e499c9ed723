#pragma once

#include "engine/diagnosis/diagnosis.hpp"

namespace perfvault {

/// A sentence or two on ranked findings: the state of the worst experiment, and its largest cause.
std::string verdict_on(const std::vector<TrialInfo>& trials, const Diagnosis& diagnosis);

}  // namespace perfvault
