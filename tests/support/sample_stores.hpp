#pragma once

#include "schema/trial.hpp"

namespace perfvault::testing {

/// The bytes of tests/stores/NAME.db.gz.
std::string released_store(const std::string& name);

/// Two ranks and a GPU's stream, with one of each timed row that a trace can have beside its records.
Trial trial_with_links();
/// Four ranks without threads, as a Caliper Spot file has them. Three of them run `io`.
Trial trial_with_spreads();

}  // namespace perfvault::testing
