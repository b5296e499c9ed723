#pragma once

#include <cstdint>

namespace perfvault {

/// Where help lists an analysis or another command.
enum class Topic : std::uint8_t { collect, look, analyse, keep };

}  // namespace perfvault
