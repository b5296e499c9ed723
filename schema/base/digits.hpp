// Long numbers, as tables and sentences both write them.
#pragma once

#include <algorithm>
#include <string>

namespace perfvault {

/// "-12345.6" becomes "-12,345.6".
inline std::string with_separators(std::string digits) {
  const std::size_t first = digits.front() == '-' ? 1 : 0;
  for (std::size_t at = std::min(digits.find('.'), digits.size()); at > first + 3; at -= 3) {
    digits.insert(at - 3, 1, ',');
  }
  return digits;
}

}  // namespace perfvault
