// A PPK file is a big-endian stream, usually gzipped. docs/reference/formats/tau.md gives its layout.
#pragma once

#include <cstdint>
#include <string_view>

namespace perfvault::tau {

inline constexpr std::string_view ppk_magic{"\0P\0P\0K", 6};
inline constexpr std::int32_t ppk_version = 2;

}  // namespace perfvault::tau
