#pragma once

#include <string>
#include <string_view>

namespace perfvault {

/// As one word of a POSIX shell. A plain word is left as it is.
std::string quoted_for_shell(std::string_view text);

}  // namespace perfvault
