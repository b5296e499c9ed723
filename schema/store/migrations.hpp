#pragma once

#include <cstdint>
#include <span>

namespace perfvault {

inline constexpr std::int64_t application_id = 0x50564C54;  // "PVLT"

/// Entry n is the SQL that turns format n into format n + 1; format 0 is a file with nothing in it.
/// A released entry never changes.
std::span<const char* const> migrations();

}  // namespace perfvault
