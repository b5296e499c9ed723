#pragma once

#include "engine/table.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// Every value of one kind of event, a row for each trial, thread, event and metric. `take` gets them in
/// tables of a size that fits in memory, and at least one table.
void cell_rows(StoreReader& reader, const std::vector<TrialInfo>& trials, EventKind kind,
               const std::function<void(const Table&)>& take);

}  // namespace perfvault
