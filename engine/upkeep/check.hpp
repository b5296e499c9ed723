#pragma once

#include "engine/table.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

struct Damage {
  std::optional<TrialInfo> trial;  // none: the file itself
  std::string problem;
};

/// SQLite's own check of its pages and indexes, and whether all rows have their trial.
std::vector<Damage> check_file(StoreReader& reader);

/// Decodes every block, recomputes the statistics and totals from them, checks that the paths add up to
/// the regions, and verifies the rows' checksums. Gives the first thing that is wrong.
std::optional<Damage> check_trial(StoreReader& reader, const TrialInfo& trial);

Table damage_table(const std::vector<Damage>& damage);

}  // namespace perfvault
