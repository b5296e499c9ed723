// Writes a TAU trial in each of TAU's formats, for the tests, the benchmark and the fuzzers' seeds.
#pragma once

#include "schema/trial.hpp"

namespace perfvault::testing {

/// Not gzipped.
std::string tau_ppk(const Trial& trial);
std::string tau_xml(const Trial& trial);
/// One thread's `profile.N.C.T` file.
std::string tau_text(const Trial& trial, ThreadIndex thread = 0, MetricIndex metric = 0);
/// All of them, in a `MULTI__` folder for each metric if there are several.
void write_tau_text(const Trial& trial, const std::string& folder);

/// Two ranks and two metrics, with one of every form of name.
Trial tau_sampler();

/// One thread on which `f` calls itself. Only the deepest chain has values.
Trial tau_recursion(std::size_t depth);

}  // namespace perfvault::testing
