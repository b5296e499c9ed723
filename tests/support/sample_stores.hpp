#pragma once

#include "schema/trial.hpp"

namespace perfvault::testing {

/// The bytes of tests/stores/NAME.db.gz.
std::string released_store(const std::string& name);
/// Adds copies of a trial without gauges to a store of format 1, in the experiment "copies/hourly".
void copy_format_1_trial(const std::string& path, int trial, int copies);

/// Two ranks and a GPU's stream, with one of each timed row that a trace can have beside its records.
Trial trial_with_links();
/// Four ranks without threads, as a Caliper Spot file has them. Three of them run `io`.
Trial trial_with_spreads();

}  // namespace perfvault::testing
