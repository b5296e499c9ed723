#include "importers/hpctoolkit/database.hpp"

#include <algorithm>

#include "schema/base/text.hpp"

namespace perfvault::hpctoolkit {

std::string plain_name(std::string_view name) { return lower_case(without_compression_suffix(name)); }

std::string_view Database::find(std::string_view name) const {
  for (const std::string& entry : entries) {
    if (plain_name(entry) == name) return entry;
  }
  return {};
}

void Database::expect(std::uint64_t bytes) const {
  if (progress != nullptr) progress->total += bytes;
}

void Database::advance(std::uint64_t bytes) const {
  if (progress != nullptr) progress->done += bytes;
}

}  // namespace perfvault::hpctoolkit
