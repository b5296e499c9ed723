#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace perfvault {

class StoreReader;

inline constexpr std::int64_t application_id = 0x50564C54;  // "PVLT"

struct MigrationStep {
  const char* sql = "";
  /// Runs after the SQL, while the store still has the earlier format's number.
  void (*code)(StoreReader&) = nullptr;
};

/// Entry n turns format n into format n + 1; format 0 is a file with nothing in it. A released entry never
/// changes.
std::span<const MigrationStep> migrations();

/// The public views of the present format that show what schema/rules/ derives.
struct ViewDefinition {
  std::string_view name, query;
};
std::span<const ViewDefinition> derived_views();

}  // namespace perfvault
