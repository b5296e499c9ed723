// Puts runs in the order of a tag.
#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// The value of a trial's tag, else of its own metadata of that key.
std::optional<std::string> tag_or_metadata(StoreReader& reader, const TrialInfo& trial,
                                           const std::string& key);

/// Throws Error, with the nearest tags, unless some trial has the key.
void expect_key(StoreReader& reader, const std::vector<TrialInfo>& trials, const std::string& key);

bool are_numbers(const std::vector<std::string>& values);

/// The positions of `values`, which are oldest first, in their order: as numbers if all are; commit hashes by
/// their first run; other text as versions, with "v1.9" before "v1.10". Equal ones stay as they are.
std::vector<std::size_t> order_of(const std::vector<std::string>& values);

}  // namespace perfvault
