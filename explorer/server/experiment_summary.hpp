// One experiment at a glance, for the page's first screen.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/registry/request.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// `runs` are the experiment's trials that pass `filters`, oldest first. Its sparkline and its latest change
/// come from the analysis `changes` on the newest of them. `store` is for the command that gives the same.
nlohmann::json experiment_summary(StoreReader& reader, const std::vector<const TrialInfo*>& runs,
                                  std::vector<NamedValue> filters, const std::string& store);

}  // namespace perfvault
