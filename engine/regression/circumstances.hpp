// The metadata and tags that differ between runs, without what differs between any two.
#pragma once

#include "engine/table.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

struct Circumstance {
  bool is_tag = false;
  std::string key;
  std::optional<std::string> before, after;  // nothing where it is not set; several values are joined
  bool steady = true;  // false if it also varies among the runs around, as a commit does
};

/// What sets two groups of repeats apart. Steady ones come first, and tags before metadata.
std::vector<Circumstance> differing_circumstances(StoreReader& reader, const std::vector<TrialInfo>& a,
                                                  const std::vector<TrialInfo>& b);

/// What changed between `runs[step - 1]` and `runs[step]`. The other runs tell what changes all the time.
std::vector<Circumstance> changed_circumstances(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                                std::size_t step);

/// "compiler: gcc-12 -> gcc-13"
std::string describe_circumstance(const Circumstance& circumstance);

/// `kind`, `key`, the two values under these names, and `steady`.
std::vector<Field> circumstance_fields(const Field& before, const Field& after);
std::vector<Value> circumstance_row(const Circumstance& circumstance);

}  // namespace perfvault
