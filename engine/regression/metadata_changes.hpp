// The metadata and tags that differ between runs, without what differs between any two.
#pragma once

#include "engine/table.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

struct MetadataChange {
  bool is_tag = false;
  std::string key;
  std::optional<std::string> before, after;  // nothing where it is not set; several values are joined
  bool steady = true;  // false if it also varies among the runs around, as a commit does
};

/// What sets two groups of repeats apart. Steady ones come first, and tags before metadata.
std::vector<MetadataChange> metadata_that_differ(StoreReader& reader, const std::vector<TrialInfo>& a,
                                                 const std::vector<TrialInfo>& b);

/// What changed between `runs[step - 1]` and `runs[step]`. The other runs tell what changes all the time.
std::vector<MetadataChange> metadata_that_changed(StoreReader& reader, const std::vector<TrialInfo>& runs,
                                                  std::size_t step);

/// "compiler: gcc-12 -> gcc-13"
std::string describe_metadata_change(const MetadataChange& item);

/// `kind`, `key`, the two values under these names, and `steady`.
std::vector<Field> metadata_change_fields(const Field& before, const Field& after);
std::vector<Value> metadata_change_row(const MetadataChange& item);

}  // namespace perfvault
