#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace perfvault {

/// The end of a message about a mistyped name: "; did you mean 'a' or 'b'?", or nothing if `known` is empty.
std::string did_you_mean(std::string_view typed, std::vector<std::string> known);

}  // namespace perfvault
