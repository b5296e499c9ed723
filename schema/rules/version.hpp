#pragma once

#include <cstdint>

namespace perfvault {

/// Raise it when a rule in this folder gives another result, so that stored trials are worked out again.
inline constexpr std::int64_t rules_version = 2;

}  // namespace perfvault
