#pragma once

#include <string>

namespace perfvault {

/// The end of a title: " (lower is better)", or nothing where that is not known.
inline std::string which_is_better(bool higher_is_better, bool known) {
  return !known ? "" : higher_is_better ? " (higher is better)" : " (lower is better)";
}

}  // namespace perfvault
